import { randomBytes } from 'node:crypto';
import { open, rename, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import { LRUCache } from 'lru-cache';
import PQueue from 'p-queue';
import {
  createPrivateDirectory,
  ignoreErrorCode,
  PRIVATE_FILE_MODE,
  syncDirectory,
} from '../common/private-files.js';
import type { JournalLine } from './journal-rows.js';
import { wrapFilesystemErrors } from './store-errors.js';

const ROTATE_AT_BYTES = 8 * 1024 * 1024;
const NEWLINE = 0x0a;

/**
 * The journal as JSON lines, rotated by renaming. Processes share it without a lock: each line is one write in
 * append mode, and two simultaneous rotations only leave a small file.
 */
export class JournalFile {
  private readonly queue = new PQueue({ concurrency: 1 });
  /** Only the process that made a record retries it, and soon. */
  private readonly writtenIds = new LRUCache<string, true>({ max: 10_000 });

  constructor(private readonly path: string) {}

  appendLines(lines: JournalLine[]): Promise<void> {
    return this.queue.add(() =>
      wrapFilesystemErrors('HQ_MCP_AUDIT_PATH or HQ_MCP_STATE_DIR', async () => {
        await this.rotateIfFull();
        await this.writeLines(lines);
      }),
    );
  }

  private async rotateIfFull(): Promise<void> {
    const stats = await ignoreErrorCode('ENOENT', stat(this.path));
    if (!stats) return createPrivateDirectory(dirname(this.path));
    if (stats.size < ROTATE_AT_BYTES) return;
    const timestamp = new Date().toISOString().replace(/[-:.]/g, '');
    await ignoreErrorCode(
      'ENOENT',
      rename(this.path, `${this.path}.${timestamp}-${randomBytes(4).toString('hex')}`),
    );
  }

  private async writeLines(lines: JournalLine[]): Promise<void> {
    await using file = await open(this.path, 'a+', PRIVATE_FILE_MODE);
    const { size } = await file.stat();
    const newLines = lines.filter(({ record }) => !this.writtenIds.has(record.id));
    if (newLines.length > 0) {
      // A crash can leave half a line, which must not corrupt this one.
      const isTorn = size > 0 && (await file.read(Buffer.alloc(1), 0, 1, size - 1)).buffer[0] !== NEWLINE;
      const content = Buffer.from(`${isTorn ? '\n' : ''}${newLines.map(({ text }) => text).join('\n')}\n`);
      // `appendFile` would split a long line into several writes.
      for (let offset = 0; offset < content.length;)
        offset += (await file.write(content, offset)).bytesWritten;
      for (const { record } of newLines) this.writtenIds.set(record.id, true);
    }
    await file.datasync();
    if (size === 0) await syncDirectory(dirname(this.path));
  }
}

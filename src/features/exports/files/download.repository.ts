import { Injectable } from '@nestjs/common';
import { noop } from 'es-toolkit';
import { toIndexKey } from '../../../store/columns.js';
import { Store } from '../../../store/store.js';
import { ToolError } from '../../../toolkit/index.js';
import type { ExportFile } from './export-file.js';

/** The store also holds plans and the journal, so exports must not fill its disk. */
const MAX_BYTES_PER_AUTHOR = 512 * 1024 ** 2;

export interface Download {
  fileName: string;
  byteCount: number;
  chunks: AsyncIterable<string>;
}

/** The files of callers over HTTP. They are in the store, so that any replica can serve them. */
@Injectable()
export class DownloadRepository {
  constructor(private readonly store: Store) {}

  async saveFile({ id, fileName, expiresAt, chunks }: ExportFile, author: string): Promise<void> {
    const database = await this.store.getDatabase();
    await this.purgeExpiredFiles();
    const storedBytes = await this.sumStoredBytes(author);
    await database
      .insertInto('hq_exports')
      .values({
        id,
        author: toIndexKey(author),
        file_name: fileName,
        byte_count: null,
        expires_at: expiresAt,
      })
      .execute();
    try {
      let [byteCount, chunkIndex] = [0, 0];
      for await (const content of chunks) {
        byteCount += Buffer.byteLength(content);
        if (storedBytes + byteCount > MAX_BYTES_PER_AUTHOR)
          throw new ToolError(
            'budget',
            `The caller's unexpired exports would exceed ${MAX_BYTES_PER_AUTHOR} bytes; narrow from and to`,
          );
        await database
          .insertInto('hq_export_chunks')
          .values({ export_id: id, chunk_index: chunkIndex++, content })
          .execute();
      }
      await database.updateTable('hq_exports').set({ byte_count: byteCount }).where('id', '=', id).execute();
    } catch (error) {
      // If this fails too, the rows cannot be downloaded and expire as usual.
      await database.deleteFrom('hq_exports').where('id', '=', id).execute().catch(noop);
      throw error;
    }
  }

  /** Undefined for an export that is unknown, expired, incomplete or another caller's. */
  async findDownload(id: string, author: string): Promise<Download | undefined> {
    const database = await this.store.getDatabase();
    const row = await database
      .selectFrom('hq_exports')
      .select(['file_name', 'byte_count'])
      .where('id', '=', toIndexKey(id))
      .where('author', '=', toIndexKey(author))
      .where('expires_at', '>', Date.now())
      .executeTakeFirst();
    if (!row?.byte_count) return undefined;
    return {
      fileName: row.file_name,
      byteCount: row.byte_count,
      chunks: this.readChunks(id, row.byte_count),
    };
  }

  async purgeExpiredFiles(): Promise<void> {
    const database = await this.store.getDatabase();
    await database.deleteFrom('hq_exports').where('expires_at', '<=', Date.now()).execute();
  }

  private async *readChunks(id: string, byteCount: number): AsyncIterable<string> {
    const database = await this.store.getDatabase();
    for (let [index, remainingBytes] = [0, byteCount]; remainingBytes > 0; index++) {
      const { content } = await database
        .selectFrom('hq_export_chunks')
        .select('content')
        .where('export_id', '=', id)
        .where('chunk_index', '=', index)
        .executeTakeFirstOrThrow();
      remainingBytes -= Buffer.byteLength(content);
      yield content;
    }
  }

  private async sumStoredBytes(author: string): Promise<number> {
    const database = await this.store.getDatabase();
    const { total } = await database
      .selectFrom('hq_exports')
      .select(({ fn }) => fn.sum('byte_count').as('total'))
      .where('author', '=', toIndexKey(author))
      .executeTakeFirstOrThrow();
    return Number(total);
  }
}

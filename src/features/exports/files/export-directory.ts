import { readdir, rename, rm, stat, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { Injectable, Logger } from '@nestjs/common';
import { createPrivateDirectory, ignoreErrorCode, PRIVATE_FILE_MODE } from '../../../common/private-files.js';
import { Settings } from '../../../settings/settings.js';
import { wrapFilesystemErrors } from '../../../store/store-errors.js';
import { EXPORT_LIFETIME_MS, type ExportFile } from './export-file.js';

/** Only files with our names are purged, since a person may save a workbook beside them. */
const FILE_NAME = /^[a-z_]+-[\da-f]{8}\.csv(\.partial)?$/;

/** The files of callers on this machine. */
@Injectable()
export class ExportDirectory {
  private readonly logger = new Logger(ExportDirectory.name);
  private readonly directory: string;

  constructor({ values }: Settings) {
    this.directory = resolve(values.HQ_MCP_STATE_DIR, 'exports');
  }

  /** Returns the path, which exists only once the file is complete. */
  saveFile({ fileName, chunks }: ExportFile): Promise<string> {
    const path = join(this.directory, fileName);
    const partialPath = `${path}.partial`;
    return wrapFilesystemErrors('HQ_MCP_STATE_DIR', async () => {
      await this.purgeExpiredFiles();
      await createPrivateDirectory(this.directory);
      try {
        await writeFile(partialPath, chunks, { mode: PRIVATE_FILE_MODE, flag: 'wx' });
        await rename(partialPath, path);
        return path;
      } finally {
        await rm(partialPath, { force: true });
      }
    });
  }

  async purgeExpiredFiles(): Promise<void> {
    const names = await readdir(this.directory).catch((): string[] => []);
    for (const path of names
      .filter((name) => FILE_NAME.test(name))
      .map((name) => join(this.directory, name))) {
      try {
        const stats = await ignoreErrorCode('ENOENT', stat(path));
        if (stats && stats.mtimeMs < Date.now() - EXPORT_LIFETIME_MS) await rm(path, { force: true });
      } catch (error) {
        this.logger.warn(`Could not delete the expired export ${path}: ${String(error)}`);
      }
    }
  }
}

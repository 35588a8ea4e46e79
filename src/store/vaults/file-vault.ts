import { access, constants, readdir, readFile, realpath, rm } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { attemptAsync } from 'es-toolkit';
import { createPrivateDirectory, ignoreErrorCode, writePrivateFile } from '../../common/private-files.js';
import { wrapFilesystemErrors } from '../store-errors.js';
import { Vault, type VaultEntry } from '../vault.js';

const VARIABLE = 'HQ_MCP_BACKUP_DIR or HQ_MCP_STATE_DIR';

/** One private JSON file for each item, which an operator can read and pass as `restore_from`. */
export class FileVault extends Vault {
  constructor(private readonly directory: string) {
    super();
  }

  assertWritable(): Promise<void> {
    return wrapFilesystemErrors(VARIABLE, async () => {
      await createPrivateDirectory(this.directory);
      await access(this.directory, constants.W_OK);
    });
  }

  deleteItem(name: string): Promise<void> {
    return wrapFilesystemErrors(VARIABLE, () => rm(join(this.directory, basename(name)), { force: true }));
  }

  listNames(): Promise<string[]> {
    return wrapFilesystemErrors(VARIABLE, async () => {
      const names = (await ignoreErrorCode('ENOENT', readdir(this.directory))) ?? [];
      return names.filter((name) => name.endsWith('.json'));
    });
  }

  /** `reference` comes from a model, so a path outside the directory, with links followed, does not exist. */
  async readEntry(reference: string): Promise<VaultEntry | undefined> {
    const [, entry] = await attemptAsync(async () => {
      const [root, path] = await Promise.all([
        realpath(this.directory),
        realpath(resolve(this.directory, reference)),
      ]);
      return dirname(path) === root ? (JSON.parse(await readFile(path, 'utf8')) as VaultEntry) : undefined;
    });
    return entry ?? undefined;
  }

  protected writeEntry(name: string, entry: VaultEntry): Promise<void> {
    return wrapFilesystemErrors(VARIABLE, () =>
      writePrivateFile(join(this.directory, name), JSON.stringify(entry)),
    );
  }
}

import { mkdir, open } from 'node:fs/promises';
import { dirname } from 'node:path';
import writeFileAtomic from 'write-file-atomic';

export const PRIVATE_FILE_MODE = 0o600;

export async function createPrivateDirectory(path: string): Promise<void> {
  await mkdir(path, { recursive: true, mode: 0o700 });
}

/** Whole or not at all, and still there after a power cut. */
export async function writePrivateFile(path: string, content: string): Promise<void> {
  await createPrivateDirectory(dirname(path));
  await writeFileAtomic(path, content, { mode: PRIVATE_FILE_MODE });
  await syncDirectory(dirname(path));
}

export async function syncDirectory(path: string): Promise<void> {
  if (process.platform === 'win32') return;
  const directory = await open(path);
  await directory.sync().finally(() => directory.close());
}

/** Undefined when the operation fails with this code. */
export async function ignoreErrorCode<T>(
  code: 'ENOENT' | 'EPIPE' | 'EEXIST',
  operation: Promise<T>,
): Promise<T | undefined> {
  try {
    return await operation;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === code) return undefined;
    throw error;
  }
}

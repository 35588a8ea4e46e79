/** The store cannot be used. `remedy` names the setting to check. */
export class StoreError extends Error {
  constructor(
    readonly remedy: string,
    cause?: unknown,
  ) {
    super(`The store is unavailable (${(cause as NodeJS.ErrnoException | undefined)?.code ?? 'no detail'})`, {
      cause,
    });
  }
}

export class LockTimeoutError extends Error {
  constructor(lockName: string, timeoutMs: number) {
    super(`Timed out after ${timeoutMs} ms acquiring lock ${lockName}`);
  }
}

/** Converts a failed system call to a `StoreError` that names `variable`, the setting for its path. */
export async function wrapFilesystemErrors<T>(variable: string, operation: () => Promise<T>): Promise<T> {
  try {
    return await operation();
  } catch (error) {
    const { syscall, code } = error as NodeJS.ErrnoException;
    if (!syscall) throw error;
    throw new StoreError(
      `${syscall} failed with ${code}; check the permissions and free space of ${variable}.`,
      error,
    );
  }
}

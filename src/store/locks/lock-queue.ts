import { delay, random, uniq } from 'es-toolkit';
import { LockTimeoutError } from '../store-errors.js';

/** Holds locks that all processes share. */
export interface LockHolder {
  /** Does not wait: false while another holder has the lock. */
  tryAcquire(lockName: string): Promise<boolean>;
  /** Takes all of the sorted `lockNames` in one round trip, or none. Only as the holder's first acquisition. */
  tryAcquireAll?(lockNames: string[]): Promise<boolean>;
  releaseAll(): Promise<void>;
}

const LOCK_TIMEOUT_MS = 30_000;
const MIN_BATCHED_LOCKS = 4;
const MIN_POLL_INTERVAL_MS = 5;
const MAX_POLL_INTERVAL_MS = 50;

/** Serves this process's waiters in order, so that only the first for each lock polls the database. */
export class LockQueue {
  private readonly tails = new Map<string, Promise<void>>();

  constructor(private readonly timeoutMs = LOCK_TIMEOUT_MS) {}

  async runWithLocks<T>(
    lockNames: readonly string[],
    holder: LockHolder,
    work: () => Promise<T>,
  ): Promise<T> {
    const deadline = performance.now() + this.timeoutMs;
    const finished = Promise.withResolvers<void>();
    try {
      // Sorted, so that two holders cannot deadlock.
      const sortedNames = uniq(lockNames).sort();
      const isAcquired =
        sortedNames.length >= MIN_BATCHED_LOCKS &&
        !sortedNames.some((lockName) => this.tails.has(lockName)) &&
        (await holder.tryAcquireAll?.(sortedNames));
      for (const lockName of sortedNames) {
        const predecessor = this.enqueueWaiter(lockName, finished.promise);
        if (isAcquired) continue;
        if (predecessor) await this.waitForPredecessor(predecessor, lockName, deadline);
        await this.pollLock(holder, lockName, deadline);
      }
      return await work();
    } finally {
      await holder.releaseAll().finally(finished.resolve);
    }
  }

  /** Returns the previous tail. A waiter that times out does not let its successors overtake its predecessors. */
  private enqueueWaiter(lockName: string, finished: Promise<void>): Promise<void> | undefined {
    const predecessor = this.tails.get(lockName);
    const tail: Promise<void> = Promise.all([predecessor, finished]).then(() => {
      if (this.tails.get(lockName) === tail) this.tails.delete(lockName);
    });
    this.tails.set(lockName, tail);
    return predecessor;
  }

  private waitForPredecessor(predecessor: Promise<void>, lockName: string, deadline: number): Promise<void> {
    return new Promise((resolve, reject) => {
      const timer = setTimeout(
        () => reject(new LockTimeoutError(lockName, this.timeoutMs)),
        Math.max(0, deadline - performance.now()),
      );
      void predecessor.then(resolve).finally(() => clearTimeout(timer));
    });
  }

  private async pollLock(holder: LockHolder, lockName: string, deadline: number): Promise<void> {
    let intervalMs = MIN_POLL_INTERVAL_MS;
    while (!(await holder.tryAcquire(lockName))) {
      if (performance.now() >= deadline) throw new LockTimeoutError(lockName, this.timeoutMs);
      await delay(random(intervalMs / 2, intervalMs));
      intervalMs = Math.min(2 * intervalMs, MAX_POLL_INTERVAL_MS);
    }
  }
}

const PURGE_INTERVAL_MS = 10 * 60_000;

/** Limits the deletion of expired rows to a process's first write, and then to one in ten minutes. */
export class PurgeSchedule {
  private lastRunAt = -Infinity;

  async runIfDue(purge: () => Promise<unknown>): Promise<void> {
    if (performance.now() - this.lastRunAt < PURGE_INTERVAL_MS) return;
    this.lastRunAt = performance.now();
    await purge();
  }
}

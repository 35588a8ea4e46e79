import { Injectable, Logger } from '@nestjs/common';
import { MAX_CLOCK_SKEW_MS } from '../../store/columns.js';
import { Store } from '../../store/store.js';
import type { Tables } from '../../store/tables.js';
import { waitUnlessAborted } from './wait-unless-aborted.js';

export interface Schedule {
  /** Processes that share a store and a `name` share the schedule. */
  name: string;
  /** From the start of one run to the start of the next. */
  intervalMs: number;
}

const POLL_INTERVAL_MS = 1000;
const STORE_RETRY_DELAY_MS = 10_000;
/** A failed run is repeated after this, if the interval is longer. */
const RETRY_INTERVAL_MS = 60_000;
/** Bounds the load that a burst of `requestRun` calls can cause. */
const MIN_REQUESTED_INTERVAL_MS = 5000;

/** Runs periodic work once per interval across all processes, and never two runs of one schedule at a time. */
@Injectable()
export class Scheduler {
  private readonly logger = new Logger(Scheduler.name);

  constructor(private readonly store: Store) {}

  /** Calls `runIfDue` until `signal` aborts. Never throws: failures of `work` and of the store are logged. */
  async runPeriodically(
    schedule: Schedule,
    signal: AbortSignal,
    work: () => Promise<unknown>,
  ): Promise<void> {
    while (!signal.aborted) {
      let delayMs = Math.min(schedule.intervalMs, POLL_INTERVAL_MS);
      try {
        await this.runIfDue(schedule, work, signal);
      } catch (error) {
        this.logger.error({ msg: 'schedule unavailable', schedule: schedule.name, error: String(error) });
        delayMs = STORE_RETRY_DELAY_MS;
      }
      await waitUnlessAborted(delayMs, signal);
    }
  }

  /**
   * Returns whether this process ran `work`, which holds a lock that `Store.runFencedTransaction` checks. A run is
   * recorded when it ends, so another process repeats one that was killed or aborted.
   */
  async runIfDue(schedule: Schedule, work: () => Promise<unknown>, signal?: AbortSignal): Promise<boolean> {
    if (!(await this.isDue(schedule))) return false;
    const hasRun = await this.store.tryRunWithLock(`schedule:${schedule.name}`, async () => {
      if (!(await this.isDue(schedule))) return false;
      await this.runAndRecord(schedule.name, work, signal);
      return true;
    });
    return hasRun ?? false;
  }

  /** Makes the schedule due before its interval has passed. A request during a run causes one more run. */
  requestRun(name: string): Promise<void> {
    return this.saveState(name, { is_requested: 1 });
  }

  /** When the latest run started, in epoch ms; undefined if it failed or there was none. */
  async findLastSuccess(name: string): Promise<number | undefined> {
    const row = await this.findState(name);
    return row && !row.has_failed && row.started_at > 0 ? row.started_at : undefined;
  }

  private async runAndRecord(
    name: string,
    work: () => Promise<unknown>,
    signal?: AbortSignal,
  ): Promise<void> {
    const startedAt = Date.now();
    await this.saveState(name, { is_requested: 0 });
    try {
      await work();
    } catch (error) {
      if (signal?.aborted) return;
      this.logger.error({ msg: 'scheduled run failed', schedule: name, error: String(error) });
      return this.saveState(name, { started_at: startedAt, has_failed: 1 });
    }
    await this.saveState(name, { started_at: startedAt, has_failed: 0 });
  }

  private async isDue({ name, intervalMs }: Schedule): Promise<boolean> {
    const row = await this.findState(name);
    if (!row) return true;
    const elapsedMs = Date.now() - row.started_at;
    const delayMs = Math.min(
      intervalMs,
      row.has_failed ? RETRY_INTERVAL_MS : Infinity,
      row.is_requested ? MIN_REQUESTED_INTERVAL_MS : Infinity,
    );
    return elapsedMs >= delayMs || elapsedMs < -MAX_CLOCK_SKEW_MS;
  }

  private async findState(name: string): Promise<Tables['hq_schedules'] | undefined> {
    const database = await this.store.getDatabase();
    return database.selectFrom('hq_schedules').selectAll().where('name', '=', name).executeTakeFirst();
  }

  private async saveState(name: string, changes: Partial<Tables['hq_schedules']>): Promise<void> {
    const database = await this.store.getDatabase();
    await database
      .insertInto('hq_schedules')
      .values({ name, started_at: 0, has_failed: 0, is_requested: 0, ...changes })
      .onConflict((conflict) => conflict.column('name').doUpdateSet(changes))
      .execute();
  }
}

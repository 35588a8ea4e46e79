import type { SandboxClock } from '../../clock.js';
import type { PanelUser } from './user-record.js';
import { expireIfDue, limitIfExhausted } from './user-rules.js';
import type { UserTable } from './user-table.js';

interface PeriodicJob {
  periodMs: number;
  lastRound: number;
  apply: (user: PanelUser, now: number) => void;
}

const QUEUE_DELAY_MS = 30;

/** The panel's periodic status jobs and queued work. They run on demand in `runDueJobs`, so no timer is needed. */
export class PanelScheduler {
  private readonly periodicJobs: PeriodicJob[] = [
    { periodMs: 30_000, lastRound: 0, apply: expireIfDue },
    { periodMs: 45_000, lastRound: 0, apply: limitIfExhausted },
  ];

  private readonly queue: { dueAt: number; work: () => void }[] = [];

  constructor(
    private readonly users: UserTable,
    private readonly clock: SandboxClock,
  ) {}

  /** Enqueues `work` for a request that the panel accepts with 202 and processes asynchronously. */
  enqueueJob(work: () => void): void {
    this.queue.push({ dueAt: this.clock.now() + QUEUE_DELAY_MS, work });
  }

  runDueJobs(): void {
    while ((this.queue[0]?.dueAt ?? Infinity) <= this.clock.now()) this.queue.shift()?.work();
    const { startedAt } = this.clock;
    for (const job of this.periodicJobs) {
      const round = Math.floor((this.clock.now() - startedAt) / job.periodMs);
      if (round <= job.lastRound) continue;
      job.lastRound = round;
      for (const user of this.users.listRows()) job.apply(user, startedAt + round * job.periodMs);
    }
  }
}

import { Injectable, Logger } from '@nestjs/common';
import { pick } from 'es-toolkit';
import { Journal } from '../audit/journal.js';
import type { Caller } from '../toolkit/caller.js';
import { ACTIVE_STATUSES, FINISHED_STATUSES, hasStatus, type Job } from './job.js';

export interface JobEvent {
  type: 'job.finished' | 'job.paused';
  job: Job;
}

type JobListener = (event: JobEvent) => void | Promise<void>;

/** Journals a job's changes of status and reports them within this process. */
@Injectable()
export class JobEvents {
  private readonly logger = new Logger(JobEvents.name);
  private readonly listeners: JobListener[] = [];
  private runnable = new AbortController();

  constructor(private readonly journal: Journal) {}

  /** Aborts when this process next makes a job runnable, so that its dispatcher need not wait for a poll. */
  get runnableSignal(): AbortSignal {
    return this.runnable.signal;
  }

  /** `listener` runs in the process that made the change, once it is stored. */
  addListener(listener: JobListener): void {
    this.listeners.push(listener);
  }

  notifyRunnable(): void {
    this.runnable.abort();
    this.runnable = new AbortController();
  }

  /** Never throws, since the status is stored already. */
  async reportStatus(job: Job, caller: Caller): Promise<void> {
    const logFailure = (error: unknown): void =>
      this.logger.error({ msg: 'job status not reported', job_id: job.id, error: String(error) });
    const details = pick(job, ['tool', 'target', 'status', 'reason']);
    await this.journal.appendEvent(caller, { outcome: 'job', plan_id: job.id, ...details }).catch(logFailure);
    if (hasStatus(job, ACTIVE_STATUSES)) return this.notifyRunnable();
    if (!job.startedAt) return;
    const type = hasStatus(job, FINISHED_STATUSES) ? 'job.finished' : 'job.paused';
    for (const listener of this.listeners) await Promise.try(listener, { type, job }).catch(logFailure);
  }
}

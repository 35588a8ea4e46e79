import { Injectable } from '@nestjs/common';
import { compact, mapAsync } from 'es-toolkit';
import { readBack, type WriteOutcome } from '../../plan/apply/read-back.js';
import { type AttemptRecord, isPossiblyInFlight, isUnsettled } from '../../plan/plan.js';
import { AttemptRepository } from '../../plan/storage/attempt.repository.js';
import { WriterRegistry } from '../../plan/writer-registry.js';
import { Settings } from '../../settings/settings.js';
import type { Caller } from '../../toolkit/caller.js';
import { getAttemptId, type Job, type JobItem } from '../job.js';
import { JobItemRepository } from '../storage/job-item.repository.js';
import { JobRepository } from '../storage/job.repository.js';
import { StepRecorder } from './step-recorder.js';
import { type JobWriter, type StepResult, toItemOutcome } from './step-write.js';

const INTERRUPTED = 'Its process stopped after the claim, and the effect was not found.';

/** Finds the outcome of claimed items by reading the backend. It never sends a write. */
@Injectable()
export class StepRecovery {
  constructor(
    private readonly settings: Settings,
    private readonly jobs: JobRepository,
    private readonly items: JobItemRepository,
    private readonly attempts: AttemptRepository,
    private readonly writers: WriterRegistry,
    private readonly recorder: StepRecorder,
  ) {}

  /** For a caller without the job's lock. The lock waits for a batch, whose outcomes a stale result would overwrite. */
  resolveOpenItems(job: Job, author: Caller): Promise<void> {
    return this.jobs.runWithJobLock(job.id, async () => {
      for (const status of ['running', 'unknown'] as const) await this.resolveItems(job, author, status);
    });
  }

  /**
   * A `running` item, which the holder of the job's lock finds only after a crash, becomes `applied` or `unknown`.
   * An `unknown` one changes if its effect has appeared, or if a person has settled its attempt.
   */
  async resolveItems(job: Job, author: Caller, status: 'running' | 'unknown'): Promise<void> {
    const concurrency = this.settings.values.HQ_MCP_UPSTREAM_CONCURRENCY;
    for await (const items of this.items.readItemBatches(job.id, { statuses: [status] })) {
      const attempts = await this.attempts.listAttempts(items.map((item) => getAttemptId(job.id, item)));
      const attemptsById = new Map(attempts.map((attempt) => [attempt.planId, attempt]));
      const results = await mapAsync(
        items,
        async (item) => {
          const attempt = attemptsById.get(getAttemptId(job.id, item));
          return attempt && this.resolveItem(item, attempt);
        },
        { concurrency },
      );
      await this.recorder.recordResults(job.id, author, compact(results));
    }
  }

  private async resolveItem(item: JobItem, attempt: AttemptRecord): Promise<StepResult | undefined> {
    const writer: JobWriter | undefined = this.writers.findWriter(attempt.tool);
    let verification: WriteOutcome = { outcome: attempt.outcome ?? 'unknown', observed: null, next: [] };
    if (isUnsettled(attempt) && writer) {
      const isAbsenceProof = writer.job?.recordsBeforeSending && !isPossiblyInFlight(attempt);
      const responseClass = isAbsenceProof ? 'refused' : 'lost';
      verification = await readBack({ writer, draft: {} }, attempt, { failure: null, responseClass }, 0);
    }
    const isUnknown = verification.outcome === 'unknown';
    if (isUnknown && item.status === 'unknown') return undefined;
    if (isUnknown) verification.error ??= INTERRUPTED;
    // An attempt without an outcome keeps other writes away until its deadline.
    const outcome = isUnknown && isPossiblyInFlight(attempt) ? undefined : verification.outcome;
    return {
      item,
      attempt: { ...attempt, outcome },
      verification,
      outcome: toItemOutcome(writer, attempt, verification),
    };
  }
}

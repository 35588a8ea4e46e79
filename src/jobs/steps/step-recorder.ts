import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { pick } from 'es-toolkit';
import pRetry from 'p-retry';
import { Journal } from '../../audit/journal.js';
import { JOURNAL_OUTCOMES, STORE_RETRY_OPTIONS } from '../../plan/apply/plan-applier.js';
import { replaceAttempts } from '../../plan/storage/attempt-rows.js';
import { Store } from '../../store/store.js';
import type { Caller } from '../../toolkit/caller.js';
import { updateItems } from '../storage/job-item.repository.js';
import type { StepResult } from './step-write.js';

/** Stores the outcomes of claimed items: in the journal, on their attempts and on the items. */
@Injectable()
export class StepRecorder {
  constructor(
    private readonly store: Store,
    private readonly journal: Journal,
  ) {}

  /** Not fenced: a process that has lost its lease still knows best what became of its writes. */
  async recordResults(jobId: string, author: Caller, results: StepResult[]): Promise<void> {
    if (results.length === 0) return;
    const entries = results.map(({ attempt, verification }) => {
      const { outcome = 'not_applied', error, observed } = verification ?? { error: 'It was not sent.' };
      const event = {
        outcome: JOURNAL_OUTCOMES[outcome],
        plan_id: attempt.planId,
        job_id: jobId,
        ...pick(attempt, ['tool', 'target', 'subjects']),
        attempt: attempt.id,
        verification: { outcome, error },
        result: observed ?? undefined,
      };
      return { id: randomUUID(), event };
    });
    await pRetry(() => this.journal.appendEvents(author, entries), STORE_RETRY_OPTIONS);
    await pRetry(() => this.storeResults(jobId, results), STORE_RETRY_OPTIONS);
  }

  private storeResults(jobId: string, results: StepResult[]): Promise<void> {
    const updates = results.map(({ item, outcome }) => ({ position: item.position, ...outcome }));
    return this.store.runTransaction(async (transaction) => {
      await replaceAttempts(
        transaction,
        results.map(({ attempt }) => attempt),
      );
      await updateItems(transaction, jobId, updates, ['running', 'unknown']);
    });
  }
}

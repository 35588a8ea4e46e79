import { Injectable } from '@nestjs/common';
import { noop, sumBy } from 'es-toolkit';
import { waitUnlessAborted } from '../../jobs/schedules/wait-unless-aborted.js';
import type { ReadContext } from '../../toolkit/index.js';
import { CallScope } from '../../upstream/call-scope.js';
import { UpstreamError } from '../../upstream/upstream-error.js';
import { LoadingError } from '../loading-error.js';
import { StorageProvider } from '../storage/storage-provider.js';
import { type TableStatus, toStatus } from '../table-status.js';
import { meetsRequirement } from './freshness.js';
import { type Requirements, Synchronizer } from './synchronizer.js';

/** The rest of the deadline is left for the query, or for an answer without it. */
const WAIT_DEADLINE_SHARE = 0.85;
const PROGRESS_INTERVAL_MS = 200;

/** Waits, within one call's deadline, for the refreshes that the call needs, and reports their progress. */
@Injectable()
export class TableWaiter {
  constructor(
    private readonly storageProvider: StorageProvider,
    private readonly synchronizer: Synchronizer,
  ) {}

  async waitForTables(requirements: Requirements, context: ReadContext, rowLimit?: number): Promise<void> {
    if ((await this.listStatuses(requirements)).every(({ isComplete }) => isComplete)) return;
    const { remainingMs, signal } = CallScope.getCurrent();
    const deadline = performance.now() + remainingMs * WAIT_DEADLINE_SHARE;
    // The call's own signal can abort after its answer, which must not stop the refresh.
    const cancellation = new AbortController();
    const synchronization = this.synchronizer.synchronizeTables(requirements, {
      rowLimit,
      signal: cancellation.signal,
    });
    const settled = new AbortController();
    void synchronization.catch(noop).then(() => settled.abort());

    const stopSignal = AbortSignal.any(signal ? [settled.signal, signal] : [settled.signal]);
    let statuses: TableStatus[];
    let reportedCount = 0;
    let isSettled: boolean;
    do {
      await waitUnlessAborted(
        Math.max(0, Math.min(PROGRESS_INTERVAL_MS, deadline - performance.now())),
        stopSignal,
      );
      if (signal?.aborted) {
        cancellation.abort();
        throw new UpstreamError({
          system: 'read model',
          endpoint: 'GET /',
          reason: 'cancelled',
          detail: 'the call was cancelled',
        });
      }
      isSettled = settled.signal.aborted;
      statuses = await this.listStatuses(requirements);
      const progress = sumBy(statuses, ({ read }) => read);
      const message = `Loading ${[...requirements.keys()].join(', ')}`;
      // The protocol requires progress to increase.
      if (progress > reportedCount)
        context.reportProgress({ progress, total: sumBy(statuses, ({ total }) => total ?? 0), message });
      reportedCount = Math.max(reportedCount, progress);
    } while (!isSettled && performance.now() < deadline);

    const pending = statuses.filter(({ isComplete }) => !isComplete);
    if (pending.length === 0) return;
    if (isSettled) await synchronization;
    const error = new LoadingError(pending);
    context.addWarning('read_model_loading', `${error.message}.`, error.remedy);
    throw error;
  }

  /** `isComplete` says whether the table meets its requirement. */
  private async listStatuses(requirements: Requirements): Promise<TableStatus[]> {
    const storage = await this.storageProvider.getStorage();
    const statuses: TableStatus[] = [];
    for (const [table, requirement] of requirements) {
      const state = await storage.getState(table);
      const isMet = meetsRequirement(state, requirement);
      statuses.push(
        toStatus(
          table,
          { ...state, ...(isMet ? { pass: undefined } : { loaded: undefined }) },
          requirement.generation,
        ),
      );
    }
    return statuses;
  }
}

import { AsyncLocalStorage } from 'node:async_hooks';
import { Injectable } from '@nestjs/common';
import { intersection, uniq } from 'es-toolkit';
import { getPlanLockName } from '../../plan/plan.js';
import { Redactor } from '../../redaction/redactor.js';
import type { ToolCall } from '../../toolkit/index.js';
import { UpstreamError } from '../../upstream/upstream-error.js';
import type { JobContext } from '../job-kind.js';
import type { ItemOutcome, Job } from '../job.js';
import { findExcess } from '../planning/effect-totals.js';
import { StepExecutor } from '../steps/step-executor.js';
import { type ItemUpdate, JobItemRepository } from '../storage/job-item.repository.js';
import type { Exclusion } from './exclusion.js';
import { type ApplyDraft, LockedDraft } from './locked-draft.js';
import { type DraftedMembers, MemberDrafter, type MemberPart } from './member-drafter.js';
import type { MemberStep } from './member-steps.js';
import type { MemberItem } from './segment-job.js';

/** Locks, drafts and applies a batch, and meanwhile drafts the next. Only one batch of a job is claimed at a time. */
@Injectable()
export class BatchApplier {
  private readonly nextDraftsByJobId = new Map<string, LockedDraft>();

  constructor(
    private readonly drafter: MemberDrafter,
    private readonly executor: StepExecutor,
    private readonly items: JobItemRepository,
    private readonly redactor: Redactor,
  ) {}

  /** `nextItems` are drafted in advance, unless they share a lock with `items`. Call `discardNextDraft` at the end. */
  async applyItems(
    job: Job,
    context: JobContext,
    step: MemberStep,
    items: MemberItem[],
    nextItems: MemberItem[],
  ): Promise<ItemOutcome[]> {
    const earlierDraft = this.nextDraftsByJobId.get(job.id);
    this.nextDraftsByJobId.delete(job.id);
    const draftsNext =
      nextItems.length > 0 && intersection(listLockNames(items), listLockNames(nextItems)).length === 0;
    // The next batch outlives this batch's lease, so its transactions must not be fenced by it.
    const runOutsideBatchLease = AsyncLocalStorage.snapshot();
    const apply: ApplyDraft = (drafted) => {
      if (draftsNext)
        this.nextDraftsByJobId.set(
          job.id,
          runOutsideBatchLease(
            () =>
              new LockedDraft(nextItems, (onDrafted) => this.draftItems(context, step, nextItems, onDrafted)),
          ),
        );
      return this.executeDrafts(job, context, drafted);
    };
    return (await earlierDraft?.applyDraft(items, apply)) ?? this.draftItems(context, step, items, apply);
  }

  async discardNextDraft(jobId: string): Promise<void> {
    const draft = this.nextDraftsByJobId.get(jobId);
    this.nextDraftsByJobId.delete(jobId);
    await draft?.discardDraft();
  }

  private draftItems<T>(
    context: JobContext,
    step: MemberStep,
    items: MemberItem[],
    onDrafted: (drafted: DraftedMembers) => Promise<T>,
  ): Promise<T> {
    const lockNames = listLockNames(items);
    return this.executor.runWithWriteLocks(lockNames, async () => {
      const drafted = await this.drafter.draftMembers(context, step, items, (part, call) =>
        checkAgainstPlan(part, call, lockNames),
      );
      // If no item could be read the backend is down, and they stay pending.
      const [failure] = drafted.failures.values();
      if (failure && drafted.failures.size === items.length) throw failure;
      return onDrafted(drafted);
    });
  }

  private async executeDrafts(
    job: Job,
    context: JobContext,
    { writes, exclusions, failures }: DraftedMembers,
  ): Promise<ItemOutcome[]> {
    // After an outage that began within the batch, they are read again.
    const failedReads = [...failures].filter(
      ([, { reason }]) => reason !== 'unreachable' && reason !== 'timeout',
    );
    const updates: ItemUpdate[] = [
      ...Array.from(exclusions, ([{ position }, exclusion]) => ({
        position,
        status: 'skipped' as const,
        ...exclusion,
      })),
      ...failedReads.map(([{ position }, { message }]) => ({
        position,
        status: 'failed' as const,
        reason: 'read_failed',
        detail: this.redactor.redactText(message),
      })),
    ];
    await this.items.closePendingItems(job.id, updates);
    const results = await this.executor.executeWrites(job, context, writes);
    return [...updates, ...results.map(({ outcome }) => outcome)];
  }
}

function listLockNames(items: MemberItem[]): string[] {
  return uniq(
    items.flatMap(({ planned, data }) => [
      ...(planned?.locks ?? []),
      ...(data.undoes ? [getPlanLockName(data.undoes)] : []),
    ]),
  );
}

function checkAgainstPlan(
  { item, effects, locks }: MemberPart,
  call: ToolCall,
  heldLocks: string[],
): Exclusion | undefined {
  const excess = item.planned ? findExcess(effects, item.planned) : 'The plan left it out';
  const [degraded] = call.degraded;
  // The effects are the worst case because a source is down, which says nothing about this member.
  if (excess && degraded)
    throw new UpstreamError({
      system: degraded.system,
      endpoint: 'GET /',
      reason: degraded.reason,
      detail: degraded.error,
    });
  if (excess) return { reason: 'exceeds_plan', detail: excess };
  const newLock = locks.find((name) => !heldLocks.includes(name));
  return newLock
    ? { reason: 'state_changed', detail: `It now concerns ${newLock}, and the plan does not` }
    : undefined;
}

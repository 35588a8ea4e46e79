import { Injectable } from '@nestjs/common';
import { clamp, difference, takeWhile } from 'es-toolkit';
import type { JobContext, JobProgress } from '../job-kind.js';
import { findExpiryReason, type Job } from '../job.js';
import { JobItemRepository } from '../storage/job-item.repository.js';
import { BatchApplier } from './batch-applier.js';
import { addOutcomes, type BatchHealth, findPauseReason, getHealth } from './batch-health.js';
import { MAX_DRAFT_AGE_MS } from './locked-draft.js';
import { type MemberStep, MemberSteps } from './member-steps.js';
import {
  EARLIER_STEP_REASON,
  type MemberData,
  type MemberItem,
  type SegmentDefinition,
} from './segment-job.js';

type RunningJob = Job<SegmentDefinition, BatchHealth>;

const FIRST_BATCH_SIZE = 5;
/** Also the most items that one killed process leaves unknown, unless they share a bulk request. */
const BATCH_SIZE = 40;
const MAX_BULK_BATCH_SIZE = 100;
const MAX_PACED_BATCH_SECONDS = 5;

/** Runs the next batch of a job over a segment. */
@Injectable()
export class SegmentBatchRunner {
  constructor(
    private readonly steps: MemberSteps,
    private readonly applier: BatchApplier,
    private readonly items: JobItemRepository,
  ) {}

  async runBatch(job: RunningJob, context: JobContext): Promise<JobProgress<BatchHealth>> {
    const health = getHealth(job.state, job.runNumber);
    const [first] = await this.items.listItems(job.id, { statuses: ['pending'] }, 1);
    const definition = first && job.definition.steps[first.step];
    if (!first || !definition) return { finish: {} };
    const pause = findExpiryReason(job) ?? findPauseReason(health);
    if (pause) return { pause };

    const step = this.steps.getStep(context.author, definition, job.undoes !== undefined);
    const batchSize = health.triedSteps.includes(first.step) ? getBatchSize(step) : FIRST_BATCH_SIZE;
    const prefetches = isPrefetchUseful(job, health, first.step, batchSize);
    const pendingItems = takeWhile(
      await this.items.listItems<MemberData>(
        job.id,
        { statuses: ['pending'] },
        (prefetches ? 2 : 1) * batchSize,
      ),
      (item) => item.step === first.step,
    );
    const batch = selectIndependentItems(step, pendingItems.slice(0, batchSize));
    const readyItems = await this.selectReadyItems(job, batch);
    await this.items.closePendingItems(
      job.id,
      difference(batch, readyItems).map(({ position }) => ({
        position,
        status: 'skipped',
        reason: EARLIER_STEP_REASON,
      })),
    );
    const nextItems = prefetches
      ? await this.selectReadyItems(
          job,
          selectIndependentItems(step, pendingItems.slice(batch.length, batch.length + batchSize)),
        )
      : [];
    const outcomes =
      readyItems.length > 0 ? await this.applier.applyItems(job, context, step, readyItems, nextItems) : [];
    return {
      state: addOutcomes(health, first.step, outcomes),
      finishedCount: batch.length - outcomes.filter(({ status }) => status === 'pending').length,
    };
  }

  /** Those that depend on no earlier item, or on one that was applied. */
  private async selectReadyItems(job: Job, batch: MemberItem[]): Promise<MemberItem[]> {
    const positions = batch.flatMap(({ data }) => data.dependsOn ?? []);
    if (positions.length === 0) return batch;
    const applied = await this.items.listItems(
      job.id,
      { positions, statuses: ['applied'] },
      positions.length,
    );
    const appliedPositions = new Set(applied.map(({ position }) => position));
    return batch.filter(
      ({ data }) => data.dependsOn?.some((position) => appliedPositions.has(position)) ?? true,
    );
  }
}

/** In a slower job the next batch's draft would expire while this batch is sent. */
function isPrefetchUseful(
  { itemsPerSecond = 0 }: Job,
  { triedSteps }: BatchHealth,
  step: number,
  batchSize: number,
): boolean {
  return triedSteps.includes(step) && (itemsPerSecond * MAX_DRAFT_AGE_MS) / 1000 > batchSize;
}

function getBatchSize({
  capability: { group, maxWritesPerSecond = Infinity },
  groupSize,
}: MemberStep): number {
  if (groupSize > 1 && !group?.writesSeparately) return Math.min(groupSize, MAX_BULK_BATCH_SIZE);
  return clamp(Math.floor(maxWritesPerSecond * MAX_PACED_BATCH_SECONDS), 1, BATCH_SIZE);
}

/** Separate drafts for one client would each miss the other's change, so the batch ends before the second. */
function selectIndependentItems(
  { groupSize, unit, capability }: MemberStep,
  items: MemberItem[],
): MemberItem[] {
  const groupByLock = new Map<string, number>();
  const conflictIndex = items.findIndex(({ planned, member }, index) => {
    const clientLock = `shm:client:${member.shm_user_id}`;
    if (!planned?.locks.includes(clientLock)) return false;
    const group = unit === capability.unit ? Math.floor(index / groupSize) : index;
    return groupByLock.getOrInsert(clientLock, group) !== group;
  });
  return conflictIndex === -1 ? items : items.slice(0, conflictIndex);
}

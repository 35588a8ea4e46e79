import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { mapAsync, pick } from 'es-toolkit';
import { Journal } from '../../audit/journal.js';
import { MAX_READ_BACK_MS, type WriteOutcome } from '../../plan/apply/read-back.js';
import type { AttemptRecord } from '../../plan/plan.js';
import { CapGate } from '../../plan/policy/cap-gate.js';
import { Policy } from '../../plan/policy/policy.js';
import { insertAttempts } from '../../plan/storage/attempt-rows.js';
import { AttemptRepository } from '../../plan/storage/attempt.repository.js';
import { PlanRepository } from '../../plan/storage/plan.repository.js';
import { Settings } from '../../settings/settings.js';
import type { JournalKeys } from '../../store/journal-records.js';
import { Store } from '../../store/store.js';
import { Vault } from '../../store/vault.js';
import { ToolCall, ToolError } from '../../toolkit/index.js';
import { ToolAccess } from '../../toolkit/tool-access.js';
import type { JobContext } from '../job-kind.js';
import { getAttemptId, type Job } from '../job.js';
import { mergeEffects, NO_USAGE, sumUsage } from '../planning/effect-totals.js';
import { claimItems } from '../storage/job-item.repository.js';
import { lockJob } from '../storage/job.repository.js';
import { BatchSender } from './batch-sender.js';
import { StepRecorder } from './step-recorder.js';
import { type StepResult, type StepWrite, toItemOutcome } from './step-write.js';

/** A write that has not started this long after its claim is released, so that each attempt has a deadline. */
const START_WINDOW_MS = 15_000;

interface ClaimedWrite {
  write: StepWrite;
  attempts: AttemptRecord[];
}

/** Applies items at most once, as `PlanApplier` applies a plan, with each transaction shared by a batch. */
@Injectable()
export class StepExecutor {
  constructor(
    private readonly settings: Settings,
    private readonly store: Store,
    private readonly vault: Vault,
    private readonly access: ToolAccess,
    private readonly attempts: AttemptRepository,
    private readonly planRepository: PlanRepository,
    private readonly policy: Policy,
    private readonly caps: CapGate,
    private readonly journal: Journal,
    private readonly recorder: StepRecorder,
  ) {}

  /** Draft and execute within `work`. Throws `busy` while another process may be writing under one of the locks. */
  runWithWriteLocks<T>(lockNames: string[], work: () => Promise<T>): Promise<T> {
    return this.store.runWithLocks(lockNames, async () => {
      await this.attempts.refuseIfWriteInFlight(lockNames);
      return work();
    });
  }

  /**
   * Claims, journals, sends and reads back `writes`, which run concurrently and have at most 100 parts in all.
   * If it throws a `ToolError`, nothing was sent. If it throws an `UpstreamError`, the backend was unreachable.
   */
  async executeWrites(job: Job, { author, signal }: JobContext, writes: StepWrite[]): Promise<StepResult[]> {
    if (writes.length === 0) return [];
    const claimed = await mapAsync(writes, async (write) => ({
      write,
      attempts: await this.createAttempts(job, write),
    }));
    const sender = new BatchSender({
      timeoutMs: this.settings.values.HQ_MCP_CALL_TIMEOUT_MS,
      concurrency: this.settings.values.HQ_MCP_UPSTREAM_CONCURRENCY,
      signal: AbortSignal.any([signal, AbortSignal.timeout(START_WINDOW_MS)]),
    });
    await this.claimWithinPolicy(job, new ToolCall(this.access.getSpec(job.tool), author), claimed);
    try {
      await this.journal.appendEvents(
        author,
        claimed.flatMap((each) => listApplyingEntries(job, each)),
      );
    } catch (error) {
      await this.recorder.recordResults(
        job.id,
        author,
        claimed.flatMap((each) => toResults(each, [])),
      );
      throw error;
    }
    const batches = await mapAsync(claimed, async (each) =>
      toResults(each, await sender.sendAndReadBack(each.write, each.attempts)),
    );
    const results = batches.flat();
    await this.recorder.recordResults(job.id, author, results);
    if (sender.unsentError && !results.some(({ verification }) => verification)) throw sender.unsentError;
    return results;
  }

  private async createAttempts(job: Job, { tool, draft, parts }: StepWrite): Promise<AttemptRecord[]> {
    const backup = draft.backup && (await this.vault.saveItem(draft.backup));
    const durationMs =
      START_WINDOW_MS +
      this.settings.values.HQ_MCP_CALL_TIMEOUT_MS +
      (draft.queuedForMs ?? 0) +
      MAX_READ_BACK_MS;
    const shared = {
      tool,
      jobId: job.id,
      ...pick(draft, ['target', 'undo']),
      installation: this.settings.getInstallationId(draft.target.system),
      author: pick(job.author, ['name', 'profile']),
      approvedBy: job.approvedBy,
      backup,
      startedAt: new Date().toISOString(),
      deadline: new Date(Date.now() + durationMs).toISOString(),
    };
    return parts.map(({ item, input: _input, dailyUsage, ...part }) => ({
      id: randomUUID(),
      planId: getAttemptId(job.id, { position: item.position, claimCount: item.claimCount + 1 }),
      ...shared,
      ...part,
      locks: parts.length > 1 && item.planned ? item.planned.locks : draft.locks,
      dailyUsage: job.hasOwnBudget ? { ...NO_USAGE, monthlyCost: dailyUsage.monthlyCost } : dailyUsage,
    }));
  }

  /** What no person granted is checked against the day's other writes, under the lock that single writes take. */
  private async claimWithinPolicy(job: Job, call: ToolCall, claimed: ClaimedWrite[]): Promise<void> {
    const attempts = claimed.flatMap((each) => each.attempts);
    const positions = claimed.flatMap(({ write }) => write.parts.map(({ item }) => item.position));
    const claimBatch = (): Promise<void> =>
      this.store.runFencedTransaction(async (transaction) => {
        const { status } = await lockJob(transaction, job.id);
        if (
          status === 'running' &&
          (await claimItems(transaction, job.id, positions)) &&
          (await insertAttempts(transaction, attempts))
        )
          return;
        throw new ToolError(
          'busy',
          `The items of job_id=${job.id} could not be claimed; it has status=${status}`,
        );
      });
    if (job.hasOwnBudget && attempts.every(({ dailyUsage }) => dailyUsage.monthlyCost === 0))
      return claimBatch();

    const dailyUsage = sumUsage(attempts.map((attempt) => attempt.dailyUsage));
    await this.planRepository.runWithPlanLock(async () => {
      const effects = mergeEffects(attempts.map((attempt) => attempt.effects));
      const [reason] = job.approvedBy === undefined ? await this.policy.findApprovalReasons(effects) : [];
      if (reason)
        throw new ToolError('approval_required', `No person has approved the job. ${reason.message}`);
      await this.caps.runWithinCaps({ quotaUsage: NO_USAGE, dailyUsage }, call, claimBatch);
    });
  }
}

function listApplyingEntries(
  job: Job,
  { write, attempts }: ClaimedWrite,
): Parameters<Journal['appendEvents']>[1] {
  const calls = write.writer.writes.map(({ endpoint }) => endpoint);
  return attempts.map((attempt, index) => ({
    id: attempt.id,
    event: {
      outcome: 'applying',
      plan_id: attempt.planId,
      job_id: job.id,
      ...(pick(attempt, ['tool', 'target', 'subjects', 'undoes', 'backup']) as Omit<JournalKeys, 'at'>),
      input: write.parts[index]?.input,
      ...(attempts.length > 1
        ? { change: attempt.change }
        : { ...pick(write.draft, ['before', 'after']), calls }),
    },
  }));
}

function toResults({ write, attempts }: ClaimedWrite, outcomes: (WriteOutcome | undefined)[]): StepResult[] {
  return write.parts.map(({ item }, index) => {
    const verification = outcomes[index];
    const attempt = {
      ...(attempts[index] as AttemptRecord),
      outcome: verification?.outcome ?? 'not_applied',
    };
    const outcome = verification
      ? toItemOutcome(write.writer, attempt, verification)
      : { status: 'pending' as const };
    return { item, attempt, verification, outcome };
  });
}

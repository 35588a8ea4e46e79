import { Injectable, Logger } from '@nestjs/common';
import { AuthorDirectory } from '../../plan/author-directory.js';
import { Redactor } from '../../redaction/redactor.js';
import { Settings } from '../../settings/settings.js';
import { type Caller, createProcessCaller } from '../../toolkit/caller.js';
import { ToolCall, ToolError } from '../../toolkit/index.js';
import { ToolAccess } from '../../toolkit/tool-access.js';
import { toToolError } from '../../toolkit/tool-error.js';
import { CallScope } from '../../upstream/call-scope.js';
import { UpstreamError } from '../../upstream/upstream-error.js';
import { JobEvents } from '../job-events.js';
import { type JobContext, JobKindRegistry, type JobProgress } from '../job-kind.js';
import { ACTIVE_STATUSES, hasStatus, type Job, type JobReason } from '../job.js';
import { JobPlanner } from '../planning/job-planner.js';
import { StepRecovery } from '../steps/step-recovery.js';
import { JobItemRepository } from '../storage/job-item.repository.js';
import { JobRepository } from '../storage/job.repository.js';

/** The engine records one step for this much work, and not one for each batch. */
const SLICE_MS = 10_000;
const RETRY_DELAY_MS = 1000;
/** Consecutive batches that a backend failed, each after its reads were retried. */
const MAX_BACKEND_FAILURES = 3;
const RATE_SMOOTHING = 0.2;
const PAUSE_CODES: Record<string, string> = {
  not_found: 'author_not_allowed',
  cap_exceeded: 'cap_exceeded',
  approval_required: 'approval_required',
};

export interface SliceResult {
  /** The job is no longer active. */
  isDone: boolean;
  waitMs: number;
}

/** The lifecycle of a job of any kind: authorises each batch, lets the kind advance it, and stores its status. */
@Injectable()
export class JobRunner {
  private readonly logger = new Logger(JobRunner.name);
  private readonly backendFailureCounts = new Map<string, number>();

  constructor(
    private readonly settings: Settings,
    private readonly access: ToolAccess,
    private readonly authors: AuthorDirectory,
    private readonly kinds: JobKindRegistry,
    private readonly jobs: JobRepository,
    private readonly items: JobItemRepository,
    private readonly planner: JobPlanner,
    private readonly recovery: StepRecovery,
    private readonly events: JobEvents,
    private readonly redactor: Redactor,
  ) {}

  /** Works on the job for about `SLICE_MS`. It is safe to repeat, in any process, and never throws. */
  async runSlice(jobId: string, signal: AbortSignal): Promise<SliceResult> {
    const scope = { timeoutMs: this.settings.values.HQ_MCP_CALL_TIMEOUT_MS, isBackground: true };
    try {
      return await CallScope.runInScope(scope, () =>
        this.jobs.runWithJobLock(jobId, () =>
          this.runBatches(jobId, signal).finally(() => this.kinds.releaseJob(jobId)),
        ),
      );
    } catch (error) {
      this.logger.warn({ msg: 'job interrupted', job_id: jobId, error: String(error) });
      return { isDone: false, waitMs: RETRY_DELAY_MS };
    }
  }

  private async runBatches(jobId: string, signal: AbortSignal): Promise<SliceResult> {
    const deadline = performance.now() + SLICE_MS;
    let job = await this.jobs.findJob(jobId);
    if (!job) return { isDone: true, waitMs: 0 };
    await this.recovery.resolveItems(job, this.getJournalCaller(job), 'running');
    while (job.status === 'assessing' || hasStatus(job, ACTIVE_STATUSES)) {
      if (signal.aborted || performance.now() > deadline) return { isDone: false, waitMs: 0 };
      const startedAt = performance.now();
      const current: Job = job;
      const progress = await this.advanceJob(current, signal).catch((error: unknown) =>
        signal.aborted ? { waitMs: RETRY_DELAY_MS } : this.classifyFailure(current, error),
      );
      job = await this.storeProgress(current, progress, performance.now() - startedAt);
      if (progress.waitMs) return { isDone: false, waitMs: progress.waitMs };
    }
    return { isDone: true, waitMs: 0 };
  }

  private async advanceJob(job: Job, signal: AbortSignal): Promise<JobProgress> {
    const context: JobContext = { author: this.authorizeJob(job), signal };
    if (job.status === 'queued') return {};
    if (job.status === 'assessing') {
      await this.planner.issuePlan(new ToolCall(this.access.getSpec(job.tool), context.author), job, signal);
      return {};
    }
    const progress = await this.kinds.getKind(job.kind).advanceJob(job, context);
    this.backendFailureCounts.delete(job.id);
    return progress;
  }

  private authorizeJob({ author, tool, stepTools }: Job): Caller {
    const caller = this.authors.findCaller(author);
    if (!caller) throw new ToolError('not_found', `Its author, ${author.name}, is no longer a caller`);
    for (const name of [tool, ...stepTools]) this.access.assertAllowed(caller, name);
    return caller;
  }

  private classifyFailure(job: Job, error: unknown): JobProgress {
    const { code, message, extras } = toToolError(error);
    if (code === 'busy' || code === 'store_unavailable') return { waitMs: RETRY_DELAY_MS };
    const isUpstream = error instanceof UpstreamError;
    const failureCount = (this.backendFailureCounts.get(job.id) ?? 0) + 1;
    if (isUpstream && failureCount < MAX_BACKEND_FAILURES) {
      this.backendFailureCounts.set(job.id, failureCount);
      return { waitMs: failureCount * RETRY_DELAY_MS };
    }
    this.backendFailureCounts.delete(job.id);
    const isAssessing = job.status === 'assessing';
    const hasRemedy = !isUpstream && (isAssessing || code !== 'cap_exceeded');
    const reason: JobReason = {
      code: isUpstream ? 'backend_unavailable' : (PAUSE_CODES[code] ?? code),
      message: this.redactor.redactText(
        isUpstream ? error.message : [message, hasRemedy && extras.remedy].filter(Boolean).join('. '),
      ),
    };
    return isAssessing ? { finish: { failure: reason } } : { pause: reason };
  }

  /** A pause or a cancellation that a caller stored meanwhile takes precedence. */
  private async storeProgress(previous: Job, progress: JobProgress, elapsedMs: number): Promise<Job> {
    const change = await this.getStatusChange(previous, progress);
    let isChanged = false;
    const job = await this.jobs.updateJob(previous.id, ({ status, runNumber, state, itemsPerSecond }) => {
      isChanged = status === previous.status && runNumber === previous.runNumber && change !== undefined;
      const rate = progress.finishedCount ? (1000 * progress.finishedCount) / elapsedMs : itemsPerSecond;
      return {
        state: progress.state ?? state,
        itemsPerSecond: rate && RATE_SMOOTHING * rate + (1 - RATE_SMOOTHING) * (itemsPerSecond ?? rate),
        ...(isChanged && change),
      };
    });
    if (isChanged && job.status !== 'running')
      await this.events.reportStatus(job, this.getJournalCaller(job));
    return job;
  }

  private async getStatusChange(job: Job, { pause, finish }: JobProgress): Promise<Partial<Job> | undefined> {
    if (pause) return { status: 'paused', reason: pause };
    if (!finish) return job.status === 'queued' ? { status: 'running' } : undefined;
    await this.recovery.resolveItems(job, this.getJournalCaller(job), 'unknown');
    const finishedAt = new Date().toISOString();
    if (finish.failure) return { status: 'failed', reason: finish.failure, finishedAt };
    const errorCount = await this.items.countItems(job.id, { statuses: ['failed', 'partial', 'unknown'] });
    if (errorCount === 0) return { status: 'completed', finishedAt };
    const hadEffect =
      (await this.items.countItems(job.id, { statuses: ['applied', 'partial', 'unknown'] })) > 0;
    return { status: hadEffect ? 'completed_with_errors' : 'failed', finishedAt };
  }

  /** Outcomes are journalled under the author's name also once the author has been removed. */
  private getJournalCaller({ author }: Job): Caller {
    return createProcessCaller(this.settings, author.transport, author.name);
  }
}

import { Injectable } from '@nestjs/common';
import { MINUTE_MS } from '../../common/time.js';
import { Redactor } from '../../redaction/redactor.js';
import { Settings } from '../../settings/settings.js';
import { ToolCall, ToolError } from '../../toolkit/index.js';
import { ToolAccess } from '../../toolkit/tool-access.js';
import { CallScope } from '../../upstream/call-scope.js';
import { UpstreamError } from '../../upstream/upstream-error.js';
import type { JobContext, JobProgress } from '../job-kind.js';
import type { ItemOutcome, Job } from '../job.js';
import { type Compensation, mayHaveEffect, type SequencePlan, type StepItem } from './sequence.js';
import { SequenceRepository } from './sequence.repository.js';
import { isUnconfirmed, StepSettler } from './step-settler.js';
import { StepWriter } from './step-writer.js';

export interface SequenceState {
  /** The step that failed. From then on only compensations run, also after a retry. */
  failure?: { position: number; outcome: ItemOutcome; message: string };
  waiting?: { position: number; runNumber: number; sinceMs: number };
  /** The run that a failed compensation paused. */
  pausedRunNumber?: number;
}

type SequenceJob = Job<unknown, SequenceState>;
type Progress = JobProgress<SequenceState>;

const DEFAULT_TIMEOUT_MS = 5 * MINUTE_MS;
/** Failures that say nothing about the step, and that `JobRunner` handles. */
const JOB_ERROR_CODES = ['busy', 'store_unavailable', 'not_found'];

/** Advances a sequence by one step. All of its progress is in the items and in the job's state. */
@Injectable()
export class SequenceRunner {
  constructor(
    private readonly settings: Settings,
    private readonly access: ToolAccess,
    private readonly redactor: Redactor,
    private readonly repository: SequenceRepository,
    private readonly settler: StepSettler,
    private readonly writer: StepWriter,
  ) {}

  async runNextStep(job: SequenceJob, plan: SequencePlan, context: JobContext): Promise<Progress> {
    const { state = {} } = job;
    const items = await this.repository.listSteps(job.id);
    const unconfirmed = items.find(isUnconfirmed);
    if (unconfirmed)
      return (await this.settler.settleStep(job, unconfirmed, context.author)) ? {} : this.createWait();

    const failed = items.find(
      ({ status, data }) => ['failed', 'partial'].includes(status) && (data.isCompensation || !state.failure),
    );
    if (failed) return this.handleFailure(job, failed);
    const item = items.find(({ status }) => status === 'pending');
    if (!item)
      return {
        finish: { failure: state.failure && { code: 'step_failed', message: state.failure.message } },
      };

    const step = [...plan.steps, ...plan.compensations].find(({ name }) => name === item.data.name);
    if (!step) throw new ToolError('precondition_failed', `This version has no step "${item.data.name}"`);
    const outcome = await this.findOutcomeWithoutRun(job, step, item, items);
    return outcome
      ? this.closeStep(job, item, outcome)
      : this.runStep({ job, plan, step, item, items }, context);
  }

  private async runStep(
    {
      job,
      plan,
      step,
      item,
      items,
    }: Parameters<StepWriter['writeStep']>[0] & { job: SequenceJob; items: StepItem[] },
    context: JobContext,
  ): Promise<Progress> {
    const previous = job.state?.waiting;
    const isWaiting = previous?.position === item.position && previous.runNumber === job.runNumber;
    const waiting = isWaiting
      ? previous
      : { position: item.position, runNumber: job.runNumber, sinceMs: Date.now() };
    const elapsedMs = Date.now() - waiting.sinceMs;
    const isOverdue = elapsedMs >= (step.timeoutMs ?? DEFAULT_TIMEOUT_MS);
    const state = { ...job.state, waiting };
    try {
      let decision = await CallScope.runInScope(
        { timeoutMs: this.settings.values.HQ_MCP_CALL_TIMEOUT_MS, signal: context.signal },
        () =>
          step.decideAction({
            call: new ToolCall(this.access.getSpec(job.tool), context.author),
            jobStartMs: Date.parse(job.startedAt ?? job.createdAt),
            elapsedMs,
            getOutcome: (name) => items.find(({ data }) => data.name === name),
          }),
      );
      if ('wait' in decision && isOverdue)
        decision = decision.onTimeout ?? {
          fail: `Timed out after ${Math.round(elapsedMs / 1000)} s waiting for ${decision.wait}`,
        };
      if ('wait' in decision) return { state, ...this.createWait(decision.delayMs) };
      if ('done' in decision)
        return await this.closeStep(job, item, { status: 'applied', reason: decision.done });
      if ('skip' in decision)
        return await this.closeStep(job, item, { status: 'skipped', reason: decision.skip });
      if ('fail' in decision) throw new ToolError('precondition_failed', decision.fail);
      await this.writer.writeStep({ job, plan, step, item }, decision.write, context);
      return { state };
    } catch (error) {
      // A backend that is down cannot be compensated either, so at the timeout the job is paused.
      if (error instanceof UpstreamError && !isOverdue) return { state, ...this.createWait() };
      if (!(error instanceof ToolError) || JOB_ERROR_CODES.includes(error.code)) throw error;
      const status = error.code === 'no_change' ? 'skipped' : 'failed';
      return this.closeStep(job, item, {
        status,
        reason: error.code,
        detail: this.redactor.redactText(error.message),
      });
    }
  }

  private async findOutcomeWithoutRun(
    job: SequenceJob,
    step: Partial<Compensation>,
    item: StepItem,
    items: StepItem[],
  ): Promise<ItemOutcome | undefined> {
    const failure = job.state?.failure;
    const conflict = item.position === 0 && (await this.repository.findConflict(job));
    if (failure?.position === item.position) return failure.outcome;
    if (conflict) return { status: 'failed', reason: 'conflict', detail: conflict };
    if (!step.compensates) return failure && { status: 'skipped', reason: 'not_reached' };
    const names = new Set(step.compensates.map(({ name }) => name));
    const isOwed =
      (failure !== undefined || step.runsOnSuccess) &&
      items.some((each) => names.has(each.data.name) && mayHaveEffect(each));
    return isOwed || job.undoes ? undefined : { status: 'skipped', reason: 'not_needed' };
  }

  /** A later compensation may delete what a failed one left in use, so the job pauses until it is resumed. */
  private async handleFailure(job: SequenceJob, item: StepItem): Promise<Progress> {
    const { position, status, reason, detail, data } = item;
    const { state = {}, runNumber } = job;
    const message = `Step "${data.name}" has status=${status}: ${detail ?? 'its effect was not read back'}`;
    if (!data.isCompensation)
      return { state: { failure: { position, outcome: { status, reason, detail }, message } } };
    if ((state.pausedRunNumber ?? runNumber) === runNumber)
      return {
        state: { ...state, pausedRunNumber: runNumber },
        pause: { code: 'compensation_failed', message },
      };
    await this.repository.setOutcome(job.id, item, { status: 'pending' });
    return { state: { failure: state.failure } };
  }

  private async closeStep(job: Job, item: StepItem, outcome: ItemOutcome): Promise<Progress> {
    await this.repository.setOutcome(job.id, item, outcome);
    return {};
  }

  private createWait(waitMs = this.settings.values.ACTION_POLL_INTERVAL_MS): Progress {
    return { waitMs };
  }
}

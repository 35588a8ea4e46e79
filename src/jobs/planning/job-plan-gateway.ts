import { Injectable } from '@nestjs/common';
import { JobPlanHandler } from '../../plan/job-plan-handler.js';
import type { Plan } from '../../plan/plan.js';
import type { ConfirmationOutput, JobPlanOutput } from '../../plan/write-output.js';
import type { Caller } from '../../toolkit/caller.js';
import { type ToolCall, ToolError } from '../../toolkit/index.js';
import { JobKindRegistry } from '../job-kind.js';
import { FINISHED_STATUSES, hasStatus } from '../job.js';
import { StepRecovery } from '../steps/step-recovery.js';
import { JobRepository } from '../storage/job.repository.js';
import { EarlyConfirmer } from './early-confirmer.js';
import { JobPlanner } from './job-planner.js';
import { JobStarter } from './job-starter.js';

/** What `ops_confirm` and `ops_undo` do for a job. */
@Injectable()
export class JobPlanGateway extends JobPlanHandler {
  constructor(
    private readonly jobs: JobRepository,
    private readonly kinds: JobKindRegistry,
    private readonly planner: JobPlanner,
    private readonly starter: JobStarter,
    private readonly recovery: StepRecovery,
    private readonly earlyConfirmer: EarlyConfirmer,
  ) {
    super();
  }

  startJob(call: ToolCall, { id }: Plan): Promise<ConfirmationOutput | undefined> {
    return this.starter.startJob(call, id);
  }

  confirmEarly(jobId: string, caller: Caller, reason?: string): Promise<boolean> {
    return this.earlyConfirmer.confirmEarly(jobId, caller, reason);
  }

  async planUndo(call: ToolCall, jobId: string): Promise<JobPlanOutput> {
    const job = await this.jobs.getJob(jobId);
    if (!hasStatus(job, FINISHED_STATUSES))
      throw new ToolError('precondition_failed', `job_id=${jobId} has status=${job.status}`, {
        remedy: 'Wait for it to finish, or cancel it with job_control.',
      });
    const request = this.kinds.getKind(job.kind).createUndoRequest?.(job);
    if (!request)
      throw new ToolError('not_reversible', `job_id=${jobId}, made by ${job.tool}, cannot be undone`);
    await this.recovery.resolveOpenItems(job, call.caller);
    return this.planner.createJobPlan(call, { ...request, undoes: jobId });
  }

  async refuseIfUnplanned(jobId: string, caller: Caller): Promise<void> {
    const job = await this.jobs.findJob(jobId);
    if (job?.status === 'assessing' && job.author.name === caller.name)
      throw new ToolError(
        'busy',
        `job_id=${jobId} is still being assessed; job_status returns its plan when it is ready`,
      );
  }
}

import { Injectable } from '@nestjs/common';
import { PlanRepository } from '../plan/storage/plan.repository.js';
import type { Database } from '../store/tables.js';
import type { Caller } from '../toolkit/caller.js';
import { ToolError } from '../toolkit/index.js';
import { ToolAccess } from '../toolkit/tool-access.js';
import { JobEvents } from './job-events.js';
import {
  ACTIVE_STATUSES,
  findExpiryReason,
  hasStatus,
  type Job,
  type JobStatus,
  UNSTARTED_STATUSES,
} from './job.js';
import { EARLIER_STEP_REASON } from './members/segment-job.js';
import { StepRecovery } from './steps/step-recovery.js';
import { resetFailedItems } from './storage/job-item.repository.js';
import { JobRepository } from './storage/job.repository.js';

/** The statuses from which each action is possible. */
const SOURCE_STATUSES = {
  pause: ACTIVE_STATUSES,
  resume: ['paused'],
  cancel: [...UNSTARTED_STATUSES, ...ACTIVE_STATUSES, 'paused'],
  retry: ['paused', 'completed_with_errors', 'failed'],
} satisfies Record<string, readonly JobStatus[]>;

export type JobAction = keyof typeof SOURCE_STATUSES;
export const JOB_ACTIONS = Object.keys(SOURCE_STATUSES) as JobAction[];

/** Changes a job's status on request. A batch that has been claimed still finishes. */
@Injectable()
export class JobControl {
  constructor(
    private readonly access: ToolAccess,
    private readonly jobs: JobRepository,
    private readonly planRepository: PlanRepository,
    private readonly recovery: StepRecovery,
    private readonly events: JobEvents,
  ) {}

  async controlJob(caller: Caller, jobId: string, action: JobAction): Promise<Job> {
    const previous = await this.jobs.getJob(jobId);
    assertPossible(previous, action);
    if (action === 'resume' || action === 'retry') this.assertResumable(caller, previous);
    if (action === 'retry') await this.recovery.resolveOpenItems(previous, caller);
    const job = await this.jobs.updateJob(jobId, (current, transaction) => {
      assertPossible(current, action);
      return applyAction(transaction, current, action, caller);
    });
    const plan = job.startedAt ? undefined : await this.planRepository.findPlan(jobId);
    if (plan) await this.planRepository.discardPlan(plan);
    await this.events.reportStatus(job, caller);
    return job;
  }

  /** Any caller may stop a job, but only one that may make its writes can let it continue. */
  private assertResumable(caller: Caller, { id, stepTools, startedAt }: Job): void {
    for (const tool of stepTools) this.access.assertAllowed(caller, tool);
    const cause = startedAt ? findExpiryReason({ startedAt })?.message : 'It never started.';
    if (cause)
      throw new ToolError('precondition_failed', `job_id=${id} cannot continue. ${cause}`, {
        remedy: 'Plan a new job.',
      });
  }
}

function assertPossible(job: Job, action: JobAction): void {
  const statuses = SOURCE_STATUSES[action];
  if (hasStatus(job, statuses)) return;
  throw new ToolError(
    'precondition_failed',
    `job_id=${job.id} has status=${job.status}, and action=${action} needs one of ${statuses.join(', ')}`,
  );
}

async function applyAction(
  transaction: Database,
  job: Job,
  action: JobAction,
  { name }: Caller,
): Promise<Partial<Job>> {
  if (action === 'pause')
    return { status: 'paused', reason: { code: 'requested', message: `${name} paused it.` } };
  if (action === 'cancel')
    return {
      status: 'cancelled',
      reason: { code: 'requested', message: `${name} cancelled it.` },
      finishedAt: new Date().toISOString(),
    };
  if (action === 'retry') await resetFailedItems(transaction, job.id, EARLIER_STEP_REASON);
  return { status: 'queued', reason: undefined, finishedAt: undefined, runNumber: job.runNumber + 1 };
}

import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { noop, pick } from 'es-toolkit';
import { toAuthor } from '../../plan/author-directory.js';
import { toRollbackCall } from '../../plan/plan-views.js';
import { type AttemptRecord, computePlanExpiry, type Plan } from '../../plan/plan.js';
import { insertAttempts } from '../../plan/storage/attempt-rows.js';
import { createPlanUsedError } from '../../plan/storage/attempt.repository.js';
import { PlanRepository } from '../../plan/storage/plan.repository.js';
import type { ConfirmationOutput } from '../../plan/write-output.js';
import { type ToolCall, ToolError } from '../../toolkit/index.js';
import { ToolAccess } from '../../toolkit/tool-access.js';
import { JobEvents } from '../job-events.js';
import type { Job } from '../job.js';
import { JobWorkers } from '../running/job-workers.js';
import { JobRepository } from '../storage/job.repository.js';
import { NO_USAGE } from './effect-totals.js';
import { JobPolicy } from './job-policy.js';

/** Confirms the plan of a job: evaluates the policy again, claims the plan and queues the job. */
@Injectable()
export class JobStarter {
  constructor(
    private readonly access: ToolAccess,
    private readonly planRepository: PlanRepository,
    private readonly jobs: JobRepository,
    private readonly policy: JobPolicy,
    private readonly events: JobEvents,
    private readonly workers: JobWorkers,
  ) {}

  async startJob(call: ToolCall, planId: string): Promise<ConfirmationOutput | undefined> {
    const started = await this.planRepository.runWithPlanLock(() => this.claimPlan(call, planId));
    if (!started) return undefined;
    const { job, plan } = started;
    await this.events.reportStatus(job, call.caller);
    await this.workers.warnIfUnattended(call, job);
    return {
      status: 'started',
      tool: plan.tool,
      plan_id: planId,
      job_id: job.id,
      verification: { outcome: 'accepted' },
      result: null,
      rollback: toRollbackCall(plan),
      next: [{ tool: 'job_status', arguments: { job_id: job.id }, why: 'Follow its progress' }],
    };
  }

  private async claimPlan(call: ToolCall, planId: string): Promise<{ job: Job; plan: Plan } | undefined> {
    const plan = await this.planRepository.getOpenPlan(planId);
    const planned = await this.jobs.getJob(planId);
    if (planned.status !== 'planned' || !planned.budget)
      throw new ToolError(
        'precondition_failed',
        `job_id=${planId} has status=${planned.status}, and only a planned job can start`,
      );
    for (const tool of planned.stepTools) this.access.assertAllowed(call.caller, tool);

    const current = await this.policy.evaluateJob(call, planned, planned.budget, plan.requestHash);
    if (!isCovered(plan, current)) {
      const isRevised = plan.approval !== undefined;
      await this.planRepository.savePlan({
        ...plan,
        ...current,
        isRevised,
        expiresAt: computePlanExpiry(current.approval),
      });
      return undefined;
    }
    const startedAt = new Date().toISOString();
    const job = await this.jobs.updateJob(planId, async ({ status }, transaction) => {
      if (status !== 'planned' || !(await insertAttempts(transaction, [createJobAttempt(plan, startedAt)])))
        throw createPlanUsedError(planId, status);
      return {
        status: 'queued',
        runNumber: 1,
        startedAt,
        author: toAuthor(call.caller),
        approvedBy: plan.approval?.by,
        hasOwnBudget: hasGrantedBudget(plan),
      };
    });
    await this.planRepository.discardPlan(plan).catch(noop);
    return { job, plan };
  }
}

function hasGrantedBudget({ approval }: Plan): boolean {
  return approval?.by !== undefined && approval.rules.includes('job_budget');
}

function isCovered(plan: Plan, current: Pick<Plan, 'approval' | 'rejectedBefore'>): boolean {
  if (!current.approval) return true;
  if (plan.approval?.by === undefined) return false;
  if (current.rejectedBefore && current.rejectedBefore.plan_id !== plan.rejectedBefore?.plan_id) return false;
  const { rules } = plan.approval;
  return (
    hasGrantedBudget(plan) ||
    current.approval.rules.every((rule) => rule === 'always' || rules.includes(rule))
  );
}

/** Marks the plan as used. It has no usage and no keys, since each item has an attempt of its own. */
function createJobAttempt(plan: Plan, startedAt: string): AttemptRecord {
  return {
    id: randomUUID(),
    planId: plan.id,
    jobId: plan.id,
    ...pick(plan, ['tool', 'target', 'subjects', 'effects', 'author', 'installation', 'undo', 'locks']),
    ...pick(plan, ['quotaUsage', 'requestHash']),
    dailyUsage: NO_USAGE,
    approvedBy: plan.approval?.by,
    change: {},
    startedAt,
    deadline: startedAt,
    outcome: 'accepted',
  };
}

import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { noop, pick } from 'es-toolkit';
import { Journal } from '../../audit/journal.js';
import { ApprovalService } from '../../plan/approval/approval.service.js';
import { toAuthor } from '../../plan/author-directory.js';
import type { DiffRow } from '../../plan/draft.js';
import { toPlanResult } from '../../plan/plan-views.js';
import { computePlanExpiry, type Plan } from '../../plan/plan.js';
import { NO_EFFECTS } from '../../plan/policy/effects.js';
import { PlanRepository } from '../../plan/storage/plan.repository.js';
import type { JobPlanOutput, JobSummary } from '../../plan/write-output.js';
import { Settings } from '../../settings/settings.js';
import { type ToolCall, ToolError } from '../../toolkit/index.js';
import { ToolAccess } from '../../toolkit/tool-access.js';
import { CallScope } from '../../upstream/call-scope.js';
import { JobKindRegistry, type JobRequest } from '../job-kind.js';
import type { Job } from '../job.js';
import { JobEvents } from '../job-events.js';
import { JobWorkers } from '../running/job-workers.js';
import { JobRepository } from '../storage/job.repository.js';
import { addEarlyConfirmation, EarlyConfirmer } from './early-confirmer.js';
import { JobPolicy } from './job-policy.js';

/** The rest of the call's time is for storing the plan. */
const ASSESSMENT_TIME_FRACTION = 0.8;

/** Issues the plan of a job of any kind. */
@Injectable()
export class JobPlanner {
  constructor(
    private readonly settings: Settings,
    private readonly access: ToolAccess,
    private readonly kinds: JobKindRegistry,
    private readonly jobs: JobRepository,
    private readonly policy: JobPolicy,
    private readonly planRepository: PlanRepository,
    private readonly journal: Journal,
    private readonly events: JobEvents,
    private readonly workers: JobWorkers,
    private readonly approvals: ApprovalService,
    private readonly earlyConfirmer: EarlyConfirmer,
  ) {}

  /** An assessment that outlasts the call continues in the background, and the result says so. */
  async createJobPlan(call: ToolCall, request: JobRequest): Promise<JobPlanOutput> {
    for (const tool of request.stepTools) this.access.assertAllowed(call.caller, tool);
    const scope = CallScope.getCurrent();
    const job: Job = {
      id: randomUUID(),
      ...request,
      tool: call.tool.name,
      installation: this.settings.getInstallationId(request.target.system),
      author: toAuthor(call.caller),
      status: 'assessing',
      runNumber: 0,
      createdAt: new Date().toISOString(),
      callDeadlineMs: scope.deadline,
    };
    const deadline = AbortSignal.timeout(Math.floor(scope.remainingMs * ASSESSMENT_TIME_FRACTION));
    const plan = await this.jobs.runWithJobLock(job.id, async () => {
      await this.jobs.insertJob(job);
      const signal = scope.signal ? AbortSignal.any([deadline, scope.signal]) : deadline;
      return this.issuePlan(call, job, signal).catch(async (error: unknown) => {
        if (deadline.aborted && !(error instanceof ToolError)) return undefined;
        await this.jobs.deleteJob(job.id).catch(noop);
        throw error;
      });
    });
    await this.workers.warnIfUnattended(call, job);
    if (plan) return toPlanResult(plan, this.approvals.getApprovalInstructions(plan, call.caller));
    await this.jobs.updateJob(job.id, () => ({ callDeadlineMs: undefined, isAssessedInBackground: true }));
    this.events.notifyRunnable();
    const confirmation = {
      tool: 'ops_confirm',
      arguments: { plan_id: job.id, apply_when_approved: true },
      why: "Have it start when a person approves the plan's totals",
    };
    return {
      status: 'assessing',
      job_id: job.id,
      hint: 'Nothing has changed yet. The members are still being assessed, and job_status returns the plan when they are.',
      next: [
        ...(this.earlyConfirmer.isAvailable ? [confirmation] : []),
        { tool: 'job_status', arguments: { job_id: job.id }, why: 'Get the plan' },
      ],
    };
  }

  /** Assesses the rest of `job`, under its lock, and stores its plan. */
  async issuePlan(call: ToolCall, job: Job, signal: AbortSignal): Promise<Plan> {
    const assessment = await this.kinds.getKind(job.kind).assessJob(job, { author: call.caller, signal });
    const budget = pick(assessment, ['quotaUsage', 'dailyUsage', 'approvalReasons', 'risks']);
    const requirement = await this.policy.evaluateJob(call, job, budget, assessment.requestHash);
    const plan: Plan = {
      ...pick(job, ['id', 'tool', 'input', 'target', 'installation', 'undoes']),
      ...pick(assessment, ['requestHash', 'quotaUsage', 'sideEffects', 'undo']),
      ...requirement,
      author: pick(job.author, ['name', 'profile']),
      job: pick(assessment, ['summary', 'effects', 'subjects']),
      diff: toDiffRows(assessment.summary),
      subjects: [],
      effects: NO_EFFECTS,
      locks: [],
      before: {},
      after: {},
      preconditions: {},
      createdAt: new Date().toISOString(),
      expiresAt: computePlanExpiry(requirement.approval),
    };
    await this.journal.appendEvent(call.caller, {
      outcome: 'planned',
      plan_id: plan.id,
      ...pick(plan, ['tool', 'target', 'input', 'undoes']),
      steps: assessment.summary.steps,
      stakes: plan.quotaUsage,
    });
    return this.planRepository.runWithPlanLock(async () => {
      const storedPlan = addEarlyConfirmation(plan, await this.jobs.getJob(job.id));
      // The plan first: after a crash the job is assessed again, and a plan cannot start a job that is not `planned`.
      await this.planRepository.savePlan(storedPlan);
      await this.jobs.updateJob(job.id, ({ status }) =>
        status === 'assessing'
          ? { status: 'planned', budget, state: undefined, callDeadlineMs: undefined }
          : {},
      );
      return storedPlan;
    });
  }
}

/** Every view of a plan shows its diff, so the approver sees the summary wherever the plan is displayed. */
function toDiffRows({ steps, sample, preview }: JobSummary): DiffRow[] {
  return [
    ...steps.flatMap(({ tool, included, left_out }) => [
      { path: `${tool}: members`, to: included },
      ...Object.entries(left_out).map(([reason, count]) => ({
        path: `${tool}: left out, ${reason}`,
        to: count,
      })),
    ]),
    ...(sample.length > 0 ? [{ path: 'sample', to: sample }] : []),
    ...(preview ? [{ path: 'preview', to: preview }] : []),
  ];
}

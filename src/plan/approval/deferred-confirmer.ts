import { Injectable } from '@nestjs/common';
import { type ToolCall, ToolError } from '../../toolkit/index.js';
import { toAuthor } from '../author-directory.js';
import { JobPlanHandler } from '../job-plan-handler.js';
import { isWaitingForApproval, type Plan } from '../plan.js';
import { Planner } from '../planner.js';
import { PlanRepository } from '../storage/plan.repository.js';
import type { ConfirmationOutput, DeferredOutput } from '../write-output.js';
import { ApprovalService } from './approval.service.js';

/** Implements `apply_when_approved`: a plan that waits for a person is marked, and the approval confirms it. */
@Injectable()
export class DeferredConfirmer {
  constructor(
    private readonly planner: Planner,
    private readonly planRepository: PlanRepository,
    private readonly approvals: ApprovalService,
    private readonly jobs: JobPlanHandler,
  ) {}

  /** Undefined unless `planId` is a job that is still being assessed. */
  async deferIfAssessing(
    { caller }: ToolCall,
    planId: string,
    reason?: string,
  ): Promise<DeferredOutput | undefined> {
    if (!(await this.jobs.confirmEarly(planId, caller, reason))) return undefined;
    const instructions = this.approvals.getApprovalInstructions(
      { id: planId, confirmedBy: toAuthor(caller) },
      caller,
    );
    return {
      status: 'waiting_for_approval',
      plan_id: planId,
      hint: `Nothing has changed yet. The plan can be approved once its members are assessed, and the approval applies it. ${instructions}`,
      next: [{ tool: 'job_status', arguments: { job_id: planId }, why: 'See whether it has started' }],
    };
  }

  async confirmOrDefer(call: ToolCall, planId: string): Promise<ConfirmationOutput | DeferredOutput> {
    try {
      return await this.planner.confirmPlan(call, planId);
    } catch (error) {
      if (!(error instanceof ToolError) || error.code !== 'approval_required') throw error;
    }
    const plan = await this.markConfirmed(call, planId);
    // It was approved between the refusal and the lock.
    if (!plan) return this.planner.confirmPlan(call, planId);
    return {
      status: 'waiting_for_approval',
      plan_id: planId,
      hint: `Nothing has changed yet; the approval applies it. ${this.approvals.getApprovalInstructions(plan, call.caller)}`,
      next: [
        plan.job
          ? { tool: 'job_status', arguments: { job_id: planId }, why: 'See whether it has started' }
          : { tool: 'ops_audit', arguments: { plan_id: planId }, why: 'See whether it was applied' },
      ],
    };
  }

  private markConfirmed({ caller }: ToolCall, planId: string): Promise<Plan | undefined> {
    return this.planRepository.runWithPlanLock(async () => {
      const plan = {
        ...(await this.planRepository.getOpenPlan(planId, caller)),
        confirmedBy: toAuthor(caller),
      };
      if (!isWaitingForApproval(plan)) return undefined;
      await this.planRepository.savePlan(plan);
      return plan;
    });
  }
}

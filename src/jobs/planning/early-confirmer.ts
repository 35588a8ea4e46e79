import { Injectable } from '@nestjs/common';
import { toAuthor } from '../../plan/author-directory.js';
import { computePlanExpiry, createApprovalRequest, type Plan } from '../../plan/plan.js';
import { PlanRepository } from '../../plan/storage/plan.repository.js';
import { Redactor } from '../../redaction/redactor.js';
import { Settings } from '../../settings/settings.js';
import type { Caller } from '../../toolkit/caller.js';
import type { Job } from '../job.js';
import { JobRepository } from '../storage/job.repository.js';

/**
 * Implements `apply_when_approved` for a job that is assessed in the background. Its author may not have seen the
 * totals, so a person must approve them, also where the policy asks for no approval.
 */
@Injectable()
export class EarlyConfirmer {
  constructor(
    private readonly settings: Settings,
    private readonly jobs: JobRepository,
    private readonly planRepository: PlanRepository,
    private readonly redactor: Redactor,
  ) {}

  get isAvailable(): boolean {
    return this.settings.values.HQ_MCP_APPROVAL !== 'never';
  }

  /** True if the job is still being assessed, and the confirmation was stored for its plan. */
  async confirmEarly(jobId: string, caller: Caller, reason?: string): Promise<boolean> {
    const job = await this.jobs.findJob(jobId);
    if (!this.isAvailable || !job?.isAssessedInBackground) return false;
    if (job.author.name !== caller.name || job.author.profile !== caller.profile) return false;
    const earlyConfirmation = {
      confirmedBy: toAuthor(caller),
      statedReason: reason && this.redactor.redactText(reason),
    };
    return this.planRepository.runWithPlanLock(async () => {
      const { status } = await this.jobs.updateJob(jobId, (current) =>
        current.status === 'assessing' ? { earlyConfirmation } : {},
      );
      // The assessment can end between the author's two calls.
      if (status === 'planned') {
        const plan = await this.planRepository.getOpenPlan(jobId, caller);
        if (!plan.approval) await this.planRepository.savePlan(requireApproval(plan));
      }
      return status === 'assessing';
    });
  }
}

export function addEarlyConfirmation(plan: Plan, { earlyConfirmation }: Job): Plan {
  return earlyConfirmation ? { ...requireApproval(plan), ...earlyConfirmation } : plan;
}

function requireApproval(plan: Plan): Plan {
  const approval =
    plan.approval ??
    createApprovalRequest([
      { rule: 'job_review', message: 'Its author confirmed it, and may not have seen its totals.' },
    ]);
  return { ...plan, approval, expiresAt: computePlanExpiry(approval) };
}

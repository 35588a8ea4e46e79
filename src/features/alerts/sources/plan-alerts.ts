import { Injectable } from '@nestjs/common';
import { summarizeEffects } from '../../../plan/approval/review/effect-views.js';
import { computeVersion } from '../../../plan/approval/review/plan-reviewer.js';
import { isWaitingForApproval, type Plan } from '../../../plan/plan.js';
import { PlanRepository } from '../../../plan/storage/plan.repository.js';
import { Settings } from '../../../settings/settings.js';
import type { PlanData } from '../alert.js';
import { AlertOutbox } from '../outbox/alert-outbox.js';

/** A waiting plan has one alert for each of its versions, and a new one after each withdrawn approval. */
@Injectable()
export class PlanAlerts {
  constructor(
    private readonly planRepository: PlanRepository,
    private readonly outbox: AlertOutbox,
    private readonly settings: Settings,
  ) {}

  /** By the id of the current version's alert, oldest first. */
  async readWaitingPlans(): Promise<Map<string, Plan>> {
    const plans = (await this.planRepository.listOpenPlans()).filter(isWaitingForApproval).toReversed();
    // A revision renews `expiresAt`, so a plan that returns to an earlier version gets a new alert too.
    return new Map(
      plans.map((plan) => [
        this.outbox.computeAlertId(
          `${plan.id} ${computeVersion(plan)} ${plan.expiresAt} ${plan.withdrawalCount ?? 0}`,
        ),
        plan,
      ]),
    );
  }

  describePlan(plan: Plan): PlanData {
    const publicUrl = this.settings.values.HQ_MCP_PUBLIC_URL;
    return {
      plan_id: plan.id,
      version: computeVersion(plan),
      tool: plan.tool,
      by: plan.author.name,
      effects: plan.job?.effects ?? summarizeEffects(plan.effects),
      is_revised: plan.isRevised ?? false,
      expires_at: plan.expiresAt,
      url: publicUrl ? `${publicUrl}/console#${plan.id}` : null,
    };
  }
}

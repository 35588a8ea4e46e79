import { Injectable, Logger } from '@nestjs/common';
import { ApprovalService } from '../../../plan/approval/approval.service.js';
import { computeVersion } from '../../../plan/approval/review/plan-reviewer.js';
import type { Plan } from '../../../plan/plan.js';
import type { Caller } from '../../../toolkit/caller.js';
import { toToolError } from '../../../toolkit/tool-error.js';
import { AlertOutbox } from '../outbox/alert-outbox.js';
import { PlanAlerts } from '../sources/plan-alerts.js';
import { parseButtonData } from './plan-buttons.js';
import { PlanMessages } from './plan-messages.js';
import { TelegramApprovers } from './telegram-approvers.js';

/** Turns the press of a button into a decision on the version of the plan that its message shows. */
@Injectable()
export class ButtonHandler {
  private readonly logger = new Logger(ButtonHandler.name);

  constructor(
    private readonly approvers: TelegramApprovers,
    private readonly plans: PlanAlerts,
    private readonly messages: PlanMessages,
    private readonly approvals: ApprovalService,
    private readonly outbox: AlertOutbox,
  ) {}

  /** Returns the answer for the user. Never throws. */
  async handlePress(userId: number, buttonData: string | undefined): Promise<string> {
    const approver = this.approvers.findApprover(userId);
    if (!approver) {
      this.logger.warn({ msg: 'button refused', telegram_user_id: userId });
      return `Telegram user ${userId} is not tied to a caller with may_approve. Nothing was changed.`;
    }
    try {
      const button = parseButtonData(buttonData);
      const plan = button && (await this.plans.readWaitingPlans()).get(button.alertId);
      if (!plan) return 'This version of the plan is no longer waiting. Nothing was changed.';
      if (button.decision === 'approve') return await this.approvePlan(plan, approver, button.alertId);
      await this.approvals.rejectPlan(plan.id, approver);
      return 'Rejected.';
    } catch (error) {
      return toToolError(error).message;
    }
  }

  private async approvePlan(plan: Plan, approver: Caller, alertId: string): Promise<string> {
    // A Telegram client can send the data of a button that the message does not have.
    if (!(await this.messages.createMessage(plan)).decisions.includes('approve'))
      return 'This change cannot be shown whole here, so it cannot be approved here.';
    const outcome = await this.approvals.approvePlan(plan.id, approver, computeVersion(plan));
    if (!outcome) return 'Approved. Its author can now confirm it.';
    await this.outbox.enqueueAlert(this.outbox.computeAlertId(`confirmed ${alertId}`), {
      type: 'plan.confirmed',
      data: { plan_id: plan.id, status: outcome.status },
    });
    return `Approved, and confirmed as its author asked, with status=${outcome.status}.`;
  }
}

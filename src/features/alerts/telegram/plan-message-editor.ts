import { Injectable } from '@nestjs/common';
import { OperatorChannels } from '../../../channels/operator-channels.js';
import type { Plan } from '../../../plan/plan.js';
import { AttemptRepository } from '../../../plan/storage/attempt.repository.js';
import { PlanRepository } from '../../../plan/storage/plan.repository.js';
import { RejectionRepository } from '../../../plan/storage/rejection.repository.js';
import { createExcerpt } from '../../../redaction/visible-text.js';
import { Settings } from '../../../settings/settings.js';
import { hasFailureReason } from '../../../upstream/upstream-error.js';
import type { PlanData } from '../alert.js';
import { AlertOutbox, type QueuedAlert, toChatDestination } from '../outbox/alert-outbox.js';
import { PlanAlerts } from '../sources/plan-alerts.js';
import { createKeyboard } from './plan-buttons.js';
import { computeAnnotationHash, type DisplayedMessage, PlanMessages } from './plan-messages.js';

interface OutdatedMessage {
  queued: QueuedAlert;
  displayed: DisplayedMessage;
  /** Undefined once the displayed version has stopped waiting. */
  plan: Plan | undefined;
}

const MAX_STATUS_LENGTH = 250;

/** Keeps each plan's message true: adds the author's reason, and replaces the buttons with the decision, wherever it was made. */
@Injectable()
export class PlanMessageEditor {
  constructor(
    private readonly settings: Settings,
    private readonly channels: OperatorChannels,
    private readonly outbox: AlertOutbox,
    private readonly plans: PlanAlerts,
    private readonly messages: PlanMessages,
    private readonly planRepository: PlanRepository,
    private readonly attempts: AttemptRepository,
    private readonly rejections: RejectionRepository,
  ) {}

  async editOutdatedMessages(chatId: number): Promise<void> {
    const destination = toChatDestination(chatId);
    if ((await this.listOutdatedMessages(destination)).length === 0) return;
    await this.outbox.tryRunWithLock(`${destination} edits`, async () => {
      const [outdated] = await this.listOutdatedMessages(destination);
      // One for each poll, which is within Telegram's limit for a chat.
      if (outdated) await this.editMessage(chatId, outdated);
    });
  }

  private async listOutdatedMessages(destination: string): Promise<OutdatedMessage[]> {
    const alerts = await this.outbox.listAlerts(destination, ['displayed']);
    if (alerts.length === 0) return [];
    const plans = await this.plans.readWaitingPlans();
    return alerts
      .map((queued) => ({
        queued,
        displayed: JSON.parse(queued.message ?? '') as DisplayedMessage,
        plan: plans.get(queued.id),
      }))
      .filter(({ displayed, plan }) => !plan || computeAnnotationHash(plan) !== displayed.annotationHash);
  }

  private async editMessage(chatId: number, { queued, displayed, plan }: OutdatedMessage): Promise<void> {
    const message = plan
      ? { ...displayed, ...(await this.messages.createMessage(plan)) }
      : await this.closeMessage(displayed, queued.alert.data as PlanData);
    const other = {
      reply_markup: createKeyboard(queued.id, message.decisions),
      link_preview_options: { is_disabled: true },
    };
    await this.channels.telegram
      ?.callApi((api) => api.editMessageText(chatId, message.messageId, message.text.toWellFormed(), other), {
        timeoutMs: this.settings.values.HQ_MCP_UPSTREAM_TIMEOUT_MS,
      })
      .catch((error: unknown) => {
        // The message was deleted, or has this text already.
        if (!hasFailureReason(error, 'rejected')) throw error;
      });
    await this.outbox.updateAlerts(
      [queued],
      plan ? { message: JSON.stringify(message) } : { state: 'done', message: null },
    );
  }

  private async closeMessage(displayed: DisplayedMessage, { plan_id }: PlanData): Promise<DisplayedMessage> {
    const status = createExcerpt(await this.describeDecision(plan_id), MAX_STATUS_LENGTH);
    return { ...displayed, text: displayed.text.replace(/^.*/, () => status), decisions: [] };
  }

  private async describeDecision(planId: string): Promise<string> {
    // In this order: an attempt that ends between the two reads deletes its plan only after recording itself.
    const plan = await this.planRepository.findPlan(planId);
    const approver = plan?.approval?.by ?? (await this.attempts.findAttempt(planId))?.approvedBy;
    if (approver) return `Approved by ${approver}.`;
    const rejected = await this.rejections.findByPlanId(planId);
    if (rejected) return `Rejected by ${rejected.rejection.by}.`;
    return plan && Date.parse(plan.expiresAt) > Date.now()
      ? 'Outdated: the plan was revised, and has a new message.'
      : 'This plan has expired or was cancelled.';
  }
}

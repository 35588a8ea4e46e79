import { Logger } from '@nestjs/common';
import { OperatorChannels } from '../../channels/operator-channels.js';
import {
  BackgroundTask,
  type BackgroundTaskHandler,
} from '../../jobs/schedules/background-task.decorator.js';
import { waitUnlessAborted } from '../../jobs/schedules/wait-unless-aborted.js';
import { Settings } from '../../settings/settings.js';
import { AlertDelivery } from './outbox/alert-delivery.js';
import { AlertOutbox } from './outbox/alert-outbox.js';
import type { AlertSender } from './outbox/alert-sender.js';
import { WebhookSender } from './outbox/webhook-sender.js';
import { AlertCollector } from './sources/alert-collector.js';
import { ChatSender } from './telegram/chat-sender.js';
import { PlanMessageEditor } from './telegram/plan-message-editor.js';
import { PlanMessages } from './telegram/plan-messages.js';

const MAX_POLL_INTERVAL_MS = 1000;
const FAILURE_DELAY_MS = 10_000;
/** A queue that keeps growing is sent after this many polls. */
const MAX_BURST_POLLS = 10;

/** Runs one loop that fills the outbox, and one for each destination, so that a failing one delays no other. */
@BackgroundTask({ name: 'alerts', runsUnderStdio: true })
export class AlertDispatcher implements BackgroundTaskHandler {
  private readonly logger = new Logger(AlertDispatcher.name);
  private readonly senders: AlertSender[];

  constructor(
    private readonly settings: Settings,
    private readonly outbox: AlertOutbox,
    private readonly collector: AlertCollector,
    private readonly delivery: AlertDelivery,
    private readonly editor: PlanMessageEditor,
    private readonly channels: OperatorChannels,
    planMessages: PlanMessages,
  ) {
    const { telegram, chatIds, webhook } = channels;
    this.senders = [
      ...(telegram ? chatIds.map((chatId) => new ChatSender(telegram, chatId, planMessages)) : []),
      ...(webhook ? [new WebhookSender(webhook)] : []),
    ];
  }

  async runInBackground(signal: AbortSignal): Promise<void> {
    const { telegram, chatIds } = this.channels;
    if (telegram && chatIds.length === 0)
      this.logger.warn(
        'No alert goes to Telegram: HQ_MCP_OPERATOR_TELEGRAM_IDS is not set. Run `hq-mcp setup`.',
      );
    if (this.senders.length === 0) return;
    await Promise.all([
      this.pollUntilAborted(signal, () => this.collector.collectAlerts()),
      ...this.senders.map((sender) => this.deliverBursts(sender, signal)),
      ...chatIds.map((chatId) =>
        this.pollUntilAborted(signal, () => this.editor.editOutdatedMessages(chatId)),
      ),
    ]);
  }

  /** One round, for a process that is about to exit. What fails stays in the outbox. */
  async flushAlerts(): Promise<void> {
    if (this.senders.length === 0) return;
    await this.collector.collectAlerts().catch((error: unknown) => this.logFailure(error));
    await Promise.all(
      this.senders.map((sender) =>
        this.delivery.deliverAlerts(sender).catch((error: unknown) => this.logFailure(error)),
      ),
    );
  }

  /** Sends once the queue has stopped growing, so that the incidents of one cycle make one message. */
  private deliverBursts(sender: AlertSender, signal: AbortSignal): Promise<void> {
    let [previousCount, pollCount] = [0, 0];
    return this.pollUntilAborted(signal, async () => {
      const dueCount = (await this.outbox.listDueAlerts(sender.destination)).length;
      const isGrowing = dueCount > previousCount && ++pollCount < MAX_BURST_POLLS;
      previousCount = isGrowing ? dueCount : 0;
      if (isGrowing) return;
      pollCount = 0;
      if (dueCount > 0) await this.delivery.deliverAlerts(sender, signal);
    });
  }

  private async pollUntilAborted(signal: AbortSignal, work: () => Promise<void>): Promise<void> {
    const intervalMs = Math.min(this.settings.values.HQ_MCP_MONITOR_INTERVAL_MS, MAX_POLL_INTERVAL_MS);
    while (!signal.aborted) {
      let delayMs = intervalMs;
      try {
        await work();
      } catch (error) {
        this.logFailure(error);
        delayMs = FAILURE_DELAY_MS;
      }
      await waitUnlessAborted(delayMs, signal);
    }
  }

  private logFailure(error: unknown): void {
    this.logger.error({ msg: 'alerts interrupted', error: String(error) });
  }
}

import type { InlineKeyboardMarkup } from 'grammy/types';
import type { RequestOptions } from '../../../channels/delivery.js';
import type { TelegramClient } from '../../../channels/telegram.client.js';
import { toChatDestination } from '../outbox/alert-outbox.js';
import type { AlertBatch, AlertSender } from '../outbox/alert-sender.js';
import { formatAlerts } from './alert-text.js';
import { createKeyboard } from './plan-buttons.js';
import type { DisplayedMessage, PlanMessages } from './plan-messages.js';

/** Groups alerts into one message. A plan has a message of its own, for its buttons. */
export class ChatSender implements AlertSender {
  readonly destination: string;

  constructor(
    private readonly client: TelegramClient,
    private readonly chatId: number,
    private readonly planMessages: PlanMessages,
  ) {
    this.destination = toChatDestination(chatId);
  }

  /** Plans go last, so that many of them cannot delay an incident. */
  selectBatch(due: AlertBatch): AlertBatch {
    const [first, ...others] = due.filter(({ alert }) => alert.type !== 'plan.waiting');
    return first ? [first, ...others] : [due[0]];
  }

  async sendBatch(batch: AlertBatch, options: RequestOptions): Promise<string | undefined> {
    const [{ id, alert }] = batch;
    if (alert.type !== 'plan.waiting') {
      await this.sendText(formatAlerts(batch.map((queued) => queued.alert)), undefined, options);
      return undefined;
    }
    const message = await this.planMessages.findMessage(id);
    if (!message) return undefined;
    const messageId = await this.sendText(message.text, createKeyboard(id, message.decisions), options);
    return JSON.stringify({ ...message, messageId } satisfies DisplayedMessage);
  }

  private async sendText(
    text: string,
    keyboard: InlineKeyboardMarkup | undefined,
    options: RequestOptions,
  ): Promise<number> {
    const { outcome, detail, messageId } = await this.client.sendMessage(this.chatId, text.toWellFormed(), {
      ...options,
      reply_markup: keyboard,
    });
    if (messageId === undefined) throw new Error(`Telegram sendMessage: outcome=${outcome}, ${detail}`);
    return messageId;
  }
}

import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { Settings } from '../settings/settings.js';
import { TelegramClient } from './telegram.client.js';
import { WebhookClient } from './webhook.client.js';

/** The channels to operators. One that is not configured is undefined. */
@Injectable()
export class OperatorChannels implements OnApplicationShutdown {
  readonly telegram: TelegramClient | undefined;
  /** The chats that get alerts. */
  readonly chatIds: number[];
  readonly webhook: WebhookClient | undefined;

  constructor({ values }: Settings) {
    const { HQ_MCP_OPERATOR_BOT_TOKEN: token, HQ_MCP_OPERATOR_CHAT_ID: groupId } = values;
    const { HQ_MCP_ALERT_WEBHOOK_URL: url, HQ_MCP_ALERT_WEBHOOK_SECRET: secret } = values;
    const chatIds = groupId ? [groupId] : values.HQ_MCP_OPERATOR_TELEGRAM_IDS.map(({ userId }) => userId);
    this.telegram = token ? new TelegramClient(token, values.HQ_MCP_TELEGRAM_API_BASE) : undefined;
    this.chatIds = token ? chatIds : [];
    this.webhook = url && secret ? new WebhookClient(url, secret) : undefined;
  }

  async onApplicationShutdown(): Promise<void> {
    await Promise.all([this.telegram?.closeConnections(), this.webhook?.closeConnections()]);
  }
}

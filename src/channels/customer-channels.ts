import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { Settings } from '../settings/settings.js';
import { SmtpClient } from './smtp.client.js';
import { TelegramClient } from './telegram.client.js';

/** The channels to customers. One that is not configured is undefined. */
@Injectable()
export class CustomerChannels implements OnApplicationShutdown {
  readonly telegram: TelegramClient | undefined;
  readonly email: SmtpClient | undefined;

  constructor({ values }: Settings) {
    const { HQ_MCP_CUSTOMER_BOT_TOKEN: token, HQ_MCP_SMTP_URL: server, HQ_MCP_SMTP_FROM: sender } = values;
    this.telegram = token ? new TelegramClient(token, values.HQ_MCP_TELEGRAM_API_BASE) : undefined;
    this.email = server && sender && new SmtpClient(server, sender);
  }

  async onApplicationShutdown(): Promise<void> {
    await this.telegram?.closeConnections();
  }
}

import type { INestApplicationContext } from '@nestjs/common';
import { CustomerChannels } from '../../channels/customer-channels.js';
import type { RequestOptions } from '../../channels/delivery.js';
import type { SmtpClient } from '../../channels/smtp.client.js';
import type { TelegramClient } from '../../channels/telegram.client.js';
import { Settings } from '../../settings/settings.js';
import type { Check } from './check.js';
import { describeServiceFailure, type SystemDescription } from './connection-failure.js';

const CUSTOMER_BOT: SystemDescription = {
  name: 'Telegram',
  urlVariable: 'HQ_MCP_TELEGRAM_API_BASE',
  credentialsRemedy: "Set HQ_MCP_CUSTOMER_BOT_TOKEN to the token that SHM's bot uses.",
};

const MAIL_SERVER: SystemDescription = {
  name: 'SMTP',
  urlVariable: 'HQ_MCP_SMTP_URL',
  credentialsRemedy: 'Check the login and password in HQ_MCP_SMTP_URL; both are percent-encoded.',
};

/** Signs in to each configured channel, and sends nothing. */
export function checkChannels(app: INestApplicationContext): Promise<Check[]> {
  const { telegram, email } = app.get(CustomerChannels);
  const options = { timeoutMs: app.get(Settings).values.HQ_MCP_UPSTREAM_TIMEOUT_MS };
  return Promise.all([
    ...(telegram ? [checkBot(telegram, CUSTOMER_BOT, options)] : []),
    ...(email ? [checkMailServer(email, options)] : []),
  ]);
}

export async function checkBot(
  client: TelegramClient,
  description: SystemDescription,
  options: RequestOptions,
): Promise<Check> {
  try {
    const { username } = await client.callApi((api) => api.getMe(), options);
    return {
      name: description.name,
      status: 'ok',
      summary: `the token is @${username}'s.`,
      facts: { bot: username ?? null },
    };
  } catch (error) {
    return describeServiceFailure(description, error);
  }
}

async function checkMailServer(client: SmtpClient, options: RequestOptions): Promise<Check> {
  try {
    await client.verifyConnection(options);
    const summary = 'connected, and signed in if the URL has a login. No mail was sent.';
    return { name: MAIL_SERVER.name, status: 'ok', summary };
  } catch (error) {
    return describeServiceFailure(MAIL_SERVER, error);
  }
}

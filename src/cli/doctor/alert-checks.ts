import type { INestApplicationContext } from '@nestjs/common';
import type { RequestOptions } from '../../channels/delivery.js';
import { OperatorChannels } from '../../channels/operator-channels.js';
import type { TelegramClient } from '../../channels/telegram.client.js';
import type { WebhookClient } from '../../channels/webhook.client.js';
import { AlertOutbox } from '../../features/alerts/outbox/alert-outbox.js';
import { Settings } from '../../settings/settings.js';
import { StoreError } from '../../store/store-errors.js';
import { hasFailureReason } from '../../upstream/upstream-error.js';
import { checkBot } from './channel-checks.js';
import type { Check } from './check.js';
import { describeServiceFailure, type SystemDescription } from './connection-failure.js';

const OPERATOR_BOT: SystemDescription = {
  name: 'Operator bot',
  urlVariable: 'HQ_MCP_TELEGRAM_API_BASE',
  credentialsRemedy: 'Set HQ_MCP_OPERATOR_BOT_TOKEN to the token from @BotFather.',
};

const ALERT_WEBHOOK: SystemDescription = {
  name: 'Alert webhook',
  urlVariable: 'HQ_MCP_ALERT_WEBHOOK_URL',
  credentialsRemedy: 'Check HQ_MCP_ALERT_WEBHOOK_SECRET.',
};

/** Checks each configured alert channel. It sends no alert, and takes no update from the bot. */
export async function checkAlerts(app: INestApplicationContext): Promise<Check[]> {
  const settings = app.get(Settings);
  const { telegram, chatIds, webhook } = app.get(OperatorChannels);
  const options = { timeoutMs: settings.values.HQ_MCP_UPSTREAM_TIMEOUT_MS };
  const checks = await Promise.all([
    telegram ? checkOperatorBot(telegram, chatIds, options) : [],
    webhook ? checkWebhook(webhook, options) : [],
    checkOutbox(app.get(AlertOutbox)),
  ]);
  return [...checks.flat(), ...(telegram ? checkPairing(settings) : [])];
}

export async function checkOperatorBot(
  client: TelegramClient,
  chatIds: number[],
  options: RequestOptions,
): Promise<Check> {
  const check = await checkBot(client, OPERATOR_BOT, options);
  if (check.status !== 'ok') return check;
  const problem = { ...check, status: 'problem' } as const;
  try {
    if ((await client.callApi((api) => api.getWebhookInfo(), options)).url) {
      const summary =
        'the bot has a webhook, so it belongs to another program, such as SHM, and cannot be polled.';
      return {
        ...problem,
        summary,
        remedy: 'Create a bot with @BotFather, and set HQ_MCP_OPERATOR_BOT_TOKEN.',
      };
    }
    for (const chatId of chatIds) {
      if (await canReachChat(client, chatId, options)) continue;
      const remedy = 'Start the bot from that account, or add it to that group.';
      return { ...problem, summary: `the bot cannot reach chat_id=${chatId}.`, remedy };
    }
    return check;
  } catch (error) {
    return describeServiceFailure(OPERATOR_BOT, error);
  }
}

async function canReachChat(
  client: TelegramClient,
  chatId: number,
  options: RequestOptions,
): Promise<boolean> {
  try {
    await client.callApi((api) => api.getChat(chatId), options);
    return true;
  } catch (error) {
    if (hasFailureReason(error, 'rejected')) return false;
    throw error;
  }
}

function checkPairing({ values }: Settings): Check[] {
  const { HQ_MCP_OPERATOR_TELEGRAM_IDS: operators, HQ_MCP_CALLERS_FILE: callersFile } = values;
  const warning = {
    name: 'Pairing',
    status: 'warning',
    remedy: 'Run `hq-mcp setup` to pair your account.',
  } as const;
  if (operators.length === 0 && !values.HQ_MCP_OPERATOR_CHAT_ID)
    return [
      { ...warning, summary: 'HQ_MCP_OPERATOR_TELEGRAM_IDS is not set, so no alert goes to Telegram.' },
    ];
  if (
    values.HQ_MCP_MODE === 'ro' ||
    operators.some(({ callerName }) => Boolean(callerName) === Boolean(callersFile))
  )
    return [];
  const entry = callersFile
    ? 'caller-name:id, since there is a callers file'
    : 'a bare id, since there is no callers file';
  return [
    { ...warning, summary: `nobody can approve in Telegram: HQ_MCP_OPERATOR_TELEGRAM_IDS needs ${entry}.` },
  ];
}

async function checkWebhook(client: WebhookClient, options: RequestOptions): Promise<Check> {
  try {
    await client.verifyConnection(options);
    const summary = 'its host responds. No event was sent, so its path and secret were not tested.';
    return { name: ALERT_WEBHOOK.name, status: 'ok', summary };
  } catch (error) {
    return describeServiceFailure(ALERT_WEBHOOK, error);
  }
}

async function checkOutbox(outbox: AlertOutbox): Promise<Check[]> {
  const checks: Check[] = [];
  try {
    for (const destination of outbox.destinations) {
      const alerts = await outbox.listAlerts(destination, ['pending', 'rejected']);
      const lastError = alerts.findLast(({ last_error }) => last_error)?.last_error;
      if (!lastError) continue;
      checks.push({
        name: 'Alerts',
        status: 'problem',
        summary: `${alerts.length} undelivered to ${destination}: ${lastError}.`,
        remedy: 'Correct that channel. A running server then delivers them within five minutes.',
      });
    }
  } catch (error) {
    // The check of the state reports it.
    if (!(error instanceof StoreError)) throw error;
  }
  return checks;
}

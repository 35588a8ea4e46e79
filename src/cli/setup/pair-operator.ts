import { randomBytes } from 'node:crypto';
import { log, select } from '@clack/prompts';
import type { INestApplicationContext } from '@nestjs/common';
import { uniqBy } from 'es-toolkit';
import type { User } from 'grammy/types';
import { OperatorChannels } from '../../channels/operator-channels.js';
import type { TelegramClient } from '../../channels/telegram.client.js';
import { CallerDirectory } from '../../http/auth/caller-directory.js';
import { createExcerpt } from '../../redaction/visible-text.js';
import { formatTelegramOperators } from '../../settings/alert-values.js';
import { SettingsError } from '../../settings/settings-error.js';
import { Settings } from '../../settings/settings.js';
import type { Backend } from '../../settings/variables.js';
import { UpstreamError } from '../../upstream/upstream-error.js';
import { createApplicationContext } from '../application-context.js';
import { CallersModule } from '../callers.module.js';
import { checkOperatorBot } from '../doctor/alert-checks.js';
import { logCheck } from '../doctor/check.js';
import { askToConfirm, awaitAnswer } from '../interactive.js';
import type { SettingsDraft } from './settings-draft.js';
import { promptForVariable } from './variable-prompts.js';

const PAIRING_TIMEOUT_MINUTES = 5;
const CODE_BYTES = 12;

/** Prompts for the operator bot, and pairs the Telegram user who sends it a one-time code. */
export async function pairOperator(draft: SettingsDraft, backends: Backend[]): Promise<void> {
  if (!(await askToConfirm('Pair a Telegram account, for alerts and approvals?', false))) return;
  const previousChanges = { ...draft.changes };
  do {
    // Saved with the token, so that the server sends the token to the address at which it was tested.
    draft.setValue('HQ_MCP_TELEGRAM_API_BASE', draft.env.HQ_MCP_TELEGRAM_API_BASE);
    await promptForVariable(
      draft,
      'HQ_MCP_OPERATOR_BOT_TOKEN',
      "The token of a new bot from @BotFather, not the customers'",
    );
    if (await tryPairing(draft, backends)) return;
  } while (await askToConfirm('Nobody was paired. Try again?', true));
  draft.restoreChanges(previousChanges);
}

async function tryPairing(draft: SettingsDraft, backends: Backend[]): Promise<boolean> {
  let app: INestApplicationContext | undefined;
  try {
    // In `ro` no caller has may_approve.
    app = await createApplicationContext(draft.buildSettings(backends, { HQ_MCP_MODE: 'rw' }), CallersModule);
    const user = await findPairedUser(app);
    if (!user) return false;
    const operator = { userId: user.id, callerName: await chooseCaller(app) };
    const operators = uniqBy(
      [operator, ...app.get(Settings).values.HQ_MCP_OPERATOR_TELEGRAM_IDS],
      ({ userId }) => userId,
    );
    draft.setValue('HQ_MCP_OPERATOR_TELEGRAM_IDS', formatTelegramOperators(operators));
    log.success('Paired. Incidents are found by `hq-mcp worker` or `hq-mcp http`, so keep one running.');
    return true;
  } catch (error) {
    if (!(error instanceof SettingsError || error instanceof UpstreamError)) throw error;
    log.error(error.message);
    return false;
  } finally {
    await app?.close();
  }
}

async function findPairedUser(app: INestApplicationContext): Promise<User | undefined> {
  const client = app.get(OperatorChannels).telegram;
  if (!client) return undefined;
  const check = await checkOperatorBot(client, [], {
    timeoutMs: app.get(Settings).values.HQ_MCP_UPSTREAM_TIMEOUT_MS,
  });
  logCheck(check);
  if (check.status !== 'ok') return undefined;
  const code = randomBytes(CODE_BYTES).toString('hex');
  log.step(
    `Open https://t.me/${String(check.facts?.bot)}?start=${code} and press Start, or send the bot that code.\n` +
      `Waiting up to ${PAIRING_TIMEOUT_MINUTES} minutes. Stop any server that uses this bot, or it takes the code.`,
  );
  const user = await waitForCode(client, code);
  const name = JSON.stringify(createExcerpt(user.username ? `@${user.username}` : user.first_name));
  return (await askToConfirm(`Is ${name}, id ${user.id}, your account?`, true)) ? user : undefined;
}

/** Anyone can write to a bot, so only a private message with `code` counts. */
async function waitForCode(client: TelegramClient, code: string): Promise<User> {
  const signal = AbortSignal.timeout(PAIRING_TIMEOUT_MINUTES * 60_000);
  for (let offset: number | undefined; ;) {
    for (const { update_id, message } of await client.waitForUpdates(offset, signal)) {
      offset = update_id + 1;
      if (message?.chat.type === 'private' && message.text?.toLowerCase().includes(code)) return message.from;
    }
  }
}

async function chooseCaller(app: INestApplicationContext): Promise<string | undefined> {
  if (!app.get(Settings).values.HQ_MCP_CALLERS_FILE) return undefined;
  const options = [
    ...app
      .get(CallerDirectory)
      .listApproverNames()
      .map((name) => ({ value: name, label: name })),
    { value: '', label: 'None: alerts only' },
  ];
  return (
    (await awaitAnswer<string>(select({ message: 'Which caller with may_approve are you?', options }))) ||
    undefined
  );
}

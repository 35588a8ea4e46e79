import type { Backend } from '../../settings/variables.js';
import { checkChannels } from '../doctor/channel-checks.js';
import { askToConfirm } from '../interactive.js';
import { runAndLogChecks } from './connect-systems.js';
import type { SettingsDraft } from './settings-draft.js';
import { promptForVariable } from './variable-prompts.js';

const OPTIONAL = { optional: true };

/** Prompts for the channels of `client_message`, and tests those that are set. */
export async function connectChannels(draft: SettingsDraft, backends: Backend[]): Promise<void> {
  if (!(await askToConfirm('Send messages to customers, by Telegram or email?', false))) return;
  for (;;) {
    // Saved with the token, so that the server sends the token to the address at which it was tested.
    draft.setValue('HQ_MCP_TELEGRAM_API_BASE', draft.env.HQ_MCP_TELEGRAM_API_BASE);
    await promptForVariable(
      draft,
      'HQ_MCP_CUSTOMER_BOT_TOKEN',
      "The token of the customers' Telegram bot",
      OPTIONAL,
    );
    await promptForVariable(
      draft,
      'HQ_MCP_SMTP_URL',
      'The mail server, as smtps://login:your-password@host',
      OPTIONAL,
    );
    if (draft.env.HQ_MCP_SMTP_URL || draft.env.HQ_MCP_SMTP_URL_FILE)
      await promptForVariable(draft, 'HQ_MCP_SMTP_FROM', "The sender's address");
    const checks = await runAndLogChecks(draft, backends, checkChannels);
    if (
      checks.every(({ status }) => status === 'ok') ||
      !(await askToConfirm('Correct these answers?', true))
    )
      break;
  }
  await promptForVariable(
    draft,
    'HQ_MCP_MESSAGE_DOMAINS',
    'Your domains and Telegram names, which messages may link to',
    OPTIONAL,
  );
}

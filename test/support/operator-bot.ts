import { randomUUID } from 'node:crypto';
import type { Sandbox } from '../../src/sandbox/sandbox.js';
import type { TelegramMessage } from '../../src/sandbox/telegram/simulated-bot.js';
import { waitUntil } from './wait-until.js';

export const OPERATOR_ID = 500_100;

/**
 * A new bot in the simulated Telegram, paired with `OPERATOR_ID`. With `env`, a process whose background tasks
 * run sends alerts to it, and in `rw` takes that user's decisions. With a callers file, pass the user's caller.
 */
export function createOperatorBot(sandbox: Sandbox, callerName?: string) {
  const bot = sandbox.telegram.createBot(`operator_${randomUUID().slice(0, 8)}_bot`);
  bot.chatStatuses.set(OPERATOR_ID, 'member');
  const listTexts = () => bot.messages.map(({ text }) => text);
  return {
    bot,
    env: {
      HQ_MCP_TELEGRAM_API_BASE: sandbox.env.HQ_MCP_TELEGRAM_API_BASE,
      HQ_MCP_OPERATOR_BOT_TOKEN: bot.token,
      HQ_MCP_OPERATOR_TELEGRAM_IDS: callerName ? `${callerName}:${OPERATOR_ID}` : String(OPERATOR_ID),
      // The outbox is polled at this interval too.
      HQ_MCP_MONITOR_INTERVAL_MS: '100',
    },
    listTexts,
    /** Returns a copy of the first message that contains all of `parts`, such as a plan's id. */
    waitForMessage: async (...parts: string[]): Promise<TelegramMessage> => {
      const message = await waitUntil(
        () => bot.messages.find(({ text }) => parts.every((part) => text.includes(part))),
        () => `a message with ${JSON.stringify(parts)} among ${JSON.stringify(listTexts())}`,
      );
      return structuredClone(message!);
    },
    /** Returns the bot's answer to the press. */
    pressButton: async (message: TelegramMessage, label: 'Approve' | 'Reject', userId = OPERATOR_ID) => {
      const queryId = bot.pressButton(userId, message, label);
      return (await waitUntil(() => bot.callbackAnswers.get(queryId)))!.text;
    },
  };
}

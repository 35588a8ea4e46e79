import { once } from 'node:events';
import { isDeepStrictEqual } from 'node:util';
import type { SimulatedBot, TelegramMessage, TelegramUpdate } from './simulated-bot.js';
import { createBadRequest, createRateLimitError, TelegramError } from './telegram-error.js';

export interface MethodParams extends Pick<TelegramMessage, 'reply_markup' | 'link_preview_options'> {
  chat_id?: number | string;
  message_id?: number | string;
  text?: string;
  parse_mode?: string;
  callback_query_id?: string;
  show_alert?: boolean;
  offset?: number | string;
  limit?: number | string;
  timeout?: number | string;
}

const MAX_TEXT_LENGTH = 4096;
const MAX_CALLBACK_DATA_BYTES = 64;
const MAX_CALLBACK_ANSWER_LENGTH = 200;
const MAX_MESSAGES_PER_SECOND = 30;

/** By lower-case name, since the Bot API ignores a method's letter case. */
export const BOT_METHODS = new Map<string, (bot: SimulatedBot, params: MethodParams) => unknown>([
  ['getme', (bot) => ({ ...bot.user, can_join_groups: true, can_read_all_group_messages: false })],
  ['getchat', (bot, params) => bot.createMessage(bot.user, requireChat(bot, params), '').chat],
  ['sendmessage', sendMessage],
  ['editmessagetext', editMessageText],
  ['answercallbackquery', answerCallbackQuery],
  ['getupdates', getUpdates],
  [
    'getwebhookinfo',
    (bot) => ({
      url: bot.hasWebhook ? 'https://billing.example.com/shm/v1/telegram/bot' : '',
      has_custom_certificate: false,
      pending_update_count: bot.pendingUpdates.length,
    }),
  ],
]);

function sendMessage(bot: SimulatedBot, params: MethodParams): TelegramMessage {
  const waitMs = bot.rateLimitedUntil - bot.clock.now();
  if (waitMs > 0) throw createRateLimitError(Math.ceil(waitMs / 1000));
  const message = bot.createMessage(bot.user, requireChat(bot, params), '');
  if (bot.messages.at(-MAX_MESSAGES_PER_SECOND)?.date === message.date) throw createRateLimitError(1);
  bot.messages.push(Object.assign(message, parseContent(params)));
  return message;
}

function editMessageText(bot: SimulatedBot, params: MethodParams): TelegramMessage {
  const message = bot
    .listMessagesTo(requireChat(bot, params))
    .find(({ message_id }) => message_id === Number(params.message_id));
  if (!message) throw createBadRequest('message to edit not found');
  const content = parseContent(params);
  if (content.text === message.text && isDeepStrictEqual(content.reply_markup, message.reply_markup))
    throw createBadRequest(
      'message is not modified: specified new message content and reply markup are exactly the same as a current content and reply markup of the message',
    );
  return Object.assign(message, content, { edit_date: Math.floor(bot.clock.now() / 1000) });
}

function answerCallbackQuery(
  bot: SimulatedBot,
  { callback_query_id = '', text, show_alert }: MethodParams,
): true {
  if (bot.callbackAnswers.get(callback_query_id) !== null)
    throw createBadRequest('query is too old and response timeout expired or query ID is invalid');
  if ((text?.length ?? 0) > MAX_CALLBACK_ANSWER_LENGTH) throw createBadRequest('MESSAGE_TOO_LONG');
  bot.callbackAnswers.set(callback_query_id, { text, show_alert });
  return true;
}

/** An update is repeated until a higher `offset` confirms it. A second poll ends the first with 409. */
async function getUpdates(
  bot: SimulatedBot,
  { offset = 0, limit = 100, timeout = 0 }: MethodParams,
): Promise<TelegramUpdate[]> {
  if (bot.hasWebhook)
    throw new TelegramError(
      409,
      "Conflict: can't use getUpdates method while webhook is active; use deleteWebhook to delete the webhook first",
    );
  bot.events.emit('wake', 'conflict');
  bot.pendingUpdates =
    Number(offset) < 0
      ? bot.pendingUpdates.slice(Number(offset))
      : bot.pendingUpdates.filter(({ update_id }) => update_id >= Number(offset));
  if (bot.pendingUpdates.length === 0 && Number(timeout) > 0) {
    const timer = setTimeout(() => bot.events.emit('wake', 'timeout'), Number(timeout) * 1000).unref();
    const [reason] = await once(bot.events, 'wake');
    clearTimeout(timer);
    if (reason === 'conflict')
      throw new TelegramError(
        409,
        'Conflict: terminated by other getUpdates request; make sure that only one bot instance is running',
      );
  }
  return bot.pendingUpdates.slice(0, Number(limit));
}

function requireChat(bot: SimulatedBot, { chat_id }: MethodParams): number {
  if (!chat_id) throw createBadRequest('chat_id is empty');
  const status = bot.getChatStatus(Number(chat_id));
  if (status === 'not_found') throw createBadRequest('chat not found');
  if (status === 'blocked') throw new TelegramError(403, 'Forbidden: bot was blocked by the user');
  if (status === 'deactivated') throw new TelegramError(403, 'Forbidden: user is deactivated');
  return Number(chat_id);
}

function parseContent(
  params: MethodParams,
): Pick<TelegramMessage, 'text' | 'reply_markup' | 'link_preview_options'> {
  const { parse_mode, reply_markup, link_preview_options } = params;
  const text = String(params.text ?? '').trim();
  // Markup is not simulated, and accepting it unparsed would hide an escaping fault.
  if (parse_mode) throw createBadRequest('unsupported parse_mode');
  if (!text) throw createBadRequest('message text is empty');
  if (text.length > MAX_TEXT_LENGTH) throw createBadRequest('message is too long');
  for (const { callback_data, url } of reply_markup?.inline_keyboard?.flat() ?? []) {
    if (!callback_data && !url) throw createBadRequest('text buttons are unallowed in the inline keyboard');
    if (Buffer.byteLength(callback_data ?? '') > MAX_CALLBACK_DATA_BYTES)
      throw createBadRequest('BUTTON_DATA_INVALID');
  }
  return { text, reply_markup, link_preview_options };
}

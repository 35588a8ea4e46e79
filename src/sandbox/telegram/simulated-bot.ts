import { EventEmitter } from 'node:events';
import type { SandboxClock } from '../clock.js';

export interface InlineButton {
  text: string;
  callback_data?: string;
  url?: string;
}

export interface TelegramUser {
  id: number;
  is_bot: boolean;
  first_name: string;
  username?: string;
}

export interface TelegramMessage {
  message_id: number;
  from: TelegramUser;
  chat: { id: number; type: 'private' | 'supergroup' };
  date: number;
  edit_date?: number;
  text: string;
  link_preview_options?: { is_disabled?: boolean };
  reply_markup?: { inline_keyboard: InlineButton[][] };
}

export interface TelegramUpdate {
  update_id: number;
  message?: TelegramMessage;
  callback_query?: {
    id: string;
    from: TelegramUser;
    message: TelegramMessage;
    chat_instance: string;
    data: string;
  };
}

/** `drop_response` executes the request and closes the connection. The others execute nothing. */
export type TelegramFault = { method: string; chatId?: number } & (
  { type: 'drop_response' } | { type: 'bad_gateway' } | { type: 'rate_limit'; retryAfterSeconds: number }
);

interface BotOptions {
  id: number;
  username: string;
  token: string;
  clock: SandboxClock;
  isStartedChat: (chatId: number) => boolean;
}

/** One bot's state, and the actions of its users. */
export class SimulatedBot {
  readonly token: string;
  readonly user: TelegramUser;
  readonly clock: SandboxClock;
  /** What the bot has sent, as last edited. */
  readonly messages: TelegramMessage[] = [];
  /** The method of every request, in order. */
  readonly requestedMethods: string[] = [];
  /** Each applies to the next request of its method, and to its chat if it names one. */
  readonly faults: TelegramFault[] = [];
  readonly chatStatuses = new Map<number, 'member' | 'blocked' | 'deactivated' | 'not_found'>();
  /** By callback query id. Null until the bot answers. */
  readonly callbackAnswers = new Map<string, { text?: string; show_alert?: boolean } | null>();
  /** `wake` ends a waiting `getUpdates`. */
  readonly events = new EventEmitter<{ wake: [reason: 'update' | 'conflict' | 'timeout'] }>();
  pendingUpdates: TelegramUpdate[] = [];
  hasWebhook = false;
  /** In epoch ms. Until then `sendMessage` gets 429. */
  rateLimitedUntil = 0;
  private readonly isStartedChat: BotOptions['isStartedChat'];
  private lastId = 0;
  private lastUpdateId = 0;

  constructor({ id, username, token, clock, isStartedChat }: BotOptions) {
    this.token = token;
    this.user = { id, is_bot: true, first_name: username, username };
    this.clock = clock;
    this.isStartedChat = isStartedChat;
  }

  getChatStatus(chatId: number): 'member' | 'blocked' | 'deactivated' | 'not_found' {
    return this.chatStatuses.get(chatId) ?? (this.isStartedChat(chatId) ? 'member' : 'not_found');
  }

  listMessagesTo(chatId: number): TelegramMessage[] {
    return this.messages.filter(({ chat }) => chat.id === chatId);
  }

  /** A user writes to the bot, in their private chat or in the group `chatId`, which is negative. */
  sendUserMessage(userId: number, text: string, chatId: number = userId): void {
    this.chatStatuses.set(chatId, 'member');
    this.enqueueUpdate({ message: this.createMessage(createUser(userId), chatId, text) });
  }

  /** Returns the callback query's id. Pass a copy of `message` to press a button that an edit has removed. */
  pressButton(userId: number, message: TelegramMessage, label: string): string {
    const data = message.reply_markup?.inline_keyboard
      .flat()
      .find(({ text }) => text === label)?.callback_data;
    if (data === undefined)
      throw new Error(`message_id=${message.message_id} has no callback button with label="${label}"`);
    const id = String(++this.lastId);
    const chat_instance = String(message.chat.id);
    this.callbackAnswers.set(id, null);
    this.enqueueUpdate({
      callback_query: {
        id,
        from: createUser(userId),
        message: structuredClone(message),
        chat_instance,
        data,
      },
    });
    return id;
  }

  createMessage(from: TelegramUser, chatId: number, text: string): TelegramMessage {
    const chat = { id: chatId, type: chatId > 0 ? 'private' : 'supergroup' } as const;
    return { message_id: ++this.lastId, from, chat, date: Math.floor(this.clock.now() / 1000), text };
  }

  private enqueueUpdate(update: Omit<TelegramUpdate, 'update_id'>): void {
    this.pendingUpdates.push({ update_id: ++this.lastUpdateId, ...update });
    this.events.emit('wake', 'update');
  }
}

function createUser(id: number): TelegramUser {
  return { id, is_bot: false, first_name: `User ${id}` };
}

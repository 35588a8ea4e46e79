import { hash } from 'node:crypto';
import type { SandboxClock } from '../clock.js';
import { SimulatedBot } from './simulated-bot.js';

const FIRST_BOT_ID = 7_000_000_001;

export class TelegramState {
  readonly bots: SimulatedBot[] = [];
  /** Every SHM client with a Telegram chat has started it. */
  readonly customerBot: SimulatedBot;

  constructor(
    private readonly clock: SandboxClock,
    isCustomerChat: (chatId: number) => boolean,
  ) {
    this.customerBot = this.createBot('sandbox_vpn_bot', isCustomerChat);
    this.customerBot.hasWebhook = true;
  }

  /** A bot can write only to users who have written to it, and to the chats that `isStartedChat` accepts. */
  createBot(username: string, isStartedChat: (chatId: number) => boolean = () => false): SimulatedBot {
    const id = FIRST_BOT_ID + this.bots.length;
    const token = `${id}:${hash('sha256', username, 'base64url').slice(0, 35)}`;
    const bot = new SimulatedBot({ id, username, token, clock: this.clock, isStartedChat });
    this.bots.push(bot);
    return bot;
  }
}

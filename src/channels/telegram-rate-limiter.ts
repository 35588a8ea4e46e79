import { delay, noop } from 'es-toolkit';
import { LRUCache } from 'lru-cache';

/** Telegram allows a bot about 30 messages a second, and one a second to a chat, with short bursts. */
const BOT_INTERVAL_MS = 40;
const CHAT_INTERVAL_MS = 1000;
const CHAT_BURST_MS = 2000;
const MAX_TRACKED_CHATS = 10_000;

/** Spaces the messages of one bot in one process. Between processes, `retry_after` does that. */
export class TelegramRateLimiter {
  private nextBotSlot = 0;
  private pausedUntil = 0;
  private readonly nextChatSlots = new LRUCache<number, number>({ max: MAX_TRACKED_CHATS });

  /** Applies a `retry_after` to every message of the bot. */
  pauseSending(durationMs: number): void {
    this.pausedUntil = Math.max(this.pausedUntil, Date.now() + durationMs);
  }

  /** Waits until a message to `chatId` may leave, and returns 0; or returns the wait in ms that would exceed `deadline`. */
  async waitForSlot(chatId: number, deadline: number, signal: AbortSignal): Promise<number> {
    while (!signal.aborted) {
      const nowMs = Date.now();
      const chatSlot = this.nextChatSlots.get(chatId) ?? 0;
      const waitMs = Math.max(this.pausedUntil, this.nextBotSlot, chatSlot - CHAT_BURST_MS) - nowMs;
      if (waitMs <= 0) {
        this.nextBotSlot = nowMs + BOT_INTERVAL_MS;
        this.nextChatSlots.set(chatId, Math.max(chatSlot, nowMs) + CHAT_INTERVAL_MS);
        break;
      }
      if (nowMs + waitMs > deadline) return waitMs;
      await delay(waitMs, { signal }).catch(noop);
    }
    return 0;
  }
}

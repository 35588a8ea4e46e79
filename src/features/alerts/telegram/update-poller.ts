import { noop } from 'es-toolkit';
import type { CallbackQuery } from 'grammy/types';
import { OperatorChannels } from '../../../channels/operator-channels.js';
import type { TelegramClient } from '../../../channels/telegram.client.js';
import { DAY_MS } from '../../../common/time.js';
import {
  BackgroundTask,
  type BackgroundTaskHandler,
} from '../../../jobs/schedules/background-task.decorator.js';
import { waitUnlessAborted } from '../../../jobs/schedules/wait-unless-aborted.js';
import { Settings } from '../../../settings/settings.js';
import { Store } from '../../../store/store.js';
import { ButtonHandler } from './button-handler.js';
import { TelegramApprovers } from './telegram-approvers.js';

const LOCK_RETRY_DELAY_MS = 1000;
const MAX_ANSWER_LENGTH = 200;

/** Receives the operator bot's button presses by long polling, which Telegram allows one process at a time. */
@BackgroundTask({ name: 'telegram-updates', runsUnderStdio: true })
export class UpdatePoller implements BackgroundTaskHandler {
  constructor(
    private readonly settings: Settings,
    private readonly store: Store,
    private readonly channels: OperatorChannels,
    private readonly approvers: TelegramApprovers,
    private readonly buttons: ButtonHandler,
  ) {}

  async runInBackground(signal: AbortSignal): Promise<void> {
    const { telegram, chatIds } = this.channels;
    if (!telegram || chatIds.length === 0 || !this.approvers.canApprove) return;
    while (!signal.aborted) {
      await this.store.tryRunWithLock(`telegram-updates:${telegram.botId}`, () =>
        this.pollUpdates(telegram, signal),
      );
      await waitUnlessAborted(LOCK_RETRY_DELAY_MS, signal);
    }
  }

  /** The offset is stored after the press is handled. If it is replayed, its plan is no longer waiting. */
  private async pollUpdates(client: TelegramClient, signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      const offset = await this.findOffset(client.botId);
      for (const { update_id, callback_query } of await client.waitForUpdates(offset, signal)) {
        if (signal.aborted) return;
        if (callback_query) await this.answerPress(client, callback_query);
        await this.saveOffset(client.botId, update_id + 1);
      }
    }
  }

  private async answerPress(client: TelegramClient, { id, from, data }: CallbackQuery): Promise<void> {
    const text = (await this.buttons.handlePress(from.id, data)).slice(0, MAX_ANSWER_LENGTH);
    const options = { timeoutMs: this.settings.values.HQ_MCP_UPSTREAM_TIMEOUT_MS };
    // Telegram refuses the answer to an old press. The edited message shows the decision anyway.
    await client
      .callApi((api) => api.answerCallbackQuery(id, { text, show_alert: true }), options)
      .catch(noop);
  }

  /** Telegram keeps an update for a day, and may restart its ids lower after a longer pause. The read checks the lock. */
  private async findOffset(botId: string): Promise<number | undefined> {
    const row = await this.store.runFencedTransaction((transaction) =>
      transaction
        .selectFrom('hq_bot_offsets')
        .select('next_offset')
        .where('bot_id', '=', botId)
        .where('saved_at', '>', Date.now() - DAY_MS)
        .executeTakeFirst(),
    );
    return row?.next_offset;
  }

  private async saveOffset(botId: string, offset: number): Promise<void> {
    const changes = { next_offset: offset, saved_at: Date.now() };
    await this.store.runFencedTransaction((transaction) =>
      transaction
        .insertInto('hq_bot_offsets')
        .values({ bot_id: botId, ...changes })
        .onConflict((conflict) => conflict.column('bot_id').doUpdateSet(changes))
        .execute(),
    );
  }
}

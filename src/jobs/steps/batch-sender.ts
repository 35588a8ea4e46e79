import { mapAsync } from 'es-toolkit';
import PQueue from 'p-queue';
import { readBack, type SentWrite, sendWrite, type WriteOutcome } from '../../plan/apply/read-back.js';
import type { AttemptRecord } from '../../plan/plan.js';
import { sumUsage } from '../planning/effect-totals.js';
import { waitUnlessAborted } from '../schedules/wait-unless-aborted.js';
import type { StepWrite } from './step-write.js';

export interface SendOptions {
  timeoutMs: number;
  concurrency: number;
  /** No write starts once it aborts. */
  signal: AbortSignal;
}

const MAX_CONSECUTIVE_FAILURES = 3;

/** Sends the claimed writes of one batch and reads them back. An undefined outcome is a write that was not sent. */
export class BatchSender {
  /** Of the last request that could not be sent. */
  unsentError: unknown;
  private readonly queue: PQueue;
  private consecutiveFailures = 0;
  private nextStartMs = 0;

  constructor(private readonly options: SendOptions) {
    this.queue = new PQueue({ concurrency: options.concurrency });
  }

  /** `attempts` are in the order of `write.parts`, and so are the outcomes. */
  async sendAndReadBack(write: StepWrite, attempts: AttemptRecord[]): Promise<(WriteOutcome | undefined)[]> {
    const [first] = attempts;
    if (!first) return [];
    if (attempts.length === 1) {
      const sent = await this.sendOnce(write, first);
      return [sent && (await readBack(write, first, sent))];
    }

    const whole = {
      ...first,
      change: write.draft.change,
      quotaUsage: sumUsage(attempts.map(({ quotaUsage }) => quotaUsage)),
    };
    const isSeparate = write.writer.job?.group?.writesSeparately;
    const sentWrites = isSeparate
      ? await this.sendSeparately(write, attempts)
      : Array<SentWrite | undefined>(attempts.length).fill(await this.sendOnce(write, whole));
    if (!isSeparate) for (const attempt of attempts) attempt.writeResponse = whole.writeResponse;
    const [firstSent] = sentWrites;
    if (firstSent && sentWrites.every(Boolean)) {
      const { outcome, error } = await readBack(write, whole, firstSent, isSeparate ? 0 : Infinity);
      if (outcome === 'verified' || (!isSeparate && outcome === 'not_applied'))
        return attempts.map(() => ({ outcome, error, observed: null, next: [] }));
    }
    // The members' outcomes differ, or may. A bulk write has been polled for already.
    return mapAsync(
      attempts,
      async (attempt, index) => {
        const sent = sentWrites[index];
        return sent && readBack(write, attempt, sent, isSeparate ? Infinity : 0);
      },
      { concurrency: 2 * this.options.concurrency },
    );
  }

  /** One client's writes are sent in turn, as they would be under that client's lock. */
  private async sendSeparately(
    write: StepWrite,
    attempts: AttemptRecord[],
  ): Promise<(SentWrite | undefined)[]> {
    const sentWrites: (SentWrite | undefined)[] = attempts.map(() => undefined);
    const byClient = Map.groupBy(
      attempts.entries(),
      ([index]) => write.parts[index]?.item.member.shm_user_id,
    );
    await mapAsync([...byClient.values()], async (entries) => {
      for (const [index, attempt] of entries) sentWrites[index] = await this.sendOnce(write, attempt);
    });
    return sentWrites;
  }

  private sendOnce(write: StepWrite, attempt: AttemptRecord): Promise<SentWrite | undefined> {
    return this.queue.add(async () => {
      await this.waitForRateLimit(write.writer.job?.maxWritesPerSecond);
      // A backend that has stopped responding would leave every further write unknown.
      if (this.options.signal.aborted || this.consecutiveFailures >= MAX_CONSECUTIVE_FAILURES)
        return undefined;
      const sent = await sendWrite(write, attempt, this.options.timeoutMs);
      this.consecutiveFailures =
        sent.isUnsent || sent.responseClass === 'lost' ? this.consecutiveFailures + 1 : 0;
      if (sent.isUnsent) this.unsentError = sent.failure;
      return sent.isUnsent ? undefined : sent;
    });
  }

  /** The first write waits too, which keeps the interval after the previous batch. */
  private async waitForRateLimit(maxWritesPerSecond: number | undefined): Promise<void> {
    if (maxWritesPerSecond === undefined) return;
    this.nextStartMs = Math.max(this.nextStartMs, performance.now()) + 1000 / maxWritesPerSecond;
    await waitUnlessAborted(this.nextStartMs - performance.now(), this.options.signal);
  }
}

export const CHANNELS = ['telegram', 'email'] as const;

export type Channel = (typeof CHANNELS)[number];

/**
 * - `sent`: the channel accepted the message.
 * - `blocked`: the recipient has blocked the bot.
 * - `unreachable`: the channel has no such recipient.
 * - `unknown`: the message left and no valid response came, so it must never be resent.
 */
export type DeliveryOutcome = 'sent' | 'blocked' | 'unreachable' | 'unknown';

/** A channel that fails and provably sent nothing throws an `UpstreamError` instead, and may be tried again. */
export interface Delivery {
  outcome: DeliveryOutcome;
  /** Why it was not `sent`, without credentials or the message's text. */
  detail?: string;
}

export interface RequestOptions {
  /** Covers waiting for the rate limit, and retries. */
  timeoutMs: number;
  signal?: AbortSignal;
}

export function createDeadlineSignal({ timeoutMs, signal }: RequestOptions): AbortSignal {
  const timeout = AbortSignal.timeout(Math.ceil(timeoutMs));
  return signal ? AbortSignal.any([timeout, signal]) : timeout;
}

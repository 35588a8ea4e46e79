import pRetry from 'p-retry';
import { hasFailureReason } from '../upstream/upstream-error.js';

const MAX_RETRIES = 2;
/** A message that leaves just before the deadline would time out, and turn a refusal into an unknown outcome. */
export const MIN_SEND_TIMEOUT_MS = 1000;

/** Repeats `send` after a transient failure in which the channel provably did nothing. `deadline` is in epoch ms. */
export function retryUnsent<T>(send: () => Promise<T>, deadline: number): Promise<T> {
  return pRetry(send, {
    retries: MAX_RETRIES,
    minTimeout: 50,
    factor: 4,
    shouldRetry: ({ error }) =>
      hasFailureReason(error, 'unreachable', 'rate_limited') &&
      error.disposition !== 'lost' &&
      Date.now() + (error.failure.retryAfterMs ?? 0) + MIN_SEND_TIMEOUT_MS < deadline,
  });
}

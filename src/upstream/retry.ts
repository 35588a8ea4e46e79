import { delay, noop, random } from 'es-toolkit';
import pRetry from 'p-retry';
import type { CallScope } from './call-scope.js';
import type { HttpResponse } from './http-transport.js';
import type { Operation } from './route.js';
import { type FailureReason, hasFailureReason, UpstreamError } from './upstream-error.js';

export interface BackOff {
  retries: number;
  /** A longer Retry-After fails the request at once. */
  maxDelayMs: number;
  /** The system's error codes that ask for a resend. */
  codes: readonly string[];
}

const FIRST_BACK_OFF_MS = 1000;
/** A write that is resent just before the deadline would time out, and turn a refusal into an unknown outcome. */
const MIN_RESEND_TIMEOUT_MS = 1000;
const READ_RETRIES = 2;

/** Whether resending cannot execute `operation` twice. */
export function isSafeToResend(operation: Operation, error: UpstreamError): boolean {
  return operation.effect === 'reads' || error.disposition === 'refused';
}

export function sendWithBackoff(
  operation: Operation,
  send: () => Promise<HttpResponse>,
  scope: CallScope,
  { retries, maxDelayMs, codes }: BackOff,
): Promise<HttpResponse> {
  return pRetry(send, {
    retries,
    minTimeout: 0,
    shouldRetry: async ({ error, attemptNumber }) => {
      if (!(error instanceof UpstreamError) || !isSafeToResend(operation, error)) return false;
      if (error.reason !== 'rate_limited' && !codes.includes(error.failure.code ?? '')) return false;
      const doubled = FIRST_BACK_OFF_MS * 2 ** (attemptNumber - 1) * random(1, 1.5);
      const waitMs = error.failure.retryAfterMs ?? Math.min(doubled, maxDelayMs);
      if (waitMs > Math.min(maxDelayMs, scope.remainingMs - MIN_RESEND_TIMEOUT_MS)) return false;
      // After a cancellation, the next attempt reports it without sending.
      await delay(waitMs, { signal: scope.signal }).catch(noop);
      return true;
    },
  });
}

export function readWithRetries(
  read: () => Promise<HttpResponse>,
  scope: CallScope,
  transientReasons: FailureReason[],
  maxDelayMs: number,
): Promise<HttpResponse> {
  return pRetry(read, {
    retries: READ_RETRIES,
    minTimeout: 50,
    factor: 4,
    randomize: true,
    maxRetryTime: scope.remainingMs,
    // A timeout is not retried, since repeating the query would add load to an overloaded backend.
    shouldRetry: async ({ error }) => {
      if (!hasFailureReason(error, ...transientReasons)) return false;
      const waitMs = error.failure.retryAfterMs ?? (error.reason === 'rate_limited' ? 1000 : 0);
      if (waitMs > Math.min(maxDelayMs, scope.remainingMs)) return false;
      await delay(waitMs);
      return true;
    },
  });
}

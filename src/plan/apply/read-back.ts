import { Logger } from '@nestjs/common';
import { attemptAsync, delay } from 'es-toolkit';
import { type NextCall, ToolError } from '../../toolkit/index.js';
import { CallScope } from '../../upstream/call-scope.js';
import type { WriteLogEntry } from '../../upstream/disposition.js';
import { UpstreamError } from '../../upstream/upstream-error.js';
import { type WriteResponseClass, classifyWriteResponse } from './classify-response.js';
import type { Draft, VerificationResult, VerificationOutcome } from '../draft.js';
import type { Writer } from '../writer.js';
import type { AttemptRecord } from '../plan.js';

export interface WriteOutcome {
  outcome: VerificationOutcome;
  observed: object | null;
  next: NextCall[];
  /** The error from sending or from reading back, independent of `outcome`. */
  error?: string;
}

export interface DraftedWrite {
  writer: Writer;
  draft: Draft<unknown, unknown>;
}

export interface SentWrite {
  /** What the writer threw, or null. */
  failure: unknown;
  responseClass: WriteResponseClass;
  /** No byte of any request reached the backend. */
  isUnsent: boolean;
}

/** The backend may still be processing a write whose response was lost. */
const LOST_WRITE_POLL_MS = 3000;
const VERIFICATION_TIMEOUT_MS = 15_000;

export const MAX_READ_BACK_MS = LOST_WRITE_POLL_MS + VERIFICATION_TIMEOUT_MS;

/**
 * Sends the write once and classifies the outcome by reading back, since both backends can return 200 for a no-op
 * and 500 for an applied write. Stores `writeResponse` on `attempt`, and never throws.
 */
export async function performAndReadBack(
  drafted: DraftedWrite,
  attempt: AttemptRecord,
  timeoutMs: number,
): Promise<WriteOutcome> {
  return readBack(drafted, attempt, await sendWrite(drafted, attempt, timeoutMs));
}

/** Stores `writeResponse` on `attempt`, and never throws. */
export async function sendWrite(
  { writer, draft }: DraftedWrite,
  attempt: AttemptRecord,
  timeoutMs: number,
): Promise<SentWrite> {
  // The caps count declared value only, so a draft that declares none cannot use a money route.
  const mayWrite = writer.writes.filter(
    ({ effect }) => effect !== 'moves-money' || draft.effects.valueMoved.length > 0,
  );
  const writeLog: WriteLogEntry[] = [];
  // Without the caller's signal: a disconnection must not abort a write halfway.
  const [failure, writeResponse] = await attemptAsync(() =>
    CallScope.runInScope({ timeoutMs, mayWrite, writeLog }, () =>
      writer.performWrite(attempt, draft.payload),
    ),
  );
  attempt.writeResponse = writeResponse ?? undefined;
  const responseClass = classifyWriteResponse(
    failure,
    writeLog,
    Boolean(attempt.quotaUsage.amount || attempt.quotaUsage.monthlyCost),
  );

  const isUnsent = writeLog.length > 0 && writeLog.every(({ disposition }) => disposition === 'not_sent');
  return { failure, responseClass, isUnsent: isUnsent && responseClass === 'refused' };
}

/** Polls until the whole effect shows or `maxPollMs` has passed, and never throws. */
export async function readBack(
  { writer, draft }: { writer: Writer; draft: Pick<Draft, 'queuedForMs'> },
  attempt: AttemptRecord,
  { failure, responseClass }: Omit<SentWrite, 'isUnsent'>,
  maxPollMs = Infinity,
): Promise<WriteOutcome> {
  const queuedForMs = draft.queuedForMs ?? 0;
  // After a refusal too, since an earlier request of the same write may be in the queue.
  const pollDeadline =
    Date.now() +
    Math.min(maxPollMs, Math.max(queuedForMs, responseClass === 'lost' ? LOST_WRITE_POLL_MS : 0));
  for (let delayMs = 50; ; delayMs = Math.min(delayMs * 2, 1000)) {
    const [readError, verification] = await attemptAsync(() =>
      CallScope.runInScope({ timeoutMs: VERIFICATION_TIMEOUT_MS }, () => writer.verifyWrite(attempt)),
    );
    if (verification?.effect === 'whole' || Date.now() + delayMs > pollDeadline) {
      const error = [failure, readError].filter(Boolean).map(describeError).join('; ') || undefined;
      return {
        outcome: classifyOutcome(responseClass, verification?.effect, queuedForMs > 0),
        observed: verification?.observed ?? null,
        next: verification?.next ?? [],
        error,
      };
    }
    await delay(delayMs);
  }
}

function classifyOutcome(
  responseClass: WriteResponseClass,
  effect: VerificationResult['effect'] | undefined,
  isQueued: boolean,
): VerificationOutcome {
  if (effect === 'whole') return 'verified';
  if (effect === 'under_way') return 'accepted';
  if (effect === undefined || responseClass === 'lost') return 'unknown';
  if (effect === 'part') return 'partial';
  if (responseClass === 'interrupted') return 'unknown';
  return responseClass === 'completed' && isQueued ? 'accepted' : 'not_applied';
}

function describeError(error: unknown): string {
  if (error instanceof UpstreamError || error instanceof ToolError) return error.message;
  Logger.error(error, 'ReadBack');
  return 'a fault in hq-mcp; its log has the details';
}

import { ToolError } from '../../toolkit/index.js';
import type { Disposition, WriteLogEntry } from '../../upstream/disposition.js';
import { UpstreamError } from '../../upstream/upstream-error.js';
import { DeclinedWriteError } from './declined-write-error.js';

/**
 * How the backend responded to all the requests of one write.
 * - `completed`: the writer finished without an error.
 * - `refused`: every request was refused by the backend or not sent.
 * - `interrupted`: the same, except that another request was accepted.
 * - `lost`: at least one request may still be executed.
 */
export type WriteResponseClass = 'completed' | 'refused' | 'interrupted' | 'lost';

/** `failure` is what the writer threw, or null. It describes one request only, so `writeLog` supplies the rest. */
export function classifyWriteResponse(
  failure: unknown,
  writeLog: readonly WriteLogEntry[],
  movesMoney: boolean,
): WriteResponseClass {
  // SHM does not roll back after its own 500, so that is not relied on where money moves.
  const isLost = (disposition: Disposition): boolean =>
    disposition === 'lost' || (disposition === 'failed' && movesMoney);
  const dispositions = writeLog.map(({ disposition }) => disposition);
  if (dispositions.some(isLost)) return 'lost';
  if (!failure) return 'completed';
  if (!(failure instanceof ToolError || failure instanceof UpstreamError)) return 'lost';
  const undeclined = failure instanceof DeclinedWriteError ? dispositions.slice(0, -1) : dispositions;
  if (!undeclined.includes('accepted')) return 'refused';
  // Covers a 2xx whose body is not the backend's, which is logged as accepted and then fails decoding.
  return failure instanceof UpstreamError && isLost(failure.disposition) ? 'lost' : 'interrupted';
}

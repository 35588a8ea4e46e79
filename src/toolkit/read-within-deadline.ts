import { CallScope } from '../upstream/call-scope.js';
import { hasFailureReason } from '../upstream/upstream-error.js';
import type { Read, ReadContext } from './read-context.js';

/** Reads a source that may be too large for one call, and reserves 10% of the deadline for a result without it. */
export async function readWithinDeadline<T>(
  context: ReadContext,
  withheld: string,
  read: () => Promise<T>,
): Promise<Read<T>> {
  const outcome = await context.readSource(withheld, CallScope.runWithTimeFraction(0.9, read));
  if (!outcome.ok && hasFailureReason(outcome.error, 'timeout')) {
    context.addWarning(
      'out_of_time',
      `Withheld, because the read exceeded the deadline: ${withheld}.`,
      'Request a shorter date range, or raise HQ_MCP_CALL_TIMEOUT_MS.',
    );
  }
  return outcome;
}

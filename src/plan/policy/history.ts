import { DAY_MS } from '../../common/time.js';
import { type AttemptRecord, isUnsettled } from '../plan.js';

/** An attempt counts for 24 hours, and for as long as its outcome is unknown. */
export function isInPolicyWindow(attempt: AttemptRecord): boolean {
  return (
    attempt.outcome !== 'not_applied' &&
    (isUnsettled(attempt) || Date.now() - Date.parse(attempt.startedAt) < DAY_MS)
  );
}

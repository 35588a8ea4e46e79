import type { AttemptRecord } from '../plan.js';
import { type Effects, getSubjectKey } from './effects.js';
import { isInPolicyWindow } from './history.js';
import type { QuotaUsage } from './quota.js';

/**
 * Whether undoing `undone` is exempt from the daily caps. Each exemption is paired with one write that was counted
 * and stays counted, so undoing an undo cannot repeat a write for free.
 */
export function isRestoringUndo(undone: AttemptRecord, effects: Effects): boolean {
  if (undone.isRestoration || exceedsRemovedAccess(undone, effects)) return false;
  // Without this limit, one day's undos could take back 90 days of credits.
  if (isInPolicyWindow(undone) && undone.quotaUsage.amount) return true;
  const { accessRemoved, infrastructureDisrupted, valueMoved } = undone.effects;
  const wasHarmful =
    accessRemoved.length > 0 ||
    infrastructureDisrupted.length > 0 ||
    valueMoved.some(({ direction }) => direction === 'from_customer');
  return wasHarmful && effects.accessRemoved.length === 0;
}

/** Otherwise: shorten a disabled account's expiry, enable it at the price of one day, and undo the first step. */
function exceedsRemovedAccess(undone: AttemptRecord, { valueMoved }: Effects): boolean {
  const accessEndByKey = new Map(
    undone.effects.accessRemoved.map(({ subject, accessEndMs }) => [getSubjectKey(subject), accessEndMs]),
  );
  return valueMoved.some(
    ({ subject, unbilledUntilMs = 0 }) => unbilledUntilMs > (accessEndByKey.get(getSubjectKey(subject)) ?? 0),
  );
}

/** Time that `undone` took away is returned, not given. */
export function omitReturnedTime(effects: Effects, undone: AttemptRecord): Effects {
  const cutOffKeys = new Set(undone.effects.accessRemoved.map(({ subject }) => getSubjectKey(subject)));
  return {
    ...effects,
    valueMoved: effects.valueMoved.filter(
      ({ asset, subject }) => asset !== 'time' || !cutOffKeys.has(getSubjectKey(subject)),
    ),
  };
}

/** What counts towards the daily caps. Restoring a payer's access counts for nothing. */
export function computeDailyUsage(usage: QuotaUsage, effects: Effects, isRestoration: boolean): QuotaUsage {
  if (isRestoration) return { ...usage, amount: 0, users: 0 };
  const repairedCount = effects.accessRestored.filter(({ payment }) => payment === 'paid').length;
  const users =
    usage.users === null ? null : Math.max(usage.users - repairedCount, effects.accessRemoved.length ? 1 : 0);
  return { ...usage, users };
}

import type { AccessChange } from '../../../plan/index.js';
import type { AccountBilling } from '../access/account-billing.js';
import { isRevocation } from './side-effects.js';
import {
  getUserSettings,
  listFieldNames,
  type PlannedUserEdit,
  type UserField,
  type UserSettings,
} from './user-edit.js';

/** The longest wait for a traffic reset under each strategy, in days. */
const RESET_INTERVAL_DAYS: Record<string, number> = { DAY: 1, WEEK: 7, MONTH: 31, MONTH_ROLLING: 31 };

/**
 * For each field, a description of the restriction that its change imposes, or false. `findRestriction` handles
 * the expiry.
 */
const FIELD_RESTRICTIONS: Record<UserField, (before: UserSettings, after: UserSettings) => string | false> = {
  status: (_before, { status }) => status === 'DISABLED' && 'It is disabled.',
  activeInternalSquads: (before, after) =>
    !new Set(before.activeInternalSquads).isSubsetOf(new Set(after.activeInternalSquads)) &&
    'It loses a squad.',
  trafficLimitBytes: (before, after) =>
    isLowerLimit(before.trafficLimitBytes, after.trafficLimitBytes) && 'Its traffic limit is lowered.',
  trafficLimitStrategy: (before, after) =>
    after.trafficLimitBytes > 0 &&
    getResetInterval(after) >= getResetInterval(before) &&
    'Its traffic may be reset later.',
  hwidDeviceLimit: (before, after) =>
    isLowerLimit(before.hwidDeviceLimit, after.hwidDeviceLimit) && 'Its device limit is lowered.',
  tag: () => false,
  expireAt: () => false,
};

/**
 * The restriction that an edit imposes. It counts even if the account cannot connect now, since it would persist
 * after a renewal or a traffic reset.
 */
export function findRestriction(
  { user, edit }: PlannedUserEdit,
  { payment, paidUntil, isExpiryRenewed }: AccountBilling,
): Omit<AccessChange, 'subject'> | undefined {
  if (edit.deleted) return { payment, description: 'It is deleted.' };
  if (isRevocation(edit)) return { payment, description: 'Its link and configs stop working.' };

  const before = getUserSettings(user);
  const after = { ...before, ...edit.to };
  const description = listFieldNames(edit.to)
    .map((field) => FIELD_RESTRICTIONS[field](before, after))
    .find((message) => message !== false);
  if (description) return { payment, description };

  const expiry = Date.parse(after.expireAt);
  if (expiry >= Date.parse(before.expireAt)) return undefined;
  return payment === 'paid' && isExpiryRenewed && paidUntil !== null && expiry >= Date.parse(paidUntil)
    ? { payment: 'unpaid', description: 'It loses time beyond what is paid for.' }
    : { payment, description: 'Its expiry moves earlier.' };
}

/** Zero is unlimited. Null is the panel's default, which may be unlimited too. */
function isLowerLimit(before: number | null, after: number | null): boolean {
  return (after || Infinity) < (before || Infinity);
}

function getResetInterval({ trafficLimitStrategy }: UserSettings): number {
  return RESET_INTERVAL_DAYS[trafficLimitStrategy] ?? Infinity;
}

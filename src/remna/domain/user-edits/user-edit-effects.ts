import { Decimal } from 'decimal.js';
import { DAY_MS } from '../../../common/time.js';
import {
  type Effect,
  type Effects,
  NO_EFFECTS,
  type Subject,
  type ValueMovement,
} from '../../../plan/index.js';
import type { PanelUser } from '../../api/panel-user.schema.js';
import { findAccessProblem } from '../access/access-problem.js';
import type { AccountBilling } from '../access/account-billing.js';
import { findRestriction } from './restrictions.js';
import { isRevocation, isTrafficReset } from './side-effects.js';
import { listFieldNames, type PlannedUserEdit } from './user-edit.js';

export interface BilledEdit extends PlannedUserEdit {
  billing: AccountBilling;
}

export function toAccountSubject({ id, username }: Pick<PanelUser, 'id' | 'username'>): Subject {
  return { system: 'remna', type: 'account', id, name: username };
}

export function deriveEditEffects(edits: readonly BilledEdit[]): Effects {
  return {
    ...NO_EFFECTS,
    accessRemoved: edits.flatMap((edit) => {
      const restriction = findRestriction(edit, edit.billing);
      if (!restriction) return [];
      return { subject: toAccountSubject(edit.user), ...restriction, accessEndMs: computeAccessEndMs(edit) };
    }),
    accessRestored: edits.filter(isRepair).map(({ user }) => ({
      subject: toAccountSubject(user),
      description: 'Its status or expiry is brought in line with what is paid for.',
      payment: 'paid',
    })),
    valueMoved: edits.flatMap((edit) => findGrantedTime(edit) ?? []),
    irreversible: edits.flatMap((edit) => findIrreversibleEffect(edit) ?? []),
  };
}

function findIrreversibleEffect({ user, edit }: PlannedUserEdit): Effect | undefined {
  const subject = toAccountSubject(user);
  if (edit.deleted) return { subject, description: 'It deletes panel users.' };
  return isRevocation(edit)
    ? { subject, description: 'It destroys subscription links and credentials.' }
    : undefined;
}

function isRepair(billedEdit: BilledEdit): boolean {
  const { edit, billing } = billedEdit;
  const fields = listFieldNames(edit.to);
  return (
    billing.payment === 'paid' &&
    fields.length > 0 &&
    fields.every((field) => field === 'status' || field === 'expireAt') &&
    !findRestriction(billedEdit, billing) &&
    !findGrantedTime(billedEdit)
  );
}

/**
 * Time beyond what the account had and beyond what is paid for. An account that is reconnected, and that billing
 * will not disconnect again, is given all the time until its expiry.
 */
function findGrantedTime({ user, edit, billing }: BilledEdit): ValueMovement | undefined {
  const editedUser = applyEdit({ user, edit });
  const hasUnbilledAccess = !billing.isEnforcedByBilling && canConnectAfterReset(editedUser);
  const isReconnected =
    (hasUnbilledAccess && !canConnectAfterReset(user)) ||
    (billing.payment === 'unpaid' && !canConnect(user) && canConnect(editedUser));
  const paidUntil = billing.payment === 'paid' && billing.paidUntil ? Date.parse(billing.paidUntil) : 0;
  const start = Math.max(Date.now(), paidUntil, isReconnected ? 0 : Date.parse(user.expireAt));
  const days = new Decimal(Date.parse(editedUser.expireAt) - start)
    .dividedBy(DAY_MS)
    .toDecimalPlaces(2, Decimal.ROUND_CEIL);
  if (days.lte(0)) return undefined;
  return {
    subject: toAccountSubject(user),
    description: isReconnected
      ? 'It can connect again until its expiry, which is not known to be paid for.'
      : 'Its expiry moves later, and billing charges nothing for that.',
    asset: 'time',
    direction: 'to_customer',
    days: days.toNumber(),
    amount:
      billing.pricePerDay === null ? null : days.times(billing.pricePerDay).toDecimalPlaces(2).toNumber(),
    unbilledUntilMs: hasUnbilledAccess ? Date.parse(editedUser.expireAt) : undefined,
  };
}

function computeAccessEndMs({ user, billing }: BilledEdit): number {
  if (!canConnectAfterReset(user)) return 0;
  const { isEnforcedByBilling, paidUntil } = billing;
  const billingEndMs = isEnforcedByBilling && paidUntil ? Date.parse(paidUntil) : Infinity;
  return Math.min(Date.parse(user.expireAt), billingEndMs);
}

function canConnect(user: PanelUser): boolean {
  return findAccessProblem(user) === undefined;
}

/** The panel resets traffic on a schedule, so an exhausted limit does not keep an account disconnected. */
function canConnectAfterReset(user: PanelUser): boolean {
  const status = user.status === 'LIMITED' ? 'ACTIVE' : user.status;
  return canConnect({ ...user, status, trafficLimitBytes: 0 });
}

function applyEdit({ user, edit }: PlannedUserEdit): PanelUser {
  const { activeInternalSquads: squadUuids, ...fields } = edit.to;
  return {
    ...user,
    ...(edit.revivedFrom && { status: 'ACTIVE' }),
    ...fields,
    ...(squadUuids && { activeInternalSquads: squadUuids.map((uuid) => ({ uuid, name: '' })) }),
    ...(isTrafficReset(edit) && { userTraffic: { ...user.userTraffic, usedTrafficBytes: 0 } }),
  };
}

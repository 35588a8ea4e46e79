import { isUndefined, omitBy } from 'es-toolkit';
import { DAY_MS } from '../../units.js';
import { PanelError } from '../panel-error.js';
import { toEpochMs, type PanelUser, type UserChanges, type UserStatus } from './user-record.js';

export function applyChanges(user: PanelUser, changes: UserChanges, now: number): void {
  const { activeInternalSquads = user.activeInternalSquads, status: _requested, ...columns } = changes;
  const changedColumns = omitBy(columns, isUndefined);
  const status = computeNextStatus(user, changes, now);
  // Memberships are not part of the user's row, so changing only them leaves `updatedAt` alone.
  if (status !== user.status || Object.keys(changedColumns).length > 0) user.updatedAt = now;
  Object.assign(user, changedColumns, {
    status,
    expireAt: toEpochMs(changes.expireAt ?? user.expireAt),
    activeInternalSquads,
  });
}

function computeNextStatus(user: PanelUser, changes: UserChanges, now: number): UserStatus {
  if (changes.status === 'ACTIVE') return 'ACTIVE';
  switch (user.status) {
    case 'ACTIVE':
      return changes.status ?? 'ACTIVE';
    case 'LIMITED':
      return isLimitRaised(user, changes) ? 'ACTIVE' : 'LIMITED';
    case 'EXPIRED':
      return changes.status === undefined && isRenewal(user, changes, now) ? 'ACTIVE' : 'EXPIRED';
    case 'DISABLED':
      return 'DISABLED';
  }
}

function isLimitRaised(user: PanelUser, { trafficLimitBytes }: UserChanges): boolean {
  return trafficLimitBytes === 0 || (trafficLimitBytes ?? 0) > user.trafficLimitBytes;
}

function isRenewal(user: PanelUser, changes: UserChanges, now: number): boolean {
  const expireAt = toEpochMs(changes.expireAt ?? user.expireAt);
  return expireAt !== user.expireAt && expireAt > now;
}

// Enabling and disabling leave `updatedAt` alone, as the panel does.
export function enableUser(user: PanelUser): void {
  if (user.status === 'ACTIVE') throw new PanelError('userAlreadyEnabled');
  user.status = 'ACTIVE';
}

export function disableUser(user: PanelUser): void {
  if (user.status === 'DISABLED') throw new PanelError('userAlreadyDisabled');
  user.status = 'DISABLED';
}

export function resetTraffic(user: PanelUser, now: number): void {
  user.usedTrafficBytes = 0;
  user.lastTrafficResetAt = now;
  user.updatedAt = now;
  if (user.status === 'LIMITED') user.status = 'ACTIVE';
}

export function extendExpiry(user: PanelUser, days: number, now: number): void {
  const expireAt = new Date(Math.max(user.expireAt, now) + Math.round(days) * DAY_MS);
  if (Number.isNaN(expireAt.getTime())) throw new PanelError('userUpdateFailed');
  applyChanges(user, { expireAt }, now);
}

/** The bulk routes add `days` to `expireAt` even when it is in the past, and do not change `updatedAt`. */
export function addDays(user: PanelUser, days: number, now: number): void {
  user.expireAt += days * DAY_MS;
  if (user.status === 'EXPIRED' && user.expireAt > now) user.status = 'ACTIVE';
}

/** `bulk/all/update` writes `changes` directly, then reactivates users who are within the new limit or expiry. */
export function replaceColumns(user: PanelUser, changes: UserChanges, now: number): void {
  Object.assign(user, omitBy(changes, isUndefined), { updatedAt: now });
  const isWithinLimit = user.trafficLimitBytes === 0 || user.usedTrafficBytes < user.trafficLimitBytes;
  if (user.status === 'LIMITED' && changes.trafficLimitBytes !== undefined && isWithinLimit)
    user.status = 'ACTIVE';
  if (user.status === 'EXPIRED' && changes.expireAt !== undefined) user.status = 'ACTIVE';
}

/** `bulk/all/reset-traffic` runs the scheduled resets, so MONTH_ROLLING is reset only on its own reset day. */
export function isIncludedInGlobalReset(
  { trafficLimitStrategy, createdAt }: PanelUser,
  now: number,
): boolean {
  const isResetDay =
    now - createdAt > DAY_MS && new Date(createdAt).getUTCDate() === new Date(now).getUTCDate();
  return trafficLimitStrategy !== 'MONTH_ROLLING' || isResetDay;
}

export interface Revocation {
  revokeOnlyPasswords?: boolean;
  shortUuid?: string;
}

export function revokeCredentials(user: PanelUser, revocation: Revocation, now: number): void {
  const keepsLink = revocation.revokeOnlyPasswords === true;
  const shortUuid = keepsLink ? user.customCredentials?.shortUuid : revocation.shortUuid;
  user.customCredentials = shortUuid ? { shortUuid } : null;
  user.passwordRevision += 1;
  if (!keepsLink) user.linkRevision += 1;
  user.subRevokedAt = now;
  user.updatedAt = now;
}

export function expireIfDue(user: PanelUser, now: number): void {
  const canExpire = user.status === 'ACTIVE' || user.status === 'LIMITED';
  if (!canExpire || user.expireAt >= now) return;
  user.status = 'EXPIRED';
  user.updatedAt = now;
}

export function limitIfExhausted(user: PanelUser): void {
  const exhausted = user.trafficLimitBytes > 0 && user.usedTrafficBytes >= user.trafficLimitBytes;
  if (user.status === 'ACTIVE' && exhausted) user.status = 'LIMITED';
}

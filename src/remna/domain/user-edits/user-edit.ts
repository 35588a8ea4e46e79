import { isEqual, pick, pickBy } from 'es-toolkit';
import { DAY_MS } from '../../../common/time.js';
import type { DeviceDetails } from '../../api/device.schema.js';
import type { PanelUser } from '../../api/panel-user.schema.js';

/** The fields that an edit can set, named and shaped as `PATCH users` takes them. */
export interface UserSettings extends Pick<
  PanelUser,
  'status' | 'expireAt' | 'trafficLimitBytes' | 'trafficLimitStrategy' | 'hwidDeviceLimit' | 'tag'
> {
  activeInternalSquads: string[];
}

export type UserFields = Partial<UserSettings>;
export type UserField = keyof UserSettings;
export type TimestampField = 'lastTrafficResetAt' | 'subRevokedAt';

/** The change to one user, with enough data to verify and reverse it. Stored, so its keys must not change. */
export interface UserEdit {
  id: number;
  username: string;
  /** Both hold only the fields that change. */
  from: UserFields;
  to: UserFields;
  /** The status that the panel changes to ACTIVE as a side effect. */
  revivedFrom?: string;
  /** Set for an extension, which unlike a new date is not idempotent. */
  addedDays?: number;
  /** The panel counts the new expiry from its own clock, so `to.expireAt` is an estimate. */
  countedFromNow?: true;
  /** For a reset or a revocation: the timestamp whose change verifies it. */
  stamp?: { name: TimestampField; was: string | null };
  deleted?: true;
  devices?: { removed: DeviceDetails[]; added: DeviceDetails[] };
}

export interface UserChange {
  edits: UserEdit[];
  /** The action and its arguments, repeated in the result. */
  asked: { action: string } & Record<string, unknown>;
  wholeFleet: boolean;
  /** The plan's `undo.note`. */
  undoNote: string;
}

/** An edit, with the user as the draft read it. */
export interface PlannedUserEdit {
  user: PanelUser;
  edit: UserEdit;
}

export function getUserSettings(user: PanelUser): UserSettings {
  return {
    ...pick(user, ['status', 'trafficLimitBytes', 'trafficLimitStrategy', 'hwidDeviceLimit', 'tag']),
    expireAt: new Date(user.expireAt).toISOString(),
    activeInternalSquads: user.activeInternalSquads.map(({ uuid }) => uuid).sort(),
  };
}

/** The part of `change` that concerns the accounts of `members`. */
export function selectUserEdits(change: UserChange, members: { remna_user_id: number | null }[]): UserChange {
  const ids = new Set(members.map(({ remna_user_id }) => remna_user_id));
  return { ...change, edits: change.edits.filter(({ id }) => ids.has(id)) };
}

export function listFieldNames(fields: UserFields): UserField[] {
  return Object.keys(fields) as UserField[];
}

export function isPast(dateTime: string): boolean {
  return Date.parse(dateTime) <= Date.now();
}

export function hasChanges({ edit }: PlannedUserEdit): boolean {
  return listFieldNames(edit.to).length > 0 || Boolean(edit.stamp ?? edit.deleted ?? edit.devices);
}

export function planFieldUpdate(user: PanelUser, requested: UserFields): PlannedUserEdit {
  const current = getUserSettings(user);
  const to: UserFields = pickBy(
    requested,
    (value, field) => value !== undefined && !isEqual(value, current[field]),
  );
  const revivedFrom = to.status === undefined && isReactivatedBy(user, to) ? user.status : undefined;
  return createPlannedEdit(user, { from: pick(current, listFieldNames(to)), to, revivedFrom });
}

/** `days` are added to `baseMs`. */
export function planExtension(
  user: PanelUser,
  days: number,
  baseMs = Date.parse(user.expireAt),
): PlannedUserEdit {
  const { edit } = planFieldUpdate(user, { expireAt: new Date(baseMs + days * DAY_MS).toISOString() });
  return { user, edit: { ...edit, addedDays: days } };
}

export function planTrafficReset(user: PanelUser): PlannedUserEdit {
  return createPlannedEdit(user, {
    stamp: { name: 'lastTrafficResetAt', was: user.lastTrafficResetAt },
    revivedFrom: user.status === 'LIMITED' ? user.status : undefined,
  });
}

export function planRevocation(user: PanelUser): PlannedUserEdit {
  return createPlannedEdit(user, { stamp: { name: 'subRevokedAt', was: user.subRevokedAt } });
}

export function createPlannedEdit(user: PanelUser, edit: Partial<UserEdit>): PlannedUserEdit {
  return { user, edit: { id: user.id, username: user.username, from: {}, to: {}, ...edit } };
}

function isReactivatedBy({ status, trafficLimitBytes }: PanelUser, to: UserFields): boolean {
  if (status === 'EXPIRED') return to.expireAt !== undefined && !isPast(to.expireAt);
  return (
    status === 'LIMITED' && (to.trafficLimitBytes === 0 || (to.trafficLimitBytes ?? 0) > trafficLimitBytes)
  );
}

import { Injectable } from '@nestjs/common';
import { isEqual, mapAsync, pick } from 'es-toolkit';
import { HOUR_MS } from '../../../common/time.js';
import type { VerificationResult } from '../../../plan/index.js';
import type { NextCall } from '../../../toolkit/index.js';
import { DeviceRepository } from '../../api/device.repository.js';
import { PanelUserRepository } from '../../api/panel-user.repository.js';
import type { PanelUser } from '../../api/panel-user.schema.js';
import { isRevocation } from './side-effects.js';
import {
  getUserSettings,
  listFieldNames,
  type UserChange,
  type UserEdit,
  type UserField,
} from './user-edit.js';

/** An edit with its user's current state. */
export interface ObservedEdit {
  edit: UserEdit;
  user: PanelUser | undefined;
  /** Read only for an edit of devices. */
  hwids: string[] | undefined;
}

/** Well above any clock skew, and well below the shortest extension. */
const CLOCK_SKEW_TOLERANCE_MS = HOUR_MS;

@Injectable()
export class UserEditVerifier {
  constructor(
    private readonly users: PanelUserRepository,
    private readonly devices: DeviceRepository,
  ) {}

  /** Reads by username, which is immutable and can be batched. A recreated user has another id and is ignored. */
  async readCurrentState(edits: readonly UserEdit[]): Promise<ObservedEdit[]> {
    const found = await this.users.findByUsernames(edits.map(({ username }) => username));
    const usersById = new Map(found.map((user) => [user.id, user]));
    return mapAsync(edits, async (edit) => {
      const user = usersById.get(edit.id);
      const devices = user && edit.devices && (await this.devices.listUserDevices(user.id));
      return { edit, user, hwids: devices?.map(({ hwid }) => hwid) };
    });
  }

  async verifyChange({ edits, asked }: UserChange): Promise<VerificationResult> {
    const observedEdits = await this.readCurrentState(edits);
    const checkResults = observedEdits.map(checkEditParts);
    const unchangedIds = edits.filter((_, index) => checkResults[index]?.includes(false)).map(({ id }) => id);
    const appliedCount = edits.length - unchangedIds.length;
    const singleEdit = observedEdits.length === 1 ? observedEdits[0] : undefined;
    const confirmed = unchangedIds.length === 0;
    return {
      effect: confirmed
        ? 'whole'
        : checkResults.flat().includes(true) || observedEdits.some(hasDiverged)
          ? 'part'
          : 'none',
      observed: {
        ...asked,
        confirmed,
        [edits.some(({ deleted }) => deleted) ? 'deleted' : 'users']: appliedCount,
        unconfirmedUserIds: confirmed ? undefined : unchangedIds,
        user: singleEdit?.user && toUserView(singleEdit.user),
        devicesLeft: singleEdit?.hwids?.length,
      },
      next: confirmed && singleEdit && isRevocation(singleEdit.edit) ? [suggestRelink(singleEdit.edit)] : [],
    };
  }
}

function suggestRelink({ username }: UserEdit): NextCall {
  return {
    tool: 'client_diagnose',
    arguments: { query: username },
    why: 'Billing may still serve the revoked link; this offers the relink',
  };
}

export function toUserView(user: PanelUser): object {
  return {
    ...pick(user, ['id', 'username']),
    ...getUserSettings(user),
    usedTrafficBytes: user.userTraffic.usedTrafficBytes,
    ...pick(user, ['lastTrafficResetAt', 'subRevokedAt']),
  };
}

/** Whether `field` has the value that the edit set. */
export function isFieldApplied(
  user: PanelUser,
  { from, to, countedFromNow }: UserEdit,
  field: UserField,
): boolean {
  if (field === 'expireAt' && countedFromNow)
    return Math.abs(Date.parse(user.expireAt) - Date.parse(to.expireAt ?? '')) < CLOCK_SKEW_TOLERANCE_MS;
  // The panel's scheduler may have changed an enabled user to LIMITED or EXPIRED.
  if (field === 'status' && to.status === 'ACTIVE')
    return user.status !== from.status && user.status !== 'DISABLED';
  return isEqual(getUserSettings(user)[field], to[field]);
}

/** Whether any edited field has neither its old nor its new value. */
export function hasDiverged({ edit, user }: ObservedEdit): boolean {
  return listFieldNames(edit.to).some(
    (field) =>
      user && !isFieldApplied(user, edit, field) && !isEqual(getUserSettings(user)[field], edit.from[field]),
  );
}

/** For each part of the edit, whether it was applied. */
function checkEditParts({ edit, user, hwids = [] }: ObservedEdit): boolean[] {
  if (edit.deleted) return [user === undefined];
  if (!user) return [false];
  return [
    ...listFieldNames(edit.to).map((field) => isFieldApplied(user, edit, field)),
    ...(edit.stamp ? [user[edit.stamp.name] !== edit.stamp.was] : []),
    ...(edit.devices?.removed ?? []).map(({ hwid }) => !hwids.includes(hwid)),
    ...(edit.devices?.added ?? []).map(({ hwid }) => hwids.includes(hwid)),
  ];
}

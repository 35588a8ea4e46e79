import { isPast, type PlannedUserEdit, type UserEdit } from './user-edit.js';

const MAX_LISTED_IDS = 20;

/** Such as `user 7` or `users 7, 8 and 30 more`. */
export function formatIdList(noun: string, ids: readonly number[]): string {
  const suffix = ids.length > MAX_LISTED_IDS ? ` and ${ids.length - MAX_LISTED_IDS} more` : '';
  return `${noun}${ids.length === 1 ? '' : 's'} ${ids.slice(0, MAX_LISTED_IDS).join(', ')}${suffix}`;
}

export const isRevocation = ({ stamp }: UserEdit): boolean => stamp?.name === 'subRevokedAt';
export const isTrafficReset = ({ stamp }: UserEdit): boolean => stamp?.name === 'lastTrafficResetAt';

/** A predicate and a message for each side effect, most severe first. */
const SIDE_EFFECT_RULES: [
  applies: (plannedEdit: PlannedUserEdit) => boolean,
  text: (userList: string) => string,
][] = [
  [
    ({ edit }) => edit.deleted === true,
    (userList) => `Permanently deleted, with link, devices and traffic history: ${userList}.`,
  ],
  [
    ({ edit }) => isRevocation(edit),
    (userList) =>
      `The link and every config of ${userList} stop working permanently. The new link is not returned here, and must be imported on each device.`,
  ],
  [
    ({ edit }) => isRevocation(edit),
    () =>
      'Registered devices stay, and still count towards a device limit; subscription_ops devices_clear removes them.',
  ],
  [({ edit }) => edit.to.status === 'DISABLED', (userList) => `No access until enabled again: ${userList}.`],
  [
    ({ edit }) => edit.to.activeInternalSquads?.length === 0,
    (userList) => `Left in no squad, and so without any access: ${userList}.`,
  ],
  [
    ({ edit: { from, to } }) =>
      Boolean(to.activeInternalSquads?.length) &&
      Boolean(from.activeInternalSquads?.some((uuid) => !to.activeInternalSquads?.includes(uuid))),
    (userList) => `Squads are replaced, not added to; a current one is removed from ${userList}.`,
  ],
  [
    ({ edit: { from, to } }) => Date.parse(to.expireAt ?? '') < Date.parse(from.expireAt ?? ''),
    (userList) => `Access ends earlier than it would have for ${userList}.`,
  ],
  [
    (plannedEdit) =>
      isActiveAfterEdit(plannedEdit) && isOverLimit(plannedEdit) && !isTrafficReset(plannedEdit.edit),
    (userList) =>
      `Traffic used has reached the limit, so within a minute the panel marks ${userList} LIMITED.`,
  ],
  [
    ({ user, edit }) => isActiveAfterEdit({ user, edit }) && isPast(edit.to.expireAt ?? user.expireAt),
    (userList) =>
      `The expiry has passed, so within a minute the panel marks ${userList} EXPIRED; extend it too.`,
  ],
  [
    ({ edit: { to } }) => to.expireAt !== undefined && isPast(to.expireAt),
    (userList) =>
      `The days are added to the old date, and the new one is still past for ${userList}. subscription_ops extend counts from now.`,
  ],
  [
    ({ user, edit }) =>
      (edit.to.expireAt !== undefined || isTrafficReset(edit)) &&
      edit.to.status === undefined &&
      edit.revivedFrom === undefined &&
      user.status !== 'ACTIVE',
    (userList) => `This does not restore access; the status stays as it is for ${userList}.`,
  ],
  [
    ({ edit }) => edit.revivedFrom !== undefined,
    (userList) => `The panel also makes ${userList} ACTIVE again.`,
  ],
  [
    ({ edit }) => isTrafficReset(edit),
    () => 'Used traffic is permanently reset to zero; the lifetime total is kept.',
  ],
  [
    ({ edit }) => Boolean(edit.to.hwidDeviceLimit),
    () => 'Devices already registered stay, even beyond the new limit.',
  ],
  [
    ({ edit }) => edit.to.trafficLimitBytes !== undefined,
    () => 'Traffic notifications are reset for the new limit.',
  ],
  [
    ({ edit }) => Boolean(edit.devices?.removed.length),
    () => 'A removed device is not disconnected, and registers again when it next fetches the subscription.',
  ],
];

export function describeSideEffects(plannedEdits: readonly PlannedUserEdit[]): string[] {
  return SIDE_EFFECT_RULES.flatMap(([applies, describe]) => {
    const ids = plannedEdits.filter(applies).map(({ edit }) => edit.id);
    return ids.length > 0 ? [describe(formatIdList('user', ids))] : [];
  });
}

/** For an installation that has SHM. */
export function describeBillingSideEffects(edits: readonly UserEdit[]): string[] {
  if (edits.some(isRevocation))
    return ["SHM's storage keeps the revoked link, and serves it to the client until it is replaced there."];
  if (edits.some(({ deleted }) => deleted))
    return ['SHM is not notified: its services are still billed, and its stored links stop working.'];
  return edits.some(({ devices }) => devices)
    ? []
    : ['SHM is not notified: billing is unchanged, and its next event for the service may overwrite this.'];
}

function isActiveAfterEdit({ user, edit }: PlannedUserEdit): boolean {
  if (edit.to.status !== undefined) return edit.to.status === 'ACTIVE';
  return (
    edit.revivedFrom !== undefined || (user.status === 'ACTIVE' && edit.to.trafficLimitBytes !== undefined)
  );
}

function isOverLimit({ user, edit }: PlannedUserEdit): boolean {
  const limit = edit.to.trafficLimitBytes ?? user.trafficLimitBytes;
  return limit > 0 && user.userTraffic.usedTrafficBytes >= limit;
}

import type { InternalSquad } from '../../api/squad.repository.js';
import {
  type PanelWrite,
  SETTING_ROUTES,
  USER_ROUTES,
  type WriteStages,
} from '../../api/user-write-sender.js';
import { formatIdList } from './side-effects.js';
import type { UserEditProposal } from './user-edit-draft.js';
import { listFieldNames, type PlannedUserEdit } from './user-edit.js';

/** High enough to restrict nobody, should the write that resets it fail. */
const TEMPORARY_DEVICE_LIMIT = 999_999;

/**
 * Builds one request per user. Disabling uses its own route: PATCH ignores it for a LIMITED or EXPIRED user, and
 * combined with squads leaves the user on the nodes. It runs first, so that no PATCH reactivates anyone.
 */
export function buildPerUserWrites(plannedEdits: readonly PlannedUserEdit[]): WriteStages {
  const edits = plannedEdits.map(({ edit }) => edit);
  const patches = edits.flatMap(({ id, to }): PanelWrite[] => {
    const { status, ...fields } = to;
    if (listFieldNames(fields).length === 0)
      return status === 'ACTIVE' ? [{ route: SETTING_ROUTES.enable, params: { id } }] : [];
    return [{ route: SETTING_ROUTES.patch, body: { id, ...(status === 'ACTIVE' ? to : fields) } }];
  });
  const devices = edits.flatMap(
    ({ id: userId, devices: { removed, added } = { removed: [], added: [] } }) => [
      ...removed.map(({ hwid }) => ({ route: USER_ROUTES.deleteDevice, body: { userId, hwid } })),
      ...added.map((device) => ({
        route: USER_ROUTES.addDevice,
        body: {
          userId,
          hwid: device.hwid,
          platform: device.platform ?? undefined,
          osVersion: device.osVersion ?? undefined,
          deviceModel: device.deviceModel ?? undefined,
          userAgent: device.userAgent ?? undefined,
          requestIp: device.ip ?? undefined,
        },
      })),
    ],
  );
  return [buildDisableWrites(plannedEdits), [...patches, ...devices]];
}

export function buildDisableWrites(plannedEdits: readonly PlannedUserEdit[]): PanelWrite[] {
  return plannedEdits
    .filter(({ edit }) => edit.to.status === 'DISABLED')
    .map(({ edit: { id } }) => ({ route: SETTING_ROUTES.disable, params: { id } }));
}

/**
 * When a user's new squads have no inbounds, the panel sends the nodes nothing, and the user stays connected. An
 * empty squad list does remove the user, so it is written first.
 */
export function prependNodeRemoval(
  proposal: UserEditProposal,
  squads: readonly InternalSquad[],
): UserEditProposal {
  const hasInbounds = (uuid: string): boolean =>
    squads.some((squad) => squad.uuid === uuid && squad.inbounds.length > 0);
  const ids = proposal.plannedEdits
    .filter(
      ({ edit: { to } }) => to.activeInternalSquads?.length && !to.activeInternalSquads.some(hasInbounds),
    )
    .map(({ edit }) => edit.id);
  if (ids.length === 0) return proposal;
  return {
    ...proposal,
    stages: [
      ids.map((id) => ({ route: SETTING_ROUTES.patch, body: { id, activeInternalSquads: [] } })),
      ...proposal.stages,
    ],
    notes: [
      ...proposal.notes,
      `The new squads have no inbounds, which leaves ${formatIdList('user', ids)} without any access. The squad list is emptied first, so that the nodes are told.`,
    ],
  };
}

/** Where limits are enforced, the route that adds a device reads `hwidDeviceLimit=0` as no devices, not as unlimited. */
export function wrapWithTemporaryDeviceLimit(proposal: UserEditProposal): UserEditProposal {
  const ids = proposal.plannedEdits
    .filter(({ user, edit }) => user.hwidDeviceLimit === 0 && edit.devices?.added.length)
    .map(({ edit }) => edit.id);
  if (ids.length === 0) return proposal;
  const buildLimitWrites = (hwidDeviceLimit: number): PanelWrite[] =>
    ids.map((id) => ({ route: SETTING_ROUTES.patch, body: { id, hwidDeviceLimit } }));
  // As a field of the edit, the final limit is a precondition and is read back.
  const unlimited = { hwidDeviceLimit: 0 };
  return {
    ...proposal,
    plannedEdits: proposal.plannedEdits.map(({ user, edit }) => ({
      user,
      edit: ids.includes(edit.id) ? { ...edit, from: unlimited, to: unlimited } : edit,
    })),
    stages: [buildLimitWrites(TEMPORARY_DEVICE_LIMIT), ...proposal.stages, buildLimitWrites(0)],
    notes: [
      ...proposal.notes,
      `While the devices are added, the device limit of ${formatIdList('user', ids)} is ${TEMPORARY_DEVICE_LIMIT}; it is then 0 (unlimited) again.`,
    ],
  };
}

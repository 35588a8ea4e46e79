import type { DeviceDetails } from '../../api/device.schema.js';
import type { PanelUser } from '../../api/panel-user.schema.js';
import {
  SUBSCRIPTION_ACTIONS,
  type SubscriptionAction,
  type SubscriptionArguments,
} from './subscription-actions.js';
import { predictChangedFields, type UserEditProposal } from './user-edit-draft.js';
import { toUserView } from './user-edit-verifier.js';
import { getUserSettings, hasChanges } from './user-edit.js';
import { buildPerUserWrites } from './write-stages.js';

export interface SubscriptionEditRequest extends SubscriptionArguments {
  action: keyof typeof SUBSCRIPTION_ACTIONS;
}

/** `devices` is undefined unless the action sets `readsDevices`. */
export function proposeSubscriptionEdit(
  user: PanelUser,
  input: SubscriptionEditRequest,
  devices: DeviceDetails[] | undefined,
): UserEditProposal {
  const action: SubscriptionAction = SUBSCRIPTION_ACTIONS[input.action];
  const { plannedEdit, write, asked } = action.planStep(user, input, devices ?? []);

  const deviceHwids = devices?.map(({ hwid }) => hwid).sort();
  const remainingDevices = devices?.filter((device) => !plannedEdit.edit.devices?.removed.includes(device));
  return {
    asked: { action: input.action, ...asked },
    plannedEdits: [plannedEdit].filter(hasChanges),
    stages: write ? [[write]] : buildPerUserWrites([plannedEdit]),
    notes: [],
    before: { ...toUserView(user), devices: devices?.length, deviceHwids },
    after: {
      id: user.id,
      op: input.action,
      ...predictChangedFields(plannedEdit),
      devices: remainingDevices?.length,
    },
    preconditions: { ...getUserSettings(user), deviceHwids },
  };
}

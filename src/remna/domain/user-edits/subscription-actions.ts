import { ToolError } from '../../../toolkit/index.js';
import type { DeviceDetails } from '../../api/device.schema.js';
import type { PanelUser } from '../../api/panel-user.schema.js';
import { type PanelWrite, USER_ROUTES } from '../../api/user-write-sender.js';
import type { ArgumentRules } from '../action-arguments.js';
import { LIMIT_ARGUMENTS, type LimitArguments, parseLimits } from './limit-arguments.js';
import {
  createPlannedEdit,
  isPast,
  planExtension,
  planFieldUpdate,
  type PlannedUserEdit,
  planRevocation,
  planTrafficReset,
} from './user-edit.js';

export interface SubscriptionArguments extends LimitArguments {
  days?: number;
  hwid?: string;
}

interface PlannedStep {
  plannedEdit: PlannedUserEdit;
  /** Set if the panel has a dedicated route for the action. */
  write?: PanelWrite;
  asked?: object;
}

export interface SubscriptionAction extends ArgumentRules<SubscriptionArguments> {
  readsDevices?: true;
  planStep(user: PanelUser, input: SubscriptionArguments, devices: DeviceDetails[]): PlannedStep;
}

export const SUBSCRIPTION_ACTIONS = {
  enable: { planStep: (user) => planStatusChange(user, 'ACTIVE') },
  disable: { planStep: (user) => planStatusChange(user, 'DISABLED') },
  extend: {
    required: ['days'],
    planStep: (user, { days = 0 }) => ({
      plannedEdit: isPast(user.expireAt)
        ? createPlannedEdit(user, { ...planExtension(user, days, Date.now()).edit, countedFromNow: true })
        : planExtension(user, days),
      write: { route: USER_ROUTES.extend, params: { id: user.id }, body: { days } },
      asked: { days },
    }),
  },
  reset_traffic: {
    planStep(user) {
      if (user.userTraffic.usedTrafficBytes === 0 && user.status !== 'LIMITED')
        throw new ToolError('no_change', `User ${user.id} has used no traffic`);
      return {
        plannedEdit: planTrafficReset(user),
        write: { route: USER_ROUTES.resetTraffic, params: { id: user.id } },
      };
    },
  },
  revoke: {
    planStep: (user) => ({
      plannedEdit: planRevocation(user),
      write: { route: USER_ROUTES.revoke, params: { id: user.id }, body: { revokeOnlyPasswords: false } },
    }),
  },
  set_limits: {
    requiredAnyOf: [...LIMIT_ARGUMENTS, 'expire_at'],
    planStep(user, input) {
      const plannedEdit = planFieldUpdate(user, parseLimits(input));
      return { plannedEdit: plannedEdit, asked: { patch: plannedEdit.edit.to } };
    },
  },
  devices_clear: {
    readsDevices: true,
    planStep(user, _input, removed) {
      if (removed.length === 0) throw new ToolError('no_change', `User ${user.id} has no devices`);
      return {
        plannedEdit: createPlannedEdit(user, { devices: { removed, added: [] } }),
        write: { route: USER_ROUTES.deleteDevices, body: { userId: user.id } },
      };
    },
  },
  device_delete: {
    required: ['hwid'],
    readsDevices: true,
    planStep(user, { hwid }, devices) {
      const removed = devices.filter((device) => device.hwid === hwid);
      if (removed.length === 0)
        throw new ToolError(
          'target_not_found',
          `User ${user.id} has no device with hwid=${JSON.stringify(hwid)}; subscription_inspect lists them`,
        );
      return { plannedEdit: createPlannedEdit(user, { devices: { removed, added: [] } }), asked: { hwid } };
    },
  },
} satisfies Record<string, SubscriptionAction>;

function planStatusChange(user: PanelUser, status: string): PlannedStep {
  if (user.status === status)
    throw new ToolError('no_change', `User ${user.id} already has status=${status}`);
  return { plannedEdit: planFieldUpdate(user, { status }) };
}

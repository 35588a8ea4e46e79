import type { JobCapability } from '../../../jobs/index.js';
import { WRITE_OUTPUT } from '../../../plan/index.js';
import { Arg, argType, Tool, type ToolCall, ToolError } from '../../../toolkit/index.js';
import { DeviceRepository } from '../../api/device.repository.js';
import { PanelUserRepository } from '../../api/panel-user.repository.js';
import { SETTING_ROUTES, USER_ROUTES } from '../../api/user-write-sender.js';
import { validateArguments } from '../../domain/action-arguments.js';
import {
  SUBSCRIPTION_ACTIONS,
  type SubscriptionAction,
} from '../../domain/user-edits/subscription-actions.js';
import { proposeSubscriptionEdit } from '../../domain/user-edits/subscription-proposal.js';
import type { UserEditDraft } from '../../domain/user-edits/user-edit-draft.js';
import { UserEditTool } from '../../domain/user-edits/user-edit-tool.js';
import { DAY_COUNT, LimitsInput } from './limits.input.js';

class SubscriptionOpsInput extends LimitsInput {
  @Arg(argType.id, { description: "The panel's id, not SHM's" })
  user_id!: number;

  @Arg(argType.oneOf(Object.keys(SUBSCRIPTION_ACTIONS)))
  action!: keyof typeof SUBSCRIPTION_ACTIONS;

  @Arg(DAY_COUNT, { optional: true })
  days?: number;

  @Arg(argType.text(), { optional: true })
  hwid?: string;
}

@Tool({
  name: 'subscription_ops',
  description:
    'Plan a change to one panel user: status, expiry, limits, traffic reset, a new link, or removing devices. Billing is not changed.',
  input: SubscriptionOpsInput,
  output: WRITE_OUTPUT,
  backends: ['remna'],
  toolset: 'subscribers',
  access: 'rw',
})
export class SubscriptionOpsTool extends UserEditTool<SubscriptionOpsInput> {
  readonly writes = Object.values({ ...SETTING_ROUTES, ...USER_ROUTES });
  readonly job: JobCapability<SubscriptionOpsInput> = {
    unit: 'account',
    toArguments: ([{ id }]) => ({ user_id: id }),
  };

  constructor(
    private readonly users: PanelUserRepository,
    private readonly devices: DeviceRepository,
  ) {
    super();
  }

  async draftChange({ user_id, ...input }: SubscriptionOpsInput, call: ToolCall): Promise<UserEditDraft> {
    const action: SubscriptionAction = SUBSCRIPTION_ACTIONS[input.action];
    validateArguments(input, action);
    const user = await this.users.findById(user_id);
    if (!user) {
      throw new ToolError('target_not_found', `There is no such panel user: user_id=${user_id}`, {
        remedy: "user_id is the panel's id, not SHM's.",
      });
    }
    const devices = action.readsDevices ? await this.devices.listUserDeviceDetails(user_id) : undefined;
    return this.createDraft(proposeSubscriptionEdit(user, input, devices), call);
  }
}

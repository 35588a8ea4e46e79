import type { JobCapability } from '../../../jobs/index.js';
import { WRITE_OUTPUT } from '../../../plan/index.js';
import { Arg, argType, Tool, type ToolCall, ToolError } from '../../../toolkit/index.js';
import { PANEL_STATUSES } from '../../api/panel-user.schema.js';
import { BULK_ROUTES, SETTING_ROUTES } from '../../api/user-write-sender.js';
import { validateArguments } from '../../domain/action-arguments.js';
import { BULK_ACTIONS, type BulkAction, IDS_PER_REQUEST } from '../../domain/user-edits/bulk-actions.js';
import { proposeBulkEdit } from '../../domain/user-edits/bulk-proposal.js';
import { BulkTargetResolver } from '../../domain/user-edits/bulk-target-resolver.js';
import type { UserEditDraft } from '../../domain/user-edits/user-edit-draft.js';
import { UserEditTool } from '../../domain/user-edits/user-edit-tool.js';
import { selectUserEdits, type UserChange } from '../../domain/user-edits/user-edit.js';
import { prependNodeRemoval } from '../../domain/user-edits/write-stages.js';
import { DAY_COUNT, LimitsInput } from './limits.input.js';

class BulkOpsInput extends LimitsInput {
  @Arg(argType.oneOf(Object.keys(BULK_ACTIONS)))
  action!: keyof typeof BULK_ACTIONS;

  @Arg(argType.listOf(argType.id, { min: 1, max: IDS_PER_REQUEST }), {
    optional: true,
    description: 'Panel ids',
  })
  user_ids?: number[];

  @Arg(argType.oneOf(PANEL_STATUSES), { optional: true, description: 'For delete_by_status' })
  status?: string;

  @Arg(DAY_COUNT, { optional: true })
  extend_days?: number;

  @Arg(argType.oneOf(['ACTIVE', 'DISABLED']), { optional: true })
  set_status?: string;

  @Arg(argType.text({ max: 16, pattern: /^[A-Z0-9_]+$/ }), { optional: true })
  tag?: string;

  @Arg(argType.listOf(argType.uuid), { optional: true, description: 'update_squads replaces all' })
  squad_uuids?: string[];
}

@Tool({
  name: 'bulk_ops',
  description:
    'Plan one change to many panel users: those in user_ids, or with all_* everyone. Billing is not changed.',
  input: BulkOpsInput,
  output: WRITE_OUTPUT,
  backends: ['remna'],
  toolset: 'subscribers',
  access: 'rw',
})
export class BulkOpsTool extends UserEditTool<BulkOpsInput> {
  readonly writes = Object.values({ ...SETTING_ROUTES, ...BULK_ROUTES });
  readonly job: JobCapability<BulkOpsInput, UserChange> = {
    unit: 'account',
    toArguments: (members) => ({ user_ids: members.map(({ id }) => id) }),
    group: { maxSize: 100, selectChange: selectUserEdits },
  };

  constructor(private readonly targets: BulkTargetResolver) {
    super();
  }

  async draftChange(input: BulkOpsInput, call: ToolCall): Promise<UserEditDraft> {
    const action: BulkAction = BULK_ACTIONS[input.action];
    validateArguments(input, action);
    if (input.status === 'ACTIVE')
      throw new ToolError('precondition_failed', 'Users with status=ACTIVE cannot be deleted');
    const assertUserCount = this.createUserCountCheck(call);
    const [users, squads] = await Promise.all([
      input.user_ids
        ? this.targets.resolveByIds(input.user_ids, assertUserCount)
        : this.targets.resolveByStatus(input.status, assertUserCount),
      this.targets.requireSquads(input.squad_uuids ?? []),
    ]);
    return this.createDraft(prependNodeRemoval(proposeBulkEdit(users, input), squads), call);
  }
}

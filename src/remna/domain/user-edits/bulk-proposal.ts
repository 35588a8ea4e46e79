import { countBy } from 'es-toolkit';
import type { PanelUser } from '../../api/panel-user.schema.js';
import { BULK_ACTIONS, type BulkAction, type BulkArguments } from './bulk-actions.js';
import type { UserEditProposal } from './user-edit-draft.js';

export interface BulkRequest extends BulkArguments {
  action: keyof typeof BULK_ACTIONS;
}

const QUEUE_TIMEOUT_MS = 10_000;

const FLEET_SIDE_EFFECTS = [
  'Every node is sent a start request, and restarts Xray if its set of users has changed.',
  'A user created while this is applied is changed too, and is not covered by undo.',
];

export function proposeBulkEdit(users: PanelUser[], input: BulkRequest): UserEditProposal {
  const action: BulkAction = BULK_ACTIONS[input.action];
  const { plannedEdits, stages, asked } = action.planBatch(users, input);

  const { wholeFleet } = action;
  const affectedCount = wholeFleet ? users.length : plannedEdits.length;
  const unchangedCount = users.length - plannedEdits.length;
  const targetStatuses = countBy(plannedEdits, ({ user }) => user.status);
  return {
    asked: { action: input.action, ...asked },
    plannedEdits,
    stages,
    notes: [
      ...(wholeFleet ? FLEET_SIDE_EFFECTS : []),
      ...(unchangedCount > 0
        ? [`${unchangedCount} of the ${users.length} users already have the requested values.`]
        : []),
    ],
    before: {
      action: input.action,
      scope: wholeFleet ? 'fleet' : 'set',
      affectedCount,
      ...(wholeFleet ? { fleetTotal: users.length } : { userIds: plannedEdits.map(({ user }) => user.id) }),
      targetStatuses,
    },
    after: { op: input.action, ...asked },
    preconditions: plannedEdits.some(({ edit }) => edit.deleted) ? { targetStatuses } : {},
    queuedForMs: action.isQueued && QUEUE_TIMEOUT_MS,
    wholeFleet,
    fleetUsers: wholeFleet && users,
  };
}

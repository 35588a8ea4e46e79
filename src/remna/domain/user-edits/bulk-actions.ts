import { chunk, difference, union, uniq } from 'es-toolkit';
import { ToolError } from '../../../toolkit/index.js';
import type { Route } from '../../../upstream/route.js';
import type { PanelUser } from '../../api/panel-user.schema.js';
import { BULK_ROUTES, type PanelWrite, type WriteStages } from '../../api/user-write-sender.js';
import type { ArgumentRules } from '../action-arguments.js';
import { LIMIT_ARGUMENTS, type LimitArguments, parseLimits } from './limit-arguments.js';
import { formatIdList } from './side-effects.js';
import {
  createPlannedEdit,
  getUserSettings,
  hasChanges,
  planExtension,
  planFieldUpdate,
  type PlannedUserEdit,
  planRevocation,
  planTrafficReset,
  type UserFields,
} from './user-edit.js';
import { buildDisableWrites, buildPerUserWrites } from './write-stages.js';

export const IDS_PER_REQUEST = 500;

export interface BulkArguments extends LimitArguments {
  user_ids?: number[];
  status?: string;
  extend_days?: number;
  set_status?: string;
  tag?: string;
  squad_uuids?: string[];
}

interface PlannedBatch {
  plannedEdits: PlannedUserEdit[];
  stages: WriteStages;
  asked?: object;
}

export interface BulkAction extends ArgumentRules<BulkArguments> {
  /** The panel responds before it performs the write. */
  isQueued?: true;
  wholeFleet?: true;
  planBatch(users: PanelUser[], input: BulkArguments): PlannedBatch;
}

export const BULK_ACTIONS = {
  update: {
    required: ['user_ids'],
    requiredAnyOf: [...LIMIT_ARGUMENTS, 'expire_at', 'set_status', 'tag'],
    isQueued: true,
    planBatch(users, input) {
      const fields = { ...parseLimits(input), status: input.set_status, tag: input.tag };
      const plannedEdits = planFieldUpdates(users, fields);
      // The bulk route ignores DISABLED for anyone who is not ACTIVE.
      const skippedByBulkRoute = buildDisableWrites(
        plannedEdits.filter(({ user }) => user.status !== 'ACTIVE'),
      );
      return {
        plannedEdits,
        stages: [skippedByBulkRoute, buildBulkWrites(BULK_ROUTES.update, plannedEdits, { fields })],
        asked: { fields },
      };
    },
  },
  reset_traffic: {
    required: ['user_ids'],
    isQueued: true,
    planBatch: (users) => createBatch(BULK_ROUTES.resetTraffic, users.map(planTrafficReset)),
  },
  revoke_subscription: {
    required: ['user_ids'],
    isQueued: true,
    planBatch: (users) => createBatch(BULK_ROUTES.revoke, users.map(planRevocation)),
  },
  update_squads: createSquadAction((_current, requested) => requested),
  add_squads: createSquadAction(union),
  remove_squads: createSquadAction(difference),
  extend_expiration: {
    required: ['user_ids', 'extend_days'],
    planBatch(users, { extend_days: extendDays = 0 }) {
      const plannedEdits = users.map((user) => planExtension(user, extendDays));
      return {
        plannedEdits,
        stages: [buildBulkWrites(BULK_ROUTES.extend, plannedEdits, { extendDays })],
        asked: { extendDays },
      };
    },
  },
  delete: { required: ['user_ids'], planBatch: planDeletion },
  // By id, so that nobody who reaches the status after the plan is deleted.
  delete_by_status: { required: ['status'], planBatch: planDeletion },
  all_update: {
    requiredAnyOf: LIMIT_ARGUMENTS,
    isQueued: true,
    wholeFleet: true,
    planBatch(users, input) {
      const fields = parseLimits(input);
      const stages = [[{ route: BULK_ROUTES.updateAll, body: fields }]];
      return {
        plannedEdits: planFieldUpdates(users, fields).map(applyFleetReactivation(fields)),
        stages,
        asked: { fields },
      };
    },
  },
  all_reset_traffic: {
    isQueued: true,
    wholeFleet: true,
    planBatch(users) {
      const plannedEdits = users.map(planTrafficReset);
      // The fleet route resets a rolling month only on the day when it is due anyway.
      const skippedByBulkRoute = plannedEdits.filter(
        ({ user }) => user.trafficLimitStrategy === 'MONTH_ROLLING',
      );
      return {
        plannedEdits,
        stages: [
          [
            { route: BULK_ROUTES.resetAllTraffic },
            ...buildBulkWrites(BULK_ROUTES.resetTraffic, skippedByBulkRoute),
          ],
        ],
      };
    },
  },
  all_extend_expiration: {
    required: ['extend_days'],
    isQueued: true,
    wholeFleet: true,
    planBatch: (users, { extend_days: extendDays = 0 }) => ({
      plannedEdits: users.map((user) => planExtension(user, extendDays)),
      stages: [[{ route: BULK_ROUTES.extendAll, body: { extendDays } }]],
      asked: { extendDays },
    }),
  },
} satisfies Record<string, BulkAction>;

function createSquadAction(combineSquads: (current: string[], requested: string[]) => string[]): BulkAction {
  return {
    required: ['user_ids', 'squad_uuids'],
    planBatch(users, { squad_uuids = [] }) {
      const squads = uniq(squad_uuids).sort();
      const plannedEdits = users
        .map((user) => {
          const activeInternalSquads = combineSquads(
            getUserSettings(user).activeInternalSquads,
            squads,
          ).toSorted();
          return planFieldUpdate(user, { activeInternalSquads });
        })
        .filter(hasChanges);
      const writes = Map.groupBy(plannedEdits, ({ edit }) => edit.to.activeInternalSquads?.join())
        .values()
        .flatMap((group) => {
          const activeInternalSquads = group[0]?.edit.to.activeInternalSquads ?? [];
          // With an empty list, the bulk route returns 500 and leaves the users on the nodes.
          return activeInternalSquads.length > 0
            ? buildBulkWrites(BULK_ROUTES.updateSquads, group, { activeInternalSquads })
            : buildPerUserWrites(group).flat();
        });
      return { plannedEdits, stages: [[...writes]], asked: { squads } };
    },
  };
}

function planFieldUpdates(users: PanelUser[], fields: UserFields): PlannedUserEdit[] {
  return users.map((user) => planFieldUpdate(user, fields)).filter(hasChanges);
}

/** Unlike a single-user edit, the fleet route reactivates by used traffic, whether or not the limit rose. */
function applyFleetReactivation({
  trafficLimitBytes: limit,
}: UserFields): (plannedEdit: PlannedUserEdit) => PlannedUserEdit {
  return ({ user, edit }) => {
    const isWithinLimit = limit !== undefined && (limit === 0 || user.userTraffic.usedTrafficBytes < limit);
    return createPlannedEdit(user, {
      ...edit,
      revivedFrom: isWithinLimit && user.status === 'LIMITED' ? user.status : undefined,
    });
  };
}

function planDeletion(users: PanelUser[]): PlannedBatch {
  const activeIds = users.filter(({ status }) => status === 'ACTIVE').map(({ id }) => id);
  if (activeIds.length > 0)
    throw new ToolError(
      'precondition_failed',
      `Users with status=ACTIVE cannot be deleted; first disable ${formatIdList('user', activeIds)}`,
    );
  return createBatch(
    BULK_ROUTES.delete,
    users.map((user) => createPlannedEdit(user, { deleted: true })),
  );
}

function createBatch(route: Route<unknown>, plannedEdits: PlannedUserEdit[]): PlannedBatch {
  return { plannedEdits, stages: [buildBulkWrites(route, plannedEdits)] };
}

function buildBulkWrites(
  route: Route<unknown>,
  plannedEdits: PlannedUserEdit[],
  body: object = {},
): PanelWrite[] {
  const ids = plannedEdits.map(({ edit }) => edit.id);
  return chunk(ids, IDS_PER_REQUEST).map((userIds) => ({ route, body: { userIds, ...body } }));
}

import * as z from 'zod';
import type { PanelRouter } from '../http/panel-router.js';
import type { PanelState, PanelUser, UserChanges } from '../panel-state.js';
import { PanelError } from '../panel-error.js';
import { USER_STATUSES, type UserStatus } from '../users/user-record.js';
import { addDays, isIncludedInGlobalReset, replaceColumns } from '../users/user-rules.js';

type BulkFields = Omit<UserChanges, 'status'> & { status?: UserStatus };

const idsBody = z.object({ userIds: z.array(z.number()).min(1).max(500) });
const daysBody = z.object({ extendDays: z.int().min(1).max(9999) });
const squadsBody = z.object({ activeInternalSquads: z.array(z.uuid()) });
const statusBody = z.object({ status: z.enum(USER_STATUSES) });

export function registerUserBulkRoutes(
  router: PanelRouter,
  state: PanelState,
  fields: z.ZodType<BulkFields>,
): void {
  const { clock, scheduler, users } = state;
  const registerBulkRoute = (
    path: string,
    scope: string,
    status: 202 | 204,
    handle: (body: unknown) => void,
  ): void =>
    router.registerRoute(
      { method: 'post', path: `/users/bulk/${path}`, scope: `users:bulk-${scope}`, status },
      (request) => handle(request.body),
    );
  // Unknown ids are silently ignored.
  const findRequestedUsers = (body: unknown): PanelUser[] =>
    [...new Set(idsBody.parse(body).userIds)].flatMap((id) => users.findById(id) ?? []);
  const enqueueForUsers = (targets: PanelUser[], work: (user: PanelUser) => unknown): void =>
    scheduler.enqueueJob(() => targets.filter(({ id }) => users.findById(id)).forEach(work));

  registerBulkRoute('update', 'update-users', 202, (body) => {
    const changes = requireSettableStatus(z.object({ fields }).parse(body).fields);
    enqueueForUsers(findRequestedUsers(body), ({ id }) => state.updateUser(id, changes));
  });
  registerBulkRoute('reset-traffic', 'reset-traffic', 202, (body) =>
    enqueueForUsers(findRequestedUsers(body), ({ id }) => state.resetUserTraffic(id)),
  );
  registerBulkRoute('revoke-subscription', 'revoke-subscription', 202, (body) =>
    enqueueForUsers(findRequestedUsers(body), ({ id }) => state.revokeUser(id)),
  );
  registerBulkRoute('delete', 'delete', 204, (body) =>
    findRequestedUsers(body).forEach(({ id }) => state.deleteUser(id)),
  );
  registerBulkRoute('extend-expiration-date', 'extend-expiration-date', 204, (body) => {
    const { extendDays } = daysBody.parse(body);
    for (const user of findRequestedUsers(body)) addDays(user, extendDays, clock.now());
  });
  registerBulkRoute('update-squads', 'update-squads', 204, (body) => {
    const { activeInternalSquads } = squadsBody.parse(body);
    const targets = findRequestedUsers(body);
    const knownSquadCount = state.fleet.findSquads(activeInternalSquads).length;
    const isRejected =
      targets.length === 0 || knownSquadCount === 0 || knownSquadCount < activeInternalSquads.length;
    // The old memberships are removed first, and stay removed when adding the new ones fails.
    for (const { id } of targets)
      state.updateUser(id, { activeInternalSquads: isRejected ? [] : activeInternalSquads });
    if (isRejected) throw new PanelError('bulkSquadsFailed');
  });
  registerBulkRoute('delete-by-status', 'delete-by-status', 202, (body) => {
    const { status } = statusBody.parse(body);
    enqueueForUsers(
      users.listRows().filter((user) => user.status === status),
      ({ id }) => state.deleteUser(id),
    );
  });

  registerBulkRoute('all/update', 'all-update-users', 202, (body) => {
    const changes = requireSettableStatus(fields.parse(body));
    enqueueForUsers(users.listRows(), (user) =>
      users.updateUser(user, () => replaceColumns(user, changes, clock.now())),
    );
  });
  registerBulkRoute('all/reset-traffic', 'all-reset-traffic', 202, () =>
    enqueueForUsers(
      users.listRows().filter((user) => isIncludedInGlobalReset(user, clock.now())),
      ({ id }) => state.resetUserTraffic(id),
    ),
  );
  registerBulkRoute('all/extend-expiration-date', 'all-extend-expiration-date', 202, (body) => {
    const { extendDays } = daysBody.parse(body);
    enqueueForUsers(users.listRows(), (user) => addDays(user, extendDays, clock.now()));
  });
}

function requireSettableStatus({ status, ...changes }: BulkFields): UserChanges {
  if (status === 'LIMITED' || status === 'EXPIRED') throw new PanelError('statusNotSettable');
  return { ...changes, status };
}

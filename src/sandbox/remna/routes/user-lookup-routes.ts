import * as z from 'zod';
import { renderAccessibleNodes } from '../fleet/accessible-nodes-view.js';
import { createInternalError } from '../http/error-handlers.js';
import type { PanelRouter } from '../http/panel-router.js';
import { requireBigint, parseUserIdParam } from '../http/request-fields.js';
import { PanelError } from '../panel-error.js';
import type { PanelState, PanelUser, UserView } from '../panel-state.js';
import { getShortUuid } from '../users/user-credentials.js';

const resolveBody = z
  .object({ id: z.number(), shortUuid: z.string(), username: z.string() })
  .partial()
  .refine(
    (keys) => Object.keys(keys).length === 1,
    'Exactly one of id, shortUuid, or username must be provided',
  );

export function registerUserLookupRoutes(router: PanelRouter, state: PanelState): void {
  const { users } = state;
  const renderFoundUser = (user: PanelUser | undefined): UserView => {
    if (!user) throw new PanelError('userLookupMissed');
    return state.renderUser(user);
  };

  router.registerRoute(
    { method: 'get', path: '/users/by-username/:name', scope: 'users:by-username' },
    ({ params }) => renderFoundUser(users.findByUsername(String(params.name))),
  );

  router.registerRoute(
    { method: 'get', path: '/users/by-short-uuid/:key', scope: 'users:by-short-uuid' },
    ({ params }) => renderFoundUser(users.findByShortUuid(String(params.key))),
  );

  router.registerRoute({ method: 'get', path: '/users/:userId', scope: 'users:by-id' }, (request) => {
    const id = parseUserIdParam(request);
    if (!Number.isInteger(id)) throw createInternalError();
    return renderFoundUser(users.findById(requireBigint(id, 'userLookupFailed')));
  });

  router.registerRoute(
    { method: 'get', path: '/users/:userId/accessible-nodes', scope: 'users:accessible-nodes' },
    (request) => {
      const user = state.requireUser(requireBigint(parseUserIdParam(request), 'accessibleNodesFailed'));
      return { userId: user.id, activeNodes: renderAccessibleNodes(state.fleet, user.activeInternalSquads) };
    },
  );

  router.registerRoute(
    { method: 'post', path: '/users/resolve', scope: 'users:resolve', kind: 'read' },
    (request) => {
      const { id = 0, shortUuid = '', username = '' } = resolveBody.parse(request.body);
      requireBigint(id, 'serverError');
      const user = users.findById(id) ?? users.findByShortUuid(shortUuid) ?? users.findByUsername(username);
      if (!user) throw new PanelError('userNotFound');
      return { id: user.id, shortUuid: getShortUuid(user), username: user.username };
    },
  );
}

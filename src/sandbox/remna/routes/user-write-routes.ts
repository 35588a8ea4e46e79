import * as z from 'zod';
import type { PanelRouter } from '../http/panel-router.js';
import { requireBigint, dateTime, parseUserIdParam } from '../http/request-fields.js';
import type { PanelState } from '../panel-state.js';
import { RESET_STRATEGIES, USER_STATUSES } from '../users/user-record.js';
import { registerUserBulkRoutes } from './user-bulk-routes.js';

const password = z.string().min(8).max(32);

const quotaFields = {
  trafficLimitBytes: z.number().min(0).optional(),
  trafficLimitStrategy: z.enum(RESET_STRATEGIES).optional(),
};

const settableFields = {
  tag: z
    .string()
    .regex(/^[A-Z0-9_]+$/, 'Tag can only contain uppercase letters, numbers, underscores')
    .max(16)
    .nullish(),
  telegramId: z.number().nullish(),
  email: z.email().nullish(),
  activeInternalSquads: z.array(z.uuid()).optional(),
  externalSquadUuid: z.uuid().nullish(),
};

const createBody = z.object({
  username: z
    .string()
    .regex(/^[a-zA-Z0-9_-]+$/, 'Username can only contain letters, numbers, underscores and dashes')
    .min(3)
    .max(36),
  status: z.enum(USER_STATUSES).optional(),
  ...quotaFields,
  expireAt: dateTime,
  ...settableFields,
  description: z.string().optional(),
  hwidDeviceLimit: z.int().min(0).optional(),
  createdAt: dateTime.optional(),
  lastTrafficResetAt: dateTime.optional(),
  shortUuid: z.string().optional(),
  vlessUuid: z.guid().optional(),
  trojanPassword: password.optional(),
  ssPassword: password.optional(),
});

export function registerUserWriteRoutes(router: PanelRouter, state: PanelState): void {
  const futureDateTime = dateTime.refine(
    (time) => time > state.clock.now(),
    'Expiration date cannot be in the past',
  );
  const updateBody = z
    .object({
      id: z.number().optional(),
      username: z.string().optional(),
      status: z.enum(['ACTIVE', 'DISABLED']).optional(),
      ...quotaFields,
      expireAt: futureDateTime.optional(),
      ...settableFields,
      description: z.string().nullish(),
      hwidDeviceLimit: z.int().min(0).nullish(),
    })
    .refine(({ id, username }) => Boolean(username ?? id), 'At least one of username, id must be provided');

  const { id: _id, username: _username, activeInternalSquads: _squads, ...bulkFields } = updateBody.shape;
  registerUserBulkRoutes(
    router,
    state,
    z.object({ ...bulkFields, status: z.enum(USER_STATUSES).optional() }),
  );

  router.registerRoute({ method: 'post', path: '/users', scope: 'users:create', status: 201 }, (request) =>
    state.renderUser(state.addUser({ createdAt: state.clock.now(), ...createBody.parse(request.body) })),
  );

  router.registerRoute({ method: 'patch', path: '/users', scope: 'users:update' }, (request) => {
    const { id, username = '', ...changes } = updateBody.parse(request.body);
    const userId = requireBigint(id ?? state.users.findByUsername(username)?.id ?? 0, 'userUpdateFailed');
    return state.renderUser(state.updateUser(userId, changes));
  });

  router.registerRoute(
    { method: 'delete', path: '/users/:userId', scope: 'users:delete', status: 204 },
    (request) => state.deleteUser(requireBigint(parseUserIdParam(request), 'userDeleteFailed')),
  );
}

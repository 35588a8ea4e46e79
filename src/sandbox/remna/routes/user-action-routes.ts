import * as z from 'zod';
import type { PanelRouter } from '../http/panel-router.js';
import { requireBigint, parseUserIdParam } from '../http/request-fields.js';
import type { PanelErrorName } from '../panel-error.js';
import type { PanelState, PanelUser } from '../panel-state.js';

const extendBody = z.object({ days: z.number().min(1) });
const revokeBody = z
  .object({ revokeOnlyPasswords: z.boolean(), shortUuid: z.string().min(16).max(64) })
  .partial()
  .default({});

interface UserAction {
  name: string;
  /** The scope's endpoint, when it differs from `name`. */
  endpoint?: string;
  errorName: PanelErrorName;
  perform: (state: PanelState, id: number, body: unknown) => PanelUser;
}

const USER_ACTIONS: UserAction[] = [
  { name: 'enable', errorName: 'userEnableFailed', perform: (state, id) => state.enableUser(id) },
  { name: 'disable', errorName: 'userDisableFailed', perform: (state, id) => state.disableUser(id) },
  {
    name: 'reset-traffic',
    errorName: 'trafficResetFailed',
    perform: (state, id) => state.resetUserTraffic(id),
  },
  {
    name: 'revoke',
    endpoint: 'revoke-subscription',
    errorName: 'userRevokeFailed',
    perform: (state, id, body) => state.revokeUser(id, revokeBody.parse(body)),
  },
  {
    name: 'extend',
    errorName: 'userUpdateFailed',
    perform: (state, id, body) => state.extendUser(id, extendBody.parse(body).days),
  },
];

export function registerUserActionRoutes(router: PanelRouter, state: PanelState): void {
  for (const { name, endpoint = name, errorName, perform } of USER_ACTIONS) {
    router.registerRoute(
      { method: 'post', path: `/users/:userId/actions/${name}`, scope: `users:${endpoint}` },
      (request) =>
        state.renderUser(perform(state, requireBigint(parseUserIdParam(request), errorName), request.body)),
    );
  }
}

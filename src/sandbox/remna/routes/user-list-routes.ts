import * as z from 'zod';
import type { PanelRouter } from '../http/panel-router.js';
import { requireBigint } from '../http/request-fields.js';
import { tableQuery } from '../http/table-query.js';
import type { PanelState } from '../panel-state.js';
import { listUsers } from '../users/user-list.js';
import { RESET_STRATEGIES, USER_STATUSES } from '../users/user-record.js';
import { streamUsers } from '../users/user-stream.js';

const streamQuery = z.object({
  cursor: z.coerce.number().optional(),
  size: z.coerce.number().min(1).max(1000).default(250),
  status: z.enum(USER_STATUSES).optional(),
  trafficLimitStrategy: z.enum(RESET_STRATEGIES).optional(),
  telegramId: z.string().transform(Number).pipe(z.number().nonnegative()).optional(),
  email: z.email().optional(),
  tag: z.string().optional(),
  externalSquadUuid: z.uuid().optional(),
});

export function registerUserListRoutes(router: PanelRouter, state: PanelState): void {
  router.registerRoute({ method: 'get', path: '/users', scope: 'users:list' }, (request) => {
    const query = tableQuery.parse(request.query);
    const page = listUsers(state.users, { ...query, size: Math.min(query.size, state.maxPageSize) });
    return { ...page, users: page.users.map((user) => state.renderUser(user)) };
  });

  router.registerRoute({ method: 'get', path: '/users/stream', scope: 'users:stream' }, (request) => {
    const query = streamQuery.parse(request.query);
    for (const value of [query.size, query.cursor, query.telegramId])
      requireBigint(value ?? 0, 'userListFailed');
    const page = streamUsers(state.users, { ...query, size: Math.min(query.size, state.maxPageSize) });
    return { ...page, users: page.users.map((user) => state.renderUser(user)) };
  });

  router.registerRoute({ method: 'get', path: '/users/tags', scope: 'users:list-tags' }, () => {
    const tags = new Set(state.users.listRows().map((user) => user.tag));
    return { tags: [...tags].filter((tag) => tag !== null).sort() };
  });
}

import { omit } from 'es-toolkit';
import { addAccount } from '../db/accounts.js';
import { buildClientRow, PASSWORD_HASH } from '../db/defaults.js';
import type { ClientRow } from '../db/rows.js';
import { parseWritableValues } from '../db/writable-values.js';
import { createInternalError, createInsertError, toRowsResult, type RouteResult } from '../http/responses.js';
import type { ShmRouter } from '../http/shm-router.js';
import { toText, type JsonObject } from '../json.js';
import { compileLike } from '../list/conditions.js';
import { isSet, buildRequestFilter, type Page } from '../list/list.js';

const SEARCHED_COLUMNS = ['login', 'login2', 'full_name', 'phone', 'settings'] as const;

export function registerClientRoutes(router: ShmRouter): void {
  router.get('/admin/user', (params) => ({ ...listClients(router, params), unechoed: ['settings'] }));
  router.get('/admin/user/search', (params) => searchClients(router, params), { droppedOnV3: ['limit'] });
  router.put('/admin/user', (params) => createClient(router, params), { required: ['login', 'password'] });
  router.post('/admin/user', (params) => editClient(router, params), { required: ['user_id'] });
}

function listClients(router: ShmRouter, params: JsonObject): Page {
  if (isSet(params.user_id)) router.requireClient(params);
  const filter = buildRequestFilter(params, 'user_id');
  if (filter.settings) {
    if (typeof filter.settings === 'object') throw createInternalError();
    filter.settings = toText(filter.settings);
  }
  if (!('user_id' in filter)) filter.block ??= 0;
  return router.listPage({ table: router.shm.clients, params, filter });
}

function searchClients(router: ShmRouter, params: JsonObject): Page {
  const text = toText(params.text).trim();
  if (!text) return listClients(router, params);
  const contains = compileLike('text', `%${text}%`);
  const accountOwners = new Set(
    router.shm.accounts
      .listRows()
      .filter(({ login }) => contains(login))
      .map(({ user_id }) => user_id),
  );
  return router.listPage({
    table: router.shm.clients,
    params: omit(params, ['fields']),
    filter: { block: 0 },
    matches: (client) =>
      String(client.user_id) === text ||
      accountOwners.has(client.user_id) ||
      SEARCHED_COLUMNS.some((name) => contains(client[name])),
  });
}

function createClient(router: ShmRouter, params: JsonObject): RouteResult {
  const { clients, sessions, isV3 } = router.shm;
  const values = parseWritableValues<ClientRow>(clients, params);
  if (!values || hasLoginConflict(router, values)) throw createInsertError();
  const client = clients.insertRow({
    ...buildClientRow(toText(params.login), router.shm.getCurrentTime()),
    ...values,
  });
  // Before 3.0 the password is stored unhashed, and so cannot be signed in with.
  if (isV3) {
    clients.updateRow(client, { password: PASSWORD_HASH, settings: { ...client.settings, ip: '127.0.0.1' } });
    addAccount(router.shm, client.user_id, { login: client.login });
    sessions.setPassword(client.user_id, toText(params.password));
  }
  return toRowsResult(client);
}

function editClient(router: ShmRouter, params: JsonObject): RouteResult {
  const { clients } = router.shm;
  const client = router.requireClient(params);
  const changes = parseWritableValues<ClientRow>(clients, params);
  if (!changes || Object.keys(changes).length === 0 || hasLoginConflict(router, changes, client))
    return toRowsResult();
  return toRowsResult(clients.updateRow(client, changes));
}

function hasLoginConflict({ shm }: ShmRouter, values: Partial<ClientRow>, self?: ClientRow): boolean {
  return (['login', 'login2'] as const).some(
    (column) =>
      values[column] && shm.clients.findRows(column, values[column]).some((owner) => owner !== self),
  );
}

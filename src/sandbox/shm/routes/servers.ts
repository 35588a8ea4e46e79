import { buildServerRow } from '../db/defaults.js';
import type { ServerGroupRow, ServerRow } from '../db/rows.js';
import { parseWritableValues } from '../db/writable-values.js';
import { createInsertError, createNotFoundError, toRowsResult } from '../http/responses.js';
import type { ShmRouter } from '../http/shm-router.js';
import { toNumber, formatMysqlJson } from '../json.js';

const BUILT_IN_GROUPS = [1, 2];

export function registerServerRoutes(router: ShmRouter): void {
  const { servers, serverGroups, services } = router.shm;

  router.get('/admin/server', (params) => router.listPage({ table: servers, params }));

  router.put('/admin/server', (params) => {
    const values = parseWritableValues<ServerRow>(servers, params);
    if (!values?.transport) throw createInsertError();
    return toRowsResult(servers.insertRow({ ...buildServerRow(values.transport), ...values }));
  });

  router.post('/admin/server', (params) => {
    const server = requireFound(servers.getRow(toNumber(params.server_id)));
    const changes = parseWritableValues<ServerRow>(servers, params);
    return changes ? toRowsResult(servers.updateRow(server, changes)) : toRowsResult();
  });

  // A rejected deletion also returns 200.
  router.delete('/admin/server', (params) => {
    const server = requireFound(servers.getRow(toNumber(params.server_id)));
    const isInUse = services
      .listRows()
      .some(
        ({ status, settings }) => status !== 'REMOVED' && toNumber(settings?.server_id) === server.server_id,
      );
    if (isInUse) return toRowsResult(null);
    servers.removeRow(server);
    return toRowsResult('1');
  });

  router.get('/admin/server/group', (params) =>
    router.listPage({
      table: serverGroups,
      params,
      renderRow: (group) => ({ ...group, settings: group.settings && formatMysqlJson(group.settings) }),
    }),
  );

  router.put('/admin/server/group', (params) => {
    const values = parseWritableValues<ServerGroupRow>(serverGroups, params);
    if (!values) throw createInsertError();
    return toRowsResult(
      serverGroups.insertRow({ name: null, transport: 'ssh', type: 'random', settings: null, ...values }),
    );
  });

  router.post('/admin/server/group', (params) => {
    const group = requireFound(serverGroups.getRow(toNumber(params.group_id)));
    const changes = parseWritableValues<ServerGroupRow>(serverGroups, params);
    return changes ? toRowsResult(serverGroups.updateRow(group, changes)) : toRowsResult();
  });

  // Its servers are left without a group.
  router.delete('/admin/server/group', (params) => {
    const group = requireFound(serverGroups.getRow(toNumber(params.group_id)));
    if (BUILT_IN_GROUPS.includes(group.group_id)) return toRowsResult(null);
    serverGroups.removeRow(group);
    return toRowsResult('1');
  });
}

function requireFound<Row>(row: Row | undefined): Row {
  if (!row) throw createNotFoundError();
  return row;
}

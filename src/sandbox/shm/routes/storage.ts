import { omit } from 'es-toolkit';
import { ADMIN } from '../db/fresh-install.js';
import type { StorageRow } from '../db/rows.js';
import {
  createInternalError,
  JSON_TYPE,
  createNotFoundError,
  createApiError,
  toRowsResult,
  type RouteResult,
} from '../http/responses.js';
import type { ShmRouter } from '../http/shm-router.js';
import { toNumber, toText, type JsonObject } from '../json.js';

const MAX_NAME_LENGTH = 32;
const required = ['user_id', 'name'];

export function registerStorageRoutes(router: ShmRouter): void {
  const { storage } = router.shm;

  const requireEntry = (params: JsonObject): StorageRow => {
    const row = storage.findEntry(toNumber(params.user_id), toText(params.name));
    if (!row) throw createNotFoundError();
    return row;
  };

  router.get('/admin/storage/manage', (params) =>
    router.listPage({
      table: storage,
      params,
      visibleKey: 'name',
      renderRow: (row) => omit(row, ['id', 'data']),
    }),
  );

  // A missing row and a wrong `user_id` both return 200 with an empty body.
  router.get(
    '/admin/storage/manage/:name',
    (params) => {
      const data = storage.findEntry(toNumber(params.user_id), toText(params.name))?.data ?? '';
      const contentType = params.format === 'json' ? JSON_TYPE : 'application/octet-stream; charset=utf-8';
      return { status: 200, contentType, text: typeof data === 'string' ? data : JSON.stringify(data) };
    },
    { required },
  );

  router.put('/admin/storage/manage', (params) => createEntry(router, params));

  // Anything but an object erases the data, and is reported as a success.
  router.post(
    '/admin/storage/manage{/:name}',
    (params) => {
      storage.updateRow(requireEntry(params), { data: typeof params.data === 'object' ? params.data : null });
      return buildSaveResult(params.data);
    },
    { required },
  );

  router.delete(
    '/admin/storage/manage',
    (params) => {
      storage.removeRow(requireEntry(params));
      return toRowsResult(null);
    },
    { required },
  );
}

function createEntry(router: ShmRouter, params: JsonObject): RouteResult {
  const { storage } = router.shm;
  const name = toText(params.name);
  if (!name) throw createApiError(400, 'Name is required');
  const { user_id } = router.requireClient({ user_id: ADMIN.userId, ...params }, createInternalError());
  if (name.length > MAX_NAME_LENGTH || storage.findEntry(user_id, name)) {
    throw createApiError(400, "Can't save the data. Perhaps the record already exists?");
  }
  const row = storage.addEntry(
    user_id,
    name,
    typeof params.data === 'object' ? params.data : toText(params.data),
  );
  storage.updateRow(row, { user_service_id: toNumber(params.user_service_id) || null });
  return buildSaveResult(params.data);
}

function buildSaveResult(data: unknown): RouteResult {
  return toRowsResult({
    length: data && typeof data === 'object' ? JSON.stringify(data).length : null,
    result: 'successful',
  });
}

import { randomBytes } from 'node:crypto';
import { omit, pick } from 'es-toolkit';
import {
  createInternalError,
  createApiError,
  createNotFoundError,
  toRowsResult,
  type RouteResult,
} from '../http/responses.js';
import type { ShmRouter } from '../http/shm-router.js';
import { toNumber, toObject, toText, type JsonObject } from '../json.js';
import { isSet } from '../list/list.js';

const DEFAULT_SETTINGS = { count: 1, length: 10, prefix: '', quantity: 1 };

export function registerPromoRoutes(router: ShmRouter): void {
  const { promos, isV3 } = router.shm;

  router.get('/admin/promo', (params) => {
    if (isV3 && !/^\d*$/.test(toText(params.id))) throw createApiError(400, "Field 'id' must be an integer");
    return router.listPage({
      table: promos,
      params,
      visibleKey: 'id',
      renderRow: (row) => omit(row, ['row_id']),
    });
  });
  router.put('/admin/promo', (params) => createPromoCodes(router, params), {
    droppedOnV3: ['code', 'count', 'length', 'prefix', 'quantity'],
  });
  router.post('/admin/promo', (params) => updatePromoCode(router, params));
}

/** A column that the request omits is cleared. */
function updatePromoCode(router: ShmRouter, params: JsonObject): RouteResult {
  const { promos } = router.shm;
  const { user_id } = router.requireClientOrAdmin(params, createInternalError());
  const rows = promos.findRows('id', toText(params.id));
  if (rows.length === 0) throw createNotFoundError();
  const row = rows.find((each) => each.user_id === user_id);
  if (!row) throw createApiError(400, 'promocode not found');
  // `template_id` is NOT NULL, so the statement fails without it, and SHM still returns the row.
  if (isSet(params.template_id))
    promos.updateRow(row, {
      template_id: toText(params.template_id),
      expire: toText(params.expire) || null,
      settings: toObject(params.settings) ?? null,
    });
  return toRowsResult(omit(row, ['row_id']));
}

/** Only a reusable code takes the `code` parameter. */
function createPromoCodes(router: ShmRouter, params: JsonObject): RouteResult {
  const { promos } = router.shm;
  if (!isSet(params.template_id)) throw createApiError(400, 'template_id required');
  const { user_id } = router.requireClientOrAdmin(params, createInternalError());
  const settings: JsonObject = {
    reusable: 0,
    status: 1,
    ...(toObject(params.settings) ?? DEFAULT_SETTINGS),
    ...pick(params, ['count', 'length', 'prefix', 'quantity']),
  };
  const length = Math.max(toNumber(settings.length) || DEFAULT_SETTINGS.length, 0);
  const generateCode = (): string =>
    toText(settings.prefix) + randomBytes(length).toString('hex').slice(0, length).toUpperCase();
  const codes = isSet(settings.reusable)
    ? [toText(params.code).replace(/ +$/, '') || generateCode()]
    : Array.from({ length: toNumber(settings.count) }, generateCode);
  const insertCode = (id: string): string | null => {
    if (promos.findRows('id', id).some((row) => row.user_id === user_id)) return null;
    const terms = {
      template_id: toText(params.template_id),
      expire: toText(params.expire) || null,
      settings,
    };
    return promos.insertRow({
      id,
      user_id,
      created: router.shm.getCurrentTime(),
      used: null,
      used_by: null,
      ...terms,
    }).id;
  };
  return toRowsResult(...codes.map(insertCode));
}

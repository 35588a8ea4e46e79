import { uniq } from 'es-toolkit';
import { buildPriceList } from '../billing/price-list.js';
import { buildTariffRow } from '../db/defaults.js';
import type { EventRow, TariffRow } from '../db/rows.js';
import { parseWritableValues } from '../db/writable-values.js';
import {
  createInternalError,
  createInsertError,
  createNotFoundError,
  createApiError,
  toRowsResult,
} from '../http/responses.js';
import type { ShmRouter } from '../http/shm-router.js';
import { toNumber, toText } from '../json.js';
import { buildRequestFilter } from '../list/list.js';

export function registerCatalogueRoutes(router: ShmRouter): void {
  const { tariffs, events } = router.shm;

  router.get('/admin/service', (params) => {
    const filter = buildRequestFilter(params, 'service_id');
    if (!('service_id' in filter)) filter.deleted ??= 0;
    return router.listPage({ table: tariffs, params, filter });
  });

  router.put(
    '/admin/service',
    (params) => {
      if (router.shm.isV3 && Array.isArray(params.children))
        throw createApiError(400, "Field 'children' must be an object");
      const values = parseWritableValues<TariffRow>(tariffs, params);
      if (!values) throw createInsertError();
      return toRowsResult(tariffs.insertRow({ ...buildTariffRow(toText(params.name), 0), ...values }));
    },
    { required: ['name', 'cost', 'category'] },
  );

  router.post(
    '/admin/service',
    (params) => {
      const tariff = tariffs.getRow(toNumber(params.service_id));
      if (!tariff) throw createNotFoundError();
      const values = parseWritableValues<TariffRow>(tariffs, params);
      return values ? toRowsResult(tariffs.updateRow(tariff, values)) : toRowsResult();
    },
    { required: ['service_id'] },
  );

  for (const path of ['/admin/service/order', '/service/order']) {
    router.get(path, (params) =>
      toRowsResult(...buildPriceList(router.shm, router.requireClientOrAdmin(params, createInternalError()))),
    );
  }

  router.get(
    '/admin/service/children',
    (params) => {
      const parent = tariffs.getRow(toNumber(params.service_id));
      if (!parent) return { data: [[]], items: 0 };
      const children = (parent.children ?? []).map(({ service_id, qnt = 1 }) => ({
        ...tariffs.getRow(toNumber(service_id)),
        service_id: toText(service_id),
        qnt,
      }));
      return toRowsResult(...children);
    },
    { required: ['service_id'] },
  );

  router.get('/admin/user/service/categories', () =>
    toRowsResult(...uniq(tariffs.listRows().map(({ category }) => category))),
  );

  router.get('/admin/service/event', (params) => router.listPage({ table: events, params }));

  router.put(
    '/admin/service/event',
    (params) => {
      const values = parseWritableValues<EventRow>(events, params);
      if (!values) throw createInsertError();
      const defaults = { kind: 'UserService', title: '', name: '', server_gid: null, settings: null };
      return toRowsResult(events.insertRow({ ...defaults, ...values }));
    },
    { required: ['title', 'name'] },
  );
}

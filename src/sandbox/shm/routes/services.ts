import { mapValues, omit } from 'es-toolkit';
import type { ServiceRow, TariffRow } from '../db/rows.js';
import { createInternalError } from '../http/responses.js';
import type { ShmRouter } from '../http/shm-router.js';
import { toText, type JsonObject } from '../json.js';
import { compileCondition, compileLike, QueryError } from '../list/conditions.js';
import { isSet, parseFilter, type Page } from '../list/list.js';
import type { ShmState } from '../shm-state.js';

// The count comes from whichever query ran before the one that failed.
const FAILED_QUERY: Page = { data: [], items: 1 };

export function registerServiceRoutes(router: ShmRouter): void {
  router.get(
    '/admin/user/service',
    (params) => {
      const filter = parseFilter(params);
      try {
        return { ...listServices(router, params, filter), unechoed: ['settings', 'name', 'next'] };
      } catch (error) {
        if (error instanceof QueryError) return FAILED_QUERY;
        throw error;
      }
    },
    { droppedOnV3: ['usi'] },
  );
}

/** A service joined to its tariff, whose columns come untyped at the top level and typed under `services`. */
export function renderService(shm: ShmState, service: ServiceRow): JsonObject {
  const tariff = shm.tariffs.requireRow(service.service_id);
  const untyped = mapValues(tariff, (value) => (value === null ? null : toText(value)));
  return Object.assign(untyped, service, {
    cost: tariff.cost.toFixed(2),
    period: tariff.period.toFixed(4),
    settings: service.settings ?? {},
    services: tariff,
    withdraws: shm.withdrawals.getRow(service.withdraw_id),
  });
}

function listServices(router: ShmRouter, params: JsonObject, requested: JsonObject): Page {
  const { shm } = router;
  const direction = toText(params.sort_direction ?? 'desc');
  if (!/^(asc|desc)$/i.test(direction)) throw createInternalError();
  if (!/^\d*$/.test(toText(params.limit))) throw new QueryError(`Malformed limit=${toText(params.limit)}`);

  // Both joined tables have the column, and only a top-level `next` is qualified.
  if (JSON.stringify(requested['-or'] ?? null).includes('"next":'))
    throw new QueryError('Ambiguous column next');

  const matchesTariff = compileTariffFilter(params, requested);
  const page = router.listPage({
    table: shm.services,
    params: omit(params, ['fields']),
    filter: buildServiceFilter(params, requested),
    matches: (service) => matchesTariff(shm.tariffs.requireRow(service.service_id)),
    renderRow: (service) => renderService(shm, service),
  });
  // SHM sorts the page a second time, and that pass recognises only lower-case `desc`.
  if (direction !== 'desc' && direction.toLowerCase() === 'desc') page.data.reverse();
  return page;
}

function buildServiceFilter(params: JsonObject, requested: JsonObject): JsonObject {
  const filter = omit(requested, ['next']);
  if (!('user_service_id' in filter)) {
    filter.parent ??= null;
    filter.status ??= { '!=': 'REMOVED' };
  }
  if (isSet(params.user_id)) filter.user_id = params.user_id;
  if (isSet(params.usi)) filter.user_service_id = params.usi;
  return filter;
}

function compileTariffFilter(params: JsonObject, filter: JsonObject): (tariff: TariffRow) => boolean {
  const category = params.category ?? filter.category;
  const hasCategory = isSet(category) ? compileLike('text', toText(category)) : undefined;
  const hasName = filter.name ? compileCondition('text', filter.name) : undefined;
  const hasNext = filter.next ? compileCondition('number', filter.next) : undefined;
  return (tariff) =>
    (hasCategory?.(tariff.category) ?? true) &&
    (hasName?.(tariff.name) ?? true) &&
    (hasNext?.(tariff.next) ?? true);
}

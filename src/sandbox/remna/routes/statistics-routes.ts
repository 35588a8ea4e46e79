import { sumBy } from 'es-toolkit';
import * as z from 'zod';
import { GIB } from '../../units.js';
import { formatUtcDay } from '../activity/usage-table.js';
import { sumBytes } from '../activity/usage-views.js';
import type { PanelRouter } from '../http/panel-router.js';
import { formatIsoTime } from '../iso-time.js';
import { throwPanelError } from '../panel-error.js';
import type { PanelState } from '../panel-state.js';

const dateTime = z.iso.datetime({ offset: true }).transform(Date.parse);
const digestQuery = z.object({ start: dateTime, end: dateTime });

const RAM_PER_NODE = 2 * GIB;
const CORES_PER_NODE = 2;
/** Constant, so that reading the counters does not change them. */
const ROUTE_COUNTS = [
  { method: 'GET', route: '/api/users/by-username/:username', count: 5210 },
  { method: 'PATCH', route: '/api/users', count: 1433 },
  { method: 'POST', route: '/api/users', count: 212 },
  { method: 'GET', route: '/api/nodes', count: 96 },
];

export function registerStatisticsRoutes(router: PanelRouter, state: PanelState): void {
  router.registerRoute({ method: 'get', path: '/system/stats/recap', scope: 'system:recap' }, () =>
    renderRecap(state),
  );

  router.registerRoute({ method: 'get', path: '/system/stats/digest', scope: 'system:digest' }, (request) => {
    const { start, end } = digestQuery.parse(request.query);
    return start > end ? throwPanelError('reversedRange') : renderDigest(state, start, end);
  });

  router.registerRoute({ method: 'get', path: '/system/stats/http', scope: 'system:http' }, () => ({
    routes: ROUTE_COUNTS,
    total: sumBy(ROUTE_COUNTS, ({ count }) => count),
  }));
}

/** Country, memory and core totals exclude nodes that are not connected. */
function renderRecap({ users, usage, fleet, clock }: PanelState): object {
  const monthStart = `${formatUtcDay(clock.now()).slice(0, 7)}-01`;
  const reporting = fleet.nodes.filter(({ condition }) => condition === 'connected');
  return {
    thisMonth: {
      users: users.listRows().filter(({ createdAt }) => createdAt >= Date.parse(monthStart)).length,
      traffic: String(sumBytes(usage.listRows().filter(({ date }) => date >= monthStart))),
    },
    total: {
      users: users.size,
      nodes: fleet.nodes.length,
      traffic: String(sumBytes(usage.listRows())),
      nodesRam: String(reporting.length * RAM_PER_NODE),
      nodesCpuCores: reporting.length * CORES_PER_NODE,
      distinctCountries: new Set(reporting.map(({ countryCode }) => countryCode)).size,
    },
    version: '3.3.2',
    initDate: formatIsoTime(fleet.profiles[0]?.createdAt ?? clock.startedAt),
  };
}

function renderDigest({ users, usage, devices }: PanelState, start: number, end: number): object {
  const isInRange = (time: number): boolean => time >= start && time < end;
  const created = new Set(
    users
      .listRows()
      .filter(({ createdAt }) => isInRange(createdAt))
      .map(({ id }) => id),
  );
  const records = usage.listRows().filter(({ date }) => isInRange(Date.parse(date)));
  return {
    users: {
      createdCount: created.size,
      expiredCount: users.listRows().filter(({ expireAt }) => isInRange(expireAt)).length,
    },
    traffic: {
      totalBytes: String(sumBytes(records)),
      byUsersCreatedInRangeBytes: String(sumBytes(records.filter(({ userId }) => created.has(userId)))),
    },
    hwidDevices: {
      createdCount: devices.listRows().filter(({ createdAt }) => isInRange(Date.parse(createdAt))).length,
    },
  };
}

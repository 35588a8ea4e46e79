import { countBy, sortBy } from 'es-toolkit';
import { HOUR_MS } from '../../units.js';
import { countApps } from '../activity/device-stats.js';
import { paginateTable } from '../activity/table-page.js';
import type { PanelRouter } from '../http/panel-router.js';
import { parseUserIdParam } from '../http/request-fields.js';
import { tableQuery } from '../http/table-query.js';
import type { PanelState } from '../panel-state.js';

const HOURLY_WINDOW_MS = 48 * HOUR_MS;

export function registerRequestHistoryRoutes(router: PanelRouter, state: PanelState): void {
  const { requests, clock } = state;

  router.registerRoute(
    {
      method: 'get',
      path: '/users/:userId/subscription-request-history',
      scope: 'users:subscription-request-history',
    },
    (request) => {
      const records = requests.listByUser(state.requireUser(parseUserIdParam(request)).id);
      return { total: records.length, records };
    },
  );

  router.registerRoute(
    { method: 'get', path: '/subscription-request-history', scope: 'subscription-request-history:list' },
    (request) => {
      const { total, rows } = paginateTable(
        requests.listRows(),
        tableQuery.parse(request.query),
        'requestAt',
        state.maxPageSize,
      );
      return { total, records: rows };
    },
  );

  router.registerRoute(
    {
      method: 'get',
      path: '/subscription-request-history/stats',
      scope: 'subscription-request-history:stats',
    },
    () => {
      const all = requests.listRows();
      const recent = all.filter(({ requestAt }) => Date.parse(requestAt) >= clock.now() - HOURLY_WINDOW_MS);
      const hours = Object.entries(
        countBy(recent, ({ requestAt }) => `${requestAt.slice(0, 13)}:00:00.000Z`),
      );
      return {
        byParsedApp: countApps(all.map(({ userAgent }) => userAgent)),
        hourlyRequestStats: sortBy(
          hours.map(([dateTime, requestCount]) => ({ dateTime, requestCount })),
          ['dateTime'],
        ),
      };
    },
  );
}

import * as z from 'zod';
import { computeDeviceStats, rankUsersByDeviceCount } from '../activity/device-stats.js';
import { paginateTable } from '../activity/table-page.js';
import type { PanelRouter } from '../http/panel-router.js';
import { requireBigint, parseUserIdParam } from '../http/request-fields.js';
import { tableQuery } from '../http/table-query.js';
import { PanelError } from '../panel-error.js';
import type { PanelState } from '../panel-state.js';

const optionalText = z.string().optional();
const createBody = z.object({
  hwid: z.string().regex(/^[a-zA-Z0-9=-]{10,64}$/),
  userId: z.number(),
  platform: optionalText,
  osVersion: optionalText,
  deviceModel: optionalText,
  userAgent: optionalText,
  requestIp: optionalText,
});

const ownerBody = z.object({ userId: z.number() });

const topUsersQuery = z.object({
  start: z.coerce.number().default(0),
  size: z.coerce.number().min(1).max(100, 'Size (limit) must be less than 100').default(5),
});

export function registerDeviceRoutes(router: PanelRouter, state: PanelState): void {
  const renderUserDevices = (userId: number): object => {
    const devices = state.devices.listByUser(state.requireUser(userId).id);
    return { total: devices.length, devices };
  };

  router.registerRoute(
    { method: 'get', path: '/hwid/devices', scope: 'hwid-user-devices:list' },
    (request) => {
      const query = tableQuery.parse(request.query);
      const { total, rows } = paginateTable(state.devices.listRows(), query, 'createdAt', state.maxPageSize);
      return { total, devices: rows };
    },
  );

  router.registerRoute({ method: 'get', path: '/hwid/devices/stats', scope: 'hwid-user-devices:stats' }, () =>
    computeDeviceStats(state.devices.listRows()),
  );

  router.registerRoute(
    { method: 'get', path: '/hwid/devices/top-users', scope: 'hwid-user-devices:top-users' },
    (request) => {
      const { start, size } = topUsersQuery.parse(request.query);
      const ranking = rankUsersByDeviceCount(state.devices.listRows());
      const users = ranking
        .slice(start, start + size)
        .map((row) => ({ username: state.requireUser(row.id).username, ...row }));
      return { users, total: ranking.length };
    },
  );

  router.registerRoute(
    { method: 'get', path: '/hwid/devices/:userId', scope: 'hwid-user-devices:list-by-user' },
    (request) => renderUserDevices(requireBigint(parseUserIdParam(request), 'deviceListFailed')),
  );

  router.registerRoute(
    { method: 'post', path: '/hwid/devices', scope: 'hwid-user-devices:create' },
    (request) => {
      const { userId, ...device } = createBody.parse(request.body);
      const user = state.requireUser(requireBigint(userId, 'deviceCreateFailed'));
      if (state.isDeviceLimitReached(user)) throw new PanelError('deviceLimitReached');
      state.addDevice(user.id, {
        ...device,
        createdAt: state.clock.now(),
      });
      return renderUserDevices(userId);
    },
  );

  router.registerRoute(
    { method: 'post', path: '/hwid/devices/delete', scope: 'hwid-user-devices:delete' },
    (request) => {
      const { userId, hwid } = ownerBody.extend({ hwid: z.string() }).parse(request.body);
      state.devices.removeDevice(state.requireUser(userId).id, hwid);
      return renderUserDevices(userId);
    },
  );

  router.registerRoute(
    { method: 'post', path: '/hwid/devices/delete-all', scope: 'hwid-user-devices:delete-all' },
    (request) => {
      const { userId } = ownerBody.parse(request.body);
      state.devices.removeByUser(userId);
      return renderUserDevices(userId);
    },
  );
}

import { countBy, orderBy, round } from 'es-toolkit';
import type { PanelDevice } from '../users/device-table.js';

/** Sorted by descending count. */
export function countApps(userAgents: readonly (string | null)[]): { app: string; count: number }[] {
  const apps = userAgents.filter((agent) => agent !== null).map((agent) => agent.split('/')[0] ?? '');
  const counts = Object.entries(countBy(apps, (app) => app)).map(([app, count]) => ({ app, count }));
  return orderBy(counts, ['count'], ['desc']);
}

export function rankUsersByDeviceCount(
  devices: readonly PanelDevice[],
): { id: number; devicesCount: number }[] {
  const counts = Object.entries(countBy(devices, ({ userId }) => userId));
  const users = counts.map(([id, devicesCount]) => ({ id: Number(id), devicesCount }));
  return orderBy(users, ['devicesCount', 'id'], ['desc', 'asc']);
}

/** A device without `platform` or `userAgent` is counted in `stats` but not in `byPlatform`. */
export function computeDeviceStats(devices: readonly PanelDevice[]): object {
  const identifiedDevices = devices.filter(
    ({ platform, userAgent }) => platform !== null && userAgent !== null,
  );
  const platforms = [...Map.groupBy(identifiedDevices, ({ platform }) => String(platform))].map(
    ([platform, rows]) => ({
      platform,
      count: rows.length,
      byApp: countApps(rows.map(({ userAgent }) => userAgent)),
    }),
  );
  const users = new Set(devices.map(({ userId }) => userId)).size;
  return {
    byPlatform: orderBy(platforms, ['count'], ['desc']),
    stats: {
      totalUniqueDevices: new Set(devices.map(({ hwid }) => hwid)).size,
      totalHwidDevices: devices.length,
      averageHwidDevicesPerUser: users && round(devices.length / users, 2),
    },
  };
}

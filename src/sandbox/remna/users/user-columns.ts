import { getCredentials, getShortUuid } from './user-credentials.js';
import type { PanelUser } from './user-record.js';

export type Cell = string | number | null;

export interface Column {
  type: 'text' | 'number' | 'time';
  read: (user: PanelUser) => Cell;
}

function defineColumns(type: Column['type'], readers: Record<string, Column['read']>): [string, Column][] {
  return Object.entries(readers).map(([name, read]) => [name, { type, read }]);
}

/** The columns that the user list can be filtered and sorted by, under their API names. */
export const USER_COLUMNS: ReadonlyMap<string, Column> = new Map([
  ...defineColumns('text', {
    username: (user) => user.username,
    status: (user) => user.status,
    email: (user) => user.email,
    tag: (user) => user.tag,
    description: (user) => user.description,
    externalSquadUuid: (user) => user.externalSquadUuid,
    shortUuid: getShortUuid,
    vlessUuid: (user) => getCredentials(user).vlessUuid,
    trojanPassword: (user) => getCredentials(user).trojanPassword,
  }),
  ...defineColumns('number', {
    id: (user) => user.id,
    telegramId: (user) => user.telegramId,
    hwidDeviceLimit: (user) => user.hwidDeviceLimit,
    trafficLimitBytes: (user) => user.trafficLimitBytes,
    usedTrafficBytes: (user) => user.usedTrafficBytes,
    'userTraffic.lifetimeUsedTrafficBytes': (user) => user.lifetimeUsedTrafficBytes,
  }),
  ...defineColumns('time', {
    createdAt: (user) => user.createdAt,
    expireAt: (user) => user.expireAt,
    lastTrafficResetAt: (user) => user.lastTrafficResetAt,
    subRevokedAt: (user) => user.subRevokedAt,
    'userTraffic.onlineAt': (user) => user.onlineAt,
    'userTraffic.firstConnectedAt': (user) => user.firstConnectedAt,
  }),
]);

export function compareCells(left: string | number, right: string | number): number {
  return Number(left > right) - Number(left < right);
}

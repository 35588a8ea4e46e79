import { Injectable } from '@nestjs/common';
import type { Page, PageRequest } from '../../upstream/page.js';
import type { Route } from '../../upstream/route.js';
import {
  type Device,
  type DeviceDetails,
  deviceDetailsSchema,
  type DeviceOwner,
  deviceOwnerSchema,
  deviceSchema,
  type DeviceStats,
  deviceStatsSchema,
} from './device.schema.js';
import { definePanelRoute } from './panel-route.js';
import { createListSchema, createPageSchema, RemnaClient } from './remna.client.js';

const LIST_USER_DEVICES = definePanelRoute(
  'GET /api/hwid/devices/{id}',
  createListSchema('devices', deviceSchema),
);
const LIST_USER_DEVICE_DETAILS = definePanelRoute(
  'GET /api/hwid/devices/{id}',
  createListSchema('devices', deviceDetailsSchema),
);

const LIST_DEVICES = definePanelRoute(
  'GET /api/hwid/devices',
  createPageSchema('devices', deviceDetailsSchema),
);

const GET_STATS = definePanelRoute('GET /api/hwid/devices/stats', deviceStatsSchema);

const LIST_TOP_USERS = definePanelRoute(
  'GET /api/hwid/devices/top-users',
  createPageSchema('users', deviceOwnerSchema),
);

export const MAX_TOP_USERS = 100;

/** The panel's own order has no tie-breaker, so its pages can repeat and skip rows. */
const NEWEST_FIRST = JSON.stringify([
  { id: 'createdAt', desc: true },
  { id: 'userId', desc: false },
  { id: 'hwid', desc: false },
]);

@Injectable()
export class DeviceRepository {
  constructor(private readonly remna: RemnaClient) {}

  listUserDevices(userId: number): Promise<Device[]> {
    return this.fetchUserDevices(LIST_USER_DEVICES, userId);
  }

  listUserDeviceDetails(userId: number): Promise<DeviceDetails[]> {
    return this.fetchUserDevices(LIST_USER_DEVICE_DETAILS, userId);
  }

  /** Newest first. A device that is on several accounts has a row for each. */
  listPage(pageRequest: PageRequest): Promise<Page<DeviceDetails>> {
    return this.remna.listPage(LIST_DEVICES, {
      ...pageRequest,
      query: { sorting: NEWEST_FIRST },
      getRowId: ({ userId, hwid }) => `${userId} ${hwid}`,
    });
  }

  getStats(): Promise<DeviceStats> {
    return this.remna.call(GET_STATS);
  }

  /** Most devices first. The total counts the users who have any. */
  listTopUsers(limit: number): Promise<Page<DeviceOwner>> {
    return this.remna.listPage(LIST_TOP_USERS, {
      limit: Math.min(limit, MAX_TOP_USERS),
      getRowId: ({ userId }) => userId,
    });
  }

  private async fetchUserDevices<Row extends Device>(source: Route<Row[]>, userId: number): Promise<Row[]> {
    const devices = await this.remna.call(source, { params: { id: userId } });
    if (devices.every((device) => device.userId === userId)) return devices;
    throw this.remna.createError(
      source,
      'filter_ignored',
      `the response for id=${userId} includes another user's devices`,
    );
  }
}

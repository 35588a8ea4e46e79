import { Injectable } from '@nestjs/common';
import * as z from 'zod';
import { markPageable, PAGING, type ReadContext, toListing } from '../../../toolkit/index.js';
import type { PageRequest } from '../../../upstream/page.js';
import { DeviceRepository } from '../../api/device.repository.js';
import { DEVICE_DETAILS, DEVICE_OWNER, DEVICE_STATS } from '../../api/device.schema.js';

export const DEVICE_INVENTORY = z.lazy(() =>
  z.object({
    stats: DEVICE_STATS.unwrap().extend({ usersWithDevices: z.number().nullable() }).nullable(),
    topUsers: z.array(DEVICE_OWNER).nullable(),
    devices: PAGING.unwrap()
      .extend({ returned: z.number(), data: markPageable(z.array(DEVICE_DETAILS)) })
      .nullable(),
  }),
);

export type DeviceInventory = z.infer<typeof DEVICE_INVENTORY>;

export interface DeviceInventoryQuery extends PageRequest {
  top_limit: number;
  include_devices: boolean;
}

@Injectable()
export class DeviceInventoryService {
  constructor(private readonly devices: DeviceRepository) {}

  async readInventory(
    context: ReadContext,
    { limit, offset, top_limit, include_devices }: DeviceInventoryQuery,
  ): Promise<DeviceInventory> {
    const pageRequest = { limit, offset };
    const [{ value: stats }, { value: topUsers }, devices] = await Promise.all([
      context.readSource('device totals', this.devices.getStats()),
      context.readSource('the users with most devices', this.devices.listTopUsers(top_limit)),
      include_devices
        ? context.readSource('the list of devices', this.devices.listPage(pageRequest))
        : undefined,
    ]);

    if (stats?.totalHwidDevices === 0)
      context.addWarning(
        'hwid_not_recorded',
        'No device is recorded. Users may still connect: HWID may be disabled, or apps may not send it.',
      );
    if (topUsers && topUsers.total > topUsers.rows.length)
      context.addWarning(
        'top_list_truncated',
        `topUsers shows ${topUsers.rows.length} of the ${topUsers.total} users who have devices.`,
      );

    return {
      stats: stats ? { ...stats, usersWithDevices: topUsers?.total ?? null } : null,
      topUsers: topUsers?.rows ?? null,
      devices: devices?.ok
        ? { returned: devices.value.rows.length, ...toListing(devices.value, pageRequest) }
        : null,
    };
  }
}

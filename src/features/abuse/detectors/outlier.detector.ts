import { Injectable } from '@nestjs/common';
import { mapAsync, median } from 'es-toolkit';
import { BandwidthRepository, getTrailingDayRange } from '../../../remna/api/bandwidth.repository.js';
import { DeviceRepository, MAX_TOP_USERS } from '../../../remna/api/device.repository.js';
import type { DeviceOwner } from '../../../remna/api/device.schema.js';
import { NodeRepository } from '../../../remna/api/node.repository.js';
import { PanelUserRepository } from '../../../remna/api/panel-user.repository.js';
import { READ_CONCURRENCY } from '../../../shm/api/bulk-reads.js';
import type { ReadContext } from '../../../toolkit/index.js';
import { createAccountFinding, type Finding } from '../suspects/suspects.js';

export const DEVICE_RULE = { atLeast: 6, timesAverage: 3 };
export const TRAFFIC_RULE = { days: 30, atLeastGiB: 100, timesMedian: 10 };

const GIB = 1024 ** 3;
/** With more users, the median covers only the heaviest ones, which can only raise the threshold. */
const MAX_USERS_COMPARED = 50_000;

/** Finds accounts whose device count or traffic far exceeds that of other accounts. */
@Injectable()
export class OutlierDetector {
  constructor(
    private readonly inventory: DeviceRepository,
    private readonly panelUsers: PanelUserRepository,
    private readonly nodes: NodeRepository,
    private readonly usage: BandwidthRepository,
  ) {}

  /** Null when the panel has recorded no devices. */
  async findDeviceOutliers(context: ReadContext): Promise<Finding[] | null> {
    const [{ averageHwidDevicesPerUser: average }, top] = await Promise.all([
      this.inventory.getStats(),
      this.inventory.listTopUsers(MAX_TOP_USERS),
    ]);
    if (top.total === 0) {
      context.addWarning('hwid_not_recorded', 'The panel has recorded no devices to check.');
      return null;
    }
    const threshold = Math.max(DEVICE_RULE.atLeast, average * DEVICE_RULE.timesAverage);
    const checkOwner = async (owner: DeviceOwner): Promise<Finding[]> => {
      const account = await this.panelUsers.findById(owner.userId);
      // Devices within hwidDeviceLimit are paid for.
      if (!account || owner.devicesCount <= (account.hwidDeviceLimit ?? 0)) return [];
      const limit = account.hwidDeviceLimit;
      return [
        createAccountFinding(owner, { kind: 'device_outlier', devices: owner.devicesCount, average, limit }),
      ];
    };
    const candidates = top.rows.filter(({ devicesCount }) => devicesCount >= threshold);
    if (candidates.length === MAX_TOP_USERS)
      context.addWarning(
        'lower_bound',
        `Only the ${MAX_TOP_USERS} accounts with the most devices were checked.`,
      );
    return (await mapAsync(candidates, checkOwner, { concurrency: READ_CONCURRENCY })).flat();
  }

  /** Null when the panel has recorded no traffic by user, which can be disabled. */
  async findTrafficOutliers(context: ReadContext): Promise<Finding[] | null> {
    const nodes = (await this.nodes.listNodes()).map(({ uuid }) => uuid);
    const { days, atLeastGiB, timesMedian } = TRAFFIC_RULE;
    const users =
      nodes.length > 0
        ? (await this.usage.getCombinedNodeUsage(nodes, getTrailingDayRange(days - 1), MAX_USERS_COMPARED))
            .users
        : [];
    if (users.length === 0) {
      context.addWarning(
        'traffic_not_recorded',
        `The panel has recorded no traffic by user in ${days} days.`,
      );
      return null;
    }
    const medianBytes = Math.round(median(users.map(({ totalBytes }) => totalBytes)));
    return users
      .filter(({ totalBytes }) => totalBytes >= Math.max(atLeastGiB * GIB, medianBytes * timesMedian))
      .map((user) =>
        createAccountFinding(user, { kind: 'traffic_outlier', days, bytes: user.totalBytes, medianBytes }),
      );
  }
}

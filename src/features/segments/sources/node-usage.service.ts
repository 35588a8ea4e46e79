import { Injectable } from '@nestjs/common';
import * as z from 'zod';
import { DAY_MS, getCurrentTime, HOUR_MS, isAfter } from '../../../common/time.js';
import { BandwidthRepository } from '../../../remna/api/bandwidth.repository.js';
import type { UserTotal } from '../../../remna/api/bandwidth.schema.js';
import { NodeRepository } from '../../../remna/api/node.repository.js';
import { PanelSystemRepository } from '../../../remna/api/system.repository.js';
import { ToolError } from '../../../toolkit/index.js';
import { selectByName } from '../filter/select-by-name.js';

/** With SERVICE_CLEAN_USAGE_HISTORY the panel deletes older days, once a week. */
const RETENTION_DAYS = 14;
const MAX_RANGE_DAYS = 366;

export const USAGE_PRECISION = z.lazy(() =>
  z.object({
    first_utc_day: z.string(),
    last_utc_day: z.string(),
    extra_hours: z.number().describe('The part of these days that is outside the requested period'),
    days_without_traffic: z.array(z.string()).describe('Days on which nobody is recorded on the node'),
    note: z.string(),
  }),
);

export interface NodeUsageQuery {
  /** A name or a UUID. */
  node: string;
  from: Temporal.ZonedDateTime;
  /** Inclusive. Defaults to the current time. */
  to?: Temporal.ZonedDateTime;
}

export interface NodeUsers {
  node: { uuid: string; name: string };
  users: UserTotal[];
  precision: z.infer<typeof USAGE_PRECISION>;
}

/** Finds who used a node, from the panel's traffic totals by account, node and UTC day. */
@Injectable()
export class NodeUsageService {
  constructor(
    private readonly nodes: NodeRepository,
    private readonly bandwidth: BandwidthRepository,
    private readonly system: PanelSystemRepository,
  ) {}

  /** Throws where the panel cannot tell. `prefix` turns `node`, `from` and `to` into the caller's parameter names. */
  async findNodeUsers({ node: nameOrUuid, from, to }: NodeUsageQuery, prefix = ''): Promise<NodeUsers> {
    const now = getCurrentTime();
    const end = to && isAfter(now, to) ? to : now;
    const [firstDay, lastDay] = [toUtcDayStart(from), toUtcDayStart(end)];
    const fromLabel = `${prefix}from=${from.toInstant().toString()}`;
    if (isAfter(from, end))
      throw new ToolError('invalid_input', `${fromLabel} is after ${prefix}to or in the future`);
    if (isAfter(lastDay, firstDay.add({ days: MAX_RANGE_DAYS - 1 })))
      throw new ToolError('invalid_input', `${fromLabel} starts a period of over ${MAX_RANGE_DAYS} days`);

    const [nodes] = await Promise.all([this.nodes.listNodes(), this.assertRecorded(firstDay, fromLabel)]);
    const choices = nodes.map(({ uuid, name }) => ({ id: uuid, name }));
    const { id: uuid, name } = selectByName(`${prefix}node`, nameOrUuid, choices);
    const range = { start: firstDay.toPlainDate().toString(), end: lastDay.toPlainDate().toString() };
    const [users, { days, daily }] = await Promise.all([
      this.bandwidth.listNodeUsers(uuid, range),
      this.bandwidth.getNodeUsage(uuid, range, 1),
    ]);
    const coveredMs =
      Math.min(lastDay.epochMilliseconds + DAY_MS, now.epochMilliseconds) - firstDay.epochMilliseconds;
    const requestedMs = end.epochMilliseconds - from.epochMilliseconds;
    return {
      node: { uuid, name },
      users,
      precision: {
        first_utc_day: range.start,
        last_utc_day: range.end,
        extra_hours: Math.round(((coveredMs - requestedMs) / HOUR_MS) * 10) / 10,
        days_without_traffic: days.filter((_, index) => !daily[index]),
        note: 'The panel records whole UTC days, about 2 minutes late: any traffic on these days counts, and an account that only tried to connect does not.',
      },
    };
  }

  /** In one request. It can lack a few of `users`, if other accounts have used the node since they were read. */
  async listUsernames({ node, users, precision }: NodeUsers): Promise<string[]> {
    const range = { start: precision.first_utc_day, end: precision.last_utc_day };
    const usage = await this.bandwidth.getNodeUsage(node.uuid, range, users.length);
    return usage.users.map(({ username }) => username);
  }

  private async assertRecorded(firstDay: Temporal.ZonedDateTime, fromLabel: string): Promise<void> {
    const { disableUserUsageRecords, cleanUsageHistory } = await this.system.recordingSettings.getValue();
    if (disableUserUsageRecords)
      throw new ToolError(
        'precondition_failed',
        'The panel does not record who uses a node: SERVICE_DISABLE_USER_USAGE_RECORDS=true',
      );
    if (cleanUsageHistory && isAfter(getCurrentTime().subtract({ days: RETENTION_DAYS }), firstDay))
      throw new ToolError(
        'precondition_failed',
        `${fromLabel} is outside the ${RETENTION_DAYS} days that the panel keeps with SERVICE_CLEAN_USAGE_HISTORY=true`,
      );
  }
}

function toUtcDayStart(time: Temporal.ZonedDateTime): Temporal.ZonedDateTime {
  return time.withTimeZone('UTC').startOfDay();
}

import { Injectable } from '@nestjs/common';
import * as z from 'zod';
import { getCurrentTime } from '../../common/time.js';
import {
  type FleetTraffic,
  nodeSeriesSchema,
  type NodeUsage,
  nodeUsageSchema,
  type SquadDay,
  squadDaySchema,
  type UserTotal,
  userTotalSchema,
  type UserUsage,
  userUsageSchema,
} from './bandwidth.schema.js';
import { definePanelRoute } from './panel-route.js';
import { RemnaClient } from './remna.client.js';

const SQUAD_PAGE_SIZE = 1000;
/** Each page makes the panel sum its history again. */
const MAX_SQUAD_PAGES = 20;

// `topNodesLimit` limits only the ranking: `series` includes every node with traffic.
const GET_FLEET_USAGE = definePanelRoute(
  'GET /api/bandwidth-stats/nodes',
  z.object({ categories: z.array(z.string()), series: z.array(nodeSeriesSchema) }),
);

const GET_USER_USAGE = definePanelRoute('GET /api/bandwidth-stats/users/{id}', userUsageSchema);
const GET_NODE_USAGE = definePanelRoute('GET /api/bandwidth-stats/nodes/{uuid}/users', nodeUsageSchema);
const GET_COMBINED_NODE_USAGE = definePanelRoute(
  'POST /api/bandwidth-stats/nodes/users',
  nodeUsageSchema,
  'reads',
);
const LIST_NODE_USERS = definePanelRoute(
  'POST /api/bandwidth-stats/nodes/usage',
  z.object({ nodes: z.array(z.object({ uuid: z.string(), users: z.array(userTotalSchema) })) }),
  'reads',
);
const GET_SQUAD_USAGE = definePanelRoute(
  'GET /api/bandwidth-stats/internal-squads/{uuid}/usage',
  z.object({ users: z.array(userTotalSchema), nextCursor: z.string().nullable(), hasMore: z.boolean() }),
);
const GET_USER_SQUAD_USAGE = definePanelRoute(
  'GET /api/bandwidth-stats/internal-squads/{uuid}/users/{id}/usage',
  z.object({ days: z.array(squadDaySchema) }),
);

/** UTC days as `YYYY-MM-DD`, both included. */
export interface DayRange {
  start: string;
  end: string;
}

/** The UTC day of `end` and the `days` days before it. */
export function getTrailingDayRange(days: number, end: Temporal.ZonedDateTime = getCurrentTime()): DayRange {
  const lastDay = end.withTimeZone('UTC').toPlainDate();
  return { start: lastDay.subtract({ days }).toString(), end: lastDay.toString() };
}

/** Traffic by user, node and day. */
@Injectable()
export class BandwidthRepository {
  constructor(private readonly remna: RemnaClient) {}

  /** Returns zeros for a user who does not exist. */
  getUserUsage(id: number, range: DayRange): Promise<UserUsage> {
    return this.remna.call(GET_USER_USAGE, { params: { id }, query: { ...range } });
  }

  /** On the squad's nodes, whichever squad the user reached them through. */
  async getUserSquadUsage(id: number, uuid: string, range: DayRange): Promise<SquadDay[]> {
    return (await this.remna.call(GET_USER_SQUAD_USAGE, { params: { id, uuid }, query: { ...range } })).days;
  }

  /** Users are sorted by traffic, descending; `daily` covers all users. */
  getNodeUsage(uuid: string, range: DayRange, topUsersLimit: number): Promise<NodeUsage> {
    return this.remna.call(GET_NODE_USAGE, { params: { uuid }, query: { ...range, topUsersLimit } });
  }

  /** Like `getNodeUsage`, summed over `nodesUuids`. */
  getCombinedNodeUsage(nodesUuids: string[], range: DayRange, topUsersLimit: number): Promise<NodeUsage> {
    return this.remna.call(GET_COMBINED_NODE_USAGE, {
      body: { nodesUuids },
      query: { ...range, topUsersLimit },
    });
  }

  /** Every user with traffic on the node, without the top-N limit of `getNodeUsage`. Empty for an unknown node. */
  async listNodeUsers(uuid: string, range: DayRange): Promise<UserTotal[]> {
    const { nodes } = await this.remna.call(LIST_NODE_USERS, {
      body: { nodesUuids: [uuid] },
      query: { ...range, minTotalBytes: 1 },
    });
    if (nodes.some((node) => node.uuid !== uuid))
      throw this.remna.createError(LIST_NODE_USERS, 'filter_ignored', 'the response includes another node');
    return nodes.flatMap(({ users }) => users);
  }

  /** The traffic of current members on the squad's nodes, in id order. */
  async getSquadUsage(
    uuid: string,
    range: DayRange,
    minTotalBytes = 0,
  ): Promise<{ users: UserTotal[]; complete: boolean }> {
    const users: UserTotal[] = [];
    for (let pageCount = 0; pageCount < MAX_SQUAD_PAGES; pageCount++) {
      const cursor = users.at(-1)?.userId;
      const query = { ...range, minTotalBytes, limit: SQUAD_PAGE_SIZE, cursor };
      const page = await this.remna.call(GET_SQUAD_USAGE, { params: { uuid }, query });
      if (page.users.some(({ userId }) => userId <= (cursor ?? 0)))
        throw this.remna.createError(
          GET_SQUAD_USAGE,
          'filter_ignored',
          `the page after cursor=${cursor ?? 0} repeats earlier rows`,
        );
      if (page.hasMore && page.nextCursor !== String(page.users.at(-1)?.userId))
        throw this.remna.createError(
          GET_SQUAD_USAGE,
          'incomplete',
          `the page after cursor=${cursor ?? 0} ends before its nextCursor`,
        );
      users.push(...page.users);
      if (!page.hasMore) return { users, complete: true };
    }
    return { users, complete: false };
  }

  /** Seven whole days plus the current day. */
  getWeeklyNodeTraffic(): Promise<FleetTraffic> {
    return this.getNodeTraffic(getTrailingDayRange(7));
  }

  async getNodeTraffic(range: DayRange): Promise<FleetTraffic> {
    const usage = await this.remna.call(GET_FLEET_USAGE, { query: { ...range } });
    return { days: usage.categories, nodes: usage.series };
  }
}

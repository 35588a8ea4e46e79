import type { Request } from 'express';
import * as z from 'zod';
import type { UsageRecord } from '../activity/usage-table.js';
import { listDays, renderTopUsers, sumBytesByUser, renderUsageByNode } from '../activity/usage-views.js';
import type { PanelRoute, PanelRouter } from '../http/panel-router.js';
import { parseUserIdParam, parseUuidParam } from '../http/request-fields.js';
import { throwPanelError } from '../panel-error.js';
import type { PanelState } from '../panel-state.js';

const usageQuery = z.object({
  start: z.iso.date(),
  end: z.iso.date(),
  topUsersLimit: z.coerce.number().min(1).default(100),
  minTotalBytes: z.coerce.number().min(0).default(0),
  limit: z.coerce.number().min(1).max(1000).default(250),
  cursor: z.coerce.number().default(0),
});
const nodesBody = z.object({ nodesUuids: z.array(z.uuid()).min(1) });

type UsageQuery = z.infer<typeof usageQuery> & { days: string[] };

function filterRecords(
  records: readonly UsageRecord[],
  { start, end }: UsageQuery,
  nodeUuids?: string[],
): UsageRecord[] {
  return records.filter(
    ({ date, nodeUuid }) => date >= start && date <= end && (nodeUuids?.includes(nodeUuid) ?? true),
  );
}

export function registerUsageRoutes(router: PanelRouter, state: PanelState): void {
  const { usage, fleet } = state;
  const registerUsageRoute = (
    method: PanelRoute['method'],
    path: string,
    endpoint: string,
    handleRequest: (request: Request, query: UsageQuery) => object,
  ): void =>
    router.registerRoute(
      { method, path: `/bandwidth-stats/${path}`, scope: `bandwidth-stats:${endpoint}`, kind: 'read' },
      (request) => {
        const query = usageQuery.parse(request.query);
        return handleRequest(request, { ...query, days: listDays(query) });
      },
    );
  const renderNodeTopUsers = (nodeUuids: string[], query: UsageQuery): object =>
    renderTopUsers(state, filterRecords(usage.listRows(), query, nodeUuids), query.days, query.topUsersLimit);
  const listSquadNodeUuids = (request: Request): string[] => {
    const [squad = throwPanelError('squadNotFound')] = fleet.findSquads([parseUuidParam(request)]);
    return fleet.nodes
      .filter((node) => node.inboundUuids.some((uuid) => squad.inboundUuids.includes(uuid)))
      .map(({ uuid }) => uuid);
  };

  // `userId` is not validated, so an unknown user has zero usage.
  registerUsageRoute('get', 'users/:userId', 'user-usage', (request, query) =>
    renderUsageByNode(state, filterRecords(usage.listByUser(parseUserIdParam(request)), query), query.days),
  );

  registerUsageRoute('get', 'nodes/:uuid/users', 'node-users-usage', (request, query) =>
    renderNodeTopUsers([state.fleet.requireNode(parseUuidParam(request)).uuid], query),
  );

  registerUsageRoute('post', 'nodes/users', 'nodes-users-usage', ({ body }, query) =>
    renderNodeTopUsers(nodesBody.parse(body).nodesUuids, query),
  );

  registerUsageRoute('post', 'nodes/usage', 'node-usage', ({ body }, query) => {
    const nodes = nodesBody.parse(body).nodesUuids.map((uuid) => ({
      uuid,
      users: sumBytesByUser(filterRecords(usage.listRows(), query, [uuid]), query.minTotalBytes),
    }));
    return { nodes: nodes.filter(({ users }) => users.length > 0) };
  });

  registerUsageRoute('get', 'internal-squads/:uuid/usage', 'internal-squad-usage', (request, query) => {
    const squadUuid = parseUuidParam(request);
    const remainingUsers = sumBytesByUser(
      filterRecords(usage.listRows(), query, listSquadNodeUuids(request)),
      query.minTotalBytes,
    ).filter(({ id }) => id > query.cursor && state.requireUser(id).activeInternalSquads.includes(squadUuid));
    const users = remainingUsers.slice(0, Math.min(query.limit, state.maxPageSize));
    const hasMore = remainingUsers.length > users.length;
    return { squadUuid, users, nextCursor: hasMore ? String(users.at(-1)?.id) : null, hasMore };
  });

  // Follows the squad's nodes, whether or not the user is a member.
  registerUsageRoute(
    'get',
    'internal-squads/:uuid/users/:userId/usage',
    'internal-squad-user-usage',
    (request, query) => {
      const records = filterRecords(
        usage.listByUser(parseUserIdParam(request)),
        query,
        listSquadNodeUuids(request),
      );
      const renderDailyNodes = (day: string): object[] =>
        records
          .filter(({ date }) => date === day)
          .map(({ nodeUuid, bytes }) => ({ uuid: nodeUuid, totalBytes: bytes }));
      return { days: query.days.map((date) => ({ date, nodes: renderDailyNodes(date) })) };
    },
  );
}

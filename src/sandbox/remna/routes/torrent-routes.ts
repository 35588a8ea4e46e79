import { DAY_MS } from '../../units.js';
import type { PanelNode, TorrentReport } from '../fleet/fleet-records.js';
import { CHART_COLOR } from '../fleet/node-usage-view.js';
import { renderNodeSummary } from '../fleet/node-view.js';
import type { PanelRouter } from '../http/panel-router.js';
import { type TableQuery, tableQuery } from '../http/table-query.js';
import { formatIsoTime } from '../iso-time.js';
import type { PanelState } from '../panel-state.js';

const BLOCK_SECONDS = 3600;
const RANKING_SIZE = 150;

type JoinedReport = TorrentReport & { username: string; node: PanelNode };

export function registerTorrentRoutes(router: PanelRouter, state: PanelState): void {
  const path = '/node-plugins/torrent-blocker';

  router.registerRoute({ method: 'get', path, scope: 'node-plugins:torrent-blocker-reports' }, (request) => {
    const query = tableQuery.parse(request.query);
    const matching = listJoinedReports(state).filter((report) => matchesFilters(report, query));
    const end = query.start + Math.min(query.size, state.maxPageSize);
    return { total: matching.length, records: matching.slice(query.start, end).map(renderReport) };
  });

  router.registerRoute(
    { method: 'get', path: `${path}/stats`, scope: 'node-plugins:torrent-blocker-stats' },
    () => {
      const reports = listJoinedReports(state);
      const users = rankReports(reports, ({ userId, username }) => ({ userId, username }));
      const nodes = rankReports(reports, ({ node }) => renderNodeSummary(node));
      return {
        stats: {
          distinctNodes: nodes.length,
          distinctUsers: users.length,
          totalReports: reports.length,
          reportsLast24Hours: reports.filter(({ createdAt }) => createdAt > state.clock.now() - DAY_MS)
            .length,
        },
        topUsers: users.slice(0, RANKING_SIZE),
        topNodes: nodes.slice(0, RANKING_SIZE),
      };
    },
  );
}

/** Newest first. Reports of a deleted user or node are omitted. */
function listJoinedReports({ fleet, users }: PanelState): JoinedReport[] {
  return fleet.torrentReports.toReversed().flatMap((report) => {
    const [user, node] = [users.findById(report.userId), fleet.findNode(report.nodeUuid)];
    return user && node ? [{ ...report, username: user.username, node }] : [];
  });
}

/** `userId` matches as a substring in every filter mode, and an unknown column is ignored. */
function matchesFilters(
  { userId, username }: JoinedReport,
  { filters = [], filterModes = {} }: TableQuery,
): boolean {
  return filters.every(({ id, value }) => {
    if (id === 'userId') return String(userId).includes(String(value));
    if (id !== 'user.username') return true;
    return filterModes[id] === 'equals'
      ? username === value
      : username.toLowerCase().includes(String(value).toLowerCase());
  });
}

function rankReports(reports: JoinedReport[], getGroupKey: (report: JoinedReport) => object): object[] {
  return [...Map.groupBy(reports, (report) => JSON.stringify(getGroupKey(report)))]
    .map(([label, { length: total }]) => ({ ...(JSON.parse(label) as object), color: CHART_COLOR, total }))
    .toSorted((a, b) => b.total - a.total);
}

function renderReport({ id, userId, username, node, ip, createdAt }: JoinedReport): object {
  const xrayReport = {
    ts: Math.floor(createdAt / 1000),
    email: String(userId),
    level: 0,
    source: `${ip}:51413`,
    network: 'tcp',
    protocol: 'bittorrent',
    inboundTag: 'VLESS_REALITY',
    destination: '198.51.100.80:6881',
    inboundName: 'vless',
    outboundTag: 'BLOCK',
    routeTarget: null,
    inboundLocal: null,
    originalTarget: null,
  };
  const actionReport = {
    ip,
    userId: String(userId),
    blocked: true,
    processedAt: formatIsoTime(createdAt),
    blockDuration: BLOCK_SECONDS,
    willUnblockAt: formatIsoTime(createdAt + BLOCK_SECONDS * 1000),
  };
  return {
    id,
    userId,
    nodeId: node.id,
    report: { xrayReport, actionReport },
    createdAt: formatIsoTime(createdAt),
    user: { username },
    node: renderNodeSummary(node),
  };
}

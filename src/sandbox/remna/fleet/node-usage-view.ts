import { range, sum, sumBy } from 'es-toolkit';
import { DAY_MS, GIB } from '../../units.js';
import { formatIsoTime } from '../iso-time.js';
import type { Fleet } from './fleet.js';
import { renderNodeSummary } from './node-view.js';

export const CHART_COLOR = '#5d8ad4';

interface UsageQuery {
  start: string;
  end: string;
  topNodesLimit: number;
}

/** A node without traffic has no series. `topNodesLimit` applies only to `topNodes`. */
export function renderNodeUsage(
  fleet: Fleet,
  { start, end, topNodesLimit }: UsageQuery,
  now: number,
): object {
  const days = range(Date.parse(start), Date.parse(end) + 1, DAY_MS);
  const usage = fleet.nodes
    .map((node) => {
      const data = days.map((day) => (day >= node.createdAt && day <= now ? (node.dailyBytes ?? 0) : 0));
      return { label: { ...renderNodeSummary(node), color: CHART_COLOR, total: sum(data) }, data };
    })
    .filter(({ label }) => label.total > 0)
    .toSorted((a, b) => b.label.total - a.label.total);
  return {
    categories: days.map((day) => formatIsoTime(day).slice(0, 10)),
    series: usage.map(({ label, data }) => ({ ...label, data })),
    sparklineData: days.map((_, index) => sumBy(usage, ({ data }) => data[index] ?? 0)),
    topNodes: usage.slice(0, topNodesLimit).map(({ label }) => label),
  };
}

/** Lists connected nodes only, with traffic as formatted text. */
export function renderNodeMetrics(fleet: Fleet): object {
  const nodes = fleet.nodes
    .filter(({ condition }) => condition === 'connected')
    .map((node) => {
      const traffic = { upload: '0', download: `${(node.trafficUsedBytes / GIB).toFixed(2)} GiB` };
      return {
        nodeUuid: node.uuid,
        nodeName: node.name,
        countryEmoji: node.countryCode.replace(/./g, (letter) =>
          String.fromCodePoint(0x1_f1a5 + letter.charCodeAt(0)),
        ),
        providerName: 'unknown',
        usersOnline: node.usersOnline,
        inboundsStats: fleet.findInbounds(node.inboundUuids).map(({ tag }) => ({ tag, ...traffic })),
        outboundsStats: [{ tag: 'DIRECT', ...traffic }],
      };
    });
  return { nodes };
}

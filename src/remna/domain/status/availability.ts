import { sumBy } from 'es-toolkit';
import type { FleetTraffic } from '../../api/bandwidth.schema.js';
import type { PanelNode } from '../../api/node.schema.js';
import { getNodeStatus, isNodeLive } from '../nodes/node-rules.js';
import { applyConnectivity, type FleetConnectivity } from './country-connectivity.js';
import { NO_COUNTRY } from './fleet-snapshot.service.js';
import type { CountryStatus, NodeStatus, ServerStatus } from './server-status.schema.js';

export interface OnlineDropThreshold {
  minExpected: number;
  ratio: number;
}

/** A node is expected to hold the same share of the users online as it carried of the week's traffic. */
export function estimateOnlineFromTraffic(
  node: PanelNode,
  nodes: PanelNode[],
  traffic: FleetTraffic,
): number {
  const bytes = traffic.nodes.find(({ nodeUuid }) => nodeUuid === node.uuid)?.totalBytes ?? 0;
  const fleetOnline = sumBy(nodes.filter(isNodeLive), ({ usersOnline }) => usersOnline);
  return bytes > 0 ? (fleetOnline * bytes) / sumBy(traffic.nodes, ({ totalBytes }) => totalBytes) : 0;
}

export function isOnlineDrop(usersOnline: number, expected: number, threshold: OnlineDropThreshold): boolean {
  return expected >= threshold.minExpected && usersOnline < threshold.ratio * expected;
}

export function computeCountryStatuses(
  nodes: PanelNode[],
  traffic: FleetTraffic | undefined,
  threshold: OnlineDropThreshold,
  connectivity: FleetConnectivity,
): CountryStatus[] {
  const fleetBytes = sumBy(traffic?.nodes ?? [], ({ totalBytes }) => totalBytes);

  const computeNodeStatus = (node: PanelNode): NodeStatus => {
    const expected = traffic ? estimateOnlineFromTraffic(node, nodes, traffic) : 0;
    const hasDropped = isNodeLive(node) && isOnlineDrop(node.usersOnline, expected, threshold);
    return {
      name: node.name,
      status: getNodeStatus(node),
      usersOnline: isNodeLive(node) ? node.usersOnline : 0,
      expectedOnline: fleetBytes > 0 ? Math.round(expected) : null,
      onlineDrop: traffic ? hasDropped : null,
      since: node.lastStatusChange,
    };
  };

  return [...Map.groupBy(nodes, ({ countryCode }) => countryCode.toUpperCase())].map(([code, countryNodes]) =>
    applyConnectivity(
      computeCountryStatus(code, countryNodes.map(computeNodeStatus)),
      countryNodes,
      connectivity,
    ),
  );
}

export function computeCountryStatus(countryCode: string, nodes: NodeStatus[]): CountryStatus {
  const reasons = Object.entries({
    no_nodes: nodes.length === 0,
    node_offline: nodes.some(({ status }) => status === 'offline'),
    node_disabled: nodes.some(({ status }) => status === 'disabled'),
    online_drop: nodes.some(({ onlineDrop }) => onlineDrop),
  }).flatMap(([reason, isPresent]) => (isPresent ? [reason] : []));

  if (!nodes.some(({ status }) => status === 'online'))
    return { countryCode, status: 'down', reasons, nodes };
  if (reasons.length > 0) return { countryCode, status: 'degraded', reasons, nodes };
  return nodes.some(({ onlineDrop }) => onlineDrop === null)
    ? { countryCode, status: 'unknown', reasons: null, nodes }
    : { countryCode, status: 'ok', reasons, nodes };
}

/** Nodes without a country count as one more country, unless all of them are disabled. */
export function computeOverallStatus(countries: CountryStatus[]): ServerStatus['overall'] {
  const statuses = countries
    .filter(
      ({ countryCode, nodes }) =>
        countryCode !== NO_COUNTRY || nodes.some(({ status }) => status !== 'disabled'),
    )
    .map(({ status }) => status);
  if (statuses.length === 0) return 'unknown';
  if (statuses.every((status) => status === 'down')) return 'outage';
  if (statuses.includes('down') || statuses.includes('degraded')) return 'degraded';
  return statuses.includes('unknown') ? 'unknown' : 'ok';
}

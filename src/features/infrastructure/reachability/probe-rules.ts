import { isIPv6 } from 'node:net';
import { isFQDN } from 'class-validator';
import { uniq } from 'es-toolkit';
import ipaddr from 'ipaddr.js';
import { normalizeAddress } from '../../../common/addresses.js';
import type { PanelNode } from '../../../remna/api/node.schema.js';
import {
  type HostRoute,
  isHostOffered,
  listHostAddresses,
  selectNodeRoutes,
} from '../../../remna/domain/connectivity/host-routes.js';
import { getInboundUuid } from '../../../remna/domain/hosts/host-rules.js';
import { getInboundProtocol } from '../diagnosis/firewall-access.js';
import { type Reachability, REACHABILITY_STATES } from './reachability.schema.js';

const MAX_TARGETS_PER_NODE = 8;
const UNPROBED_RANGES = new Set(['unspecified', 'linkLocal', 'multicast', 'broadcast']);

/** The `host:port` pairs at which customers reach `node` over TCP. */
export function listProbeTargets(node: PanelNode, routes: HostRoute[]): string[] {
  const targets = selectNodeRoutes(routes, node)
    .filter((route) => isProbeableRoute(route, node))
    .flatMap(({ host, nodes }) => {
      // An address that several nodes share says nothing about one of them.
      const addresses = nodes.length > 1 ? [node.address] : listHostAddresses(host);
      return addresses
        .map(normalizeAddress)
        .filter(isProbeableAddress)
        .map((address) => formatProbeTarget(address, host.port));
    });
  return uniq(targets).slice(0, MAX_TARGETS_PER_NODE);
}

export function formatProbeTarget(address: string, port: number): string {
  return `${isIPv6(address) ? `[${address}]` : address}:${port}`;
}

/** The worst state among the targets of `probes`; `unknown` without any. */
export function classifyReachability(probes: Reachability['probes']): Reachability['state'] {
  const states = [...Map.groupBy(probes, ({ target }) => target).values()].map(classifyTarget);
  return REACHABILITY_STATES.find((state) => states.includes(state)) ?? 'unknown';
}

function classifyTarget(probes: Reachability['probes']): Reachability['state'] {
  const inside = probes.filter(({ vantage }) => vantage === 'inside');
  if (inside.every(({ reached }) => reached)) return 'reachable';
  if (!inside.some(({ reached }) => reached === false)) return 'unknown';
  if (probes.some(({ reached }) => reached)) return 'blocked';
  return probes.some(({ vantage, reached }) => vantage === 'outside' && reached === false)
    ? 'unreachable'
    : 'unknown';
}

/** Excludes UDP, which the exporter cannot probe, and hosts whose address may be a third party's relay or CDN. */
function isProbeableRoute({ host, nodes, address }: HostRoute, node: PanelNode): boolean {
  const inbound = node.configProfile.activeInbounds.find(({ uuid }) => uuid === getInboundUuid(host));
  const leadsToNode = address === 'matched' || (address === 'unverified' && nodes.length === 1);
  return isHostOffered(host) && leadsToNode && inbound !== undefined && getInboundProtocol(inbound) === 'tcp';
}

/** A host's address can also be a template, a wildcard or a placeholder. */
export function isProbeableAddress(address: string): boolean {
  return ipaddr.isValid(address)
    ? !UNPROBED_RANGES.has(ipaddr.process(address).range())
    : isFQDN(address, { allow_underscores: true });
}

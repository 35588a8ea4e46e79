import { isPlainObject } from 'es-toolkit';
import { containsAnyAddress, normalizeAddress } from '../../../common/addresses.js';
import type { ReadContext } from '../../../toolkit/index.js';
import type { Host } from '../../api/host.schema.js';
import type { PanelNode } from '../../api/node.schema.js';
import { getInboundUuid, isHostListed } from '../hosts/host-rules.js';
import { isNodeLive, isServingInbound } from '../nodes/node-rules.js';

/** The nodes to which a host leads. Subscriptions list a host whatever the state of those nodes. */
export interface HostRoute {
  host: Host;
  /** They serve the host's inbound. Unless `address` is `matched`, they are inferred from `host.nodes` or the inbound. */
  nodes: PanelNode[];
  /** `mismatched`: the address is known to belong to none of them, which is normal for a relay or a CDN. */
  address: 'matched' | 'mismatched' | 'unverified';
}

/** The IP addresses of a name or an address; empty when it does not resolve. */
export type AddressLookup = (address: string) => string[];

export function traceHost(host: Host, nodes: PanelNode[], lookUp: AddressLookup): HostRoute {
  const servingNodes = nodes.filter((node) => isServingInbound(node, getInboundUuid(host)));
  const names = hasAddressMapper(host) ? [] : listHostAddresses(host);
  const hostIps = names.flatMap(lookUp);
  const matchedNodes = servingNodes.filter(
    (node) =>
      names.includes(normalizeAddress(node.address)) ||
      listNodeIps(node, lookUp).some((ip) => containsAnyAddress(ip, hostIps)),
  );
  if (matchedNodes.length > 0) return { host, nodes: matchedNodes, address: 'matched' };

  const labelledNodes = servingNodes.filter(({ uuid }) => host.nodes.includes(uuid));
  const candidates = labelledNodes.length > 0 ? labelledNodes : servingNodes;
  const isComparable = hostIps.length > 0 && candidates.every((node) => listNodeIps(node, lookUp).length > 0);
  return { host, nodes: candidates, address: isComparable ? 'mismatched' : 'unverified' };
}

/** The panel picks one of several comma-separated addresses for each subscription request. */
export function listHostAddresses({ address }: Host): string[] {
  return address.split(',').map(normalizeAddress);
}

export function listNodeIps({ address, ips = [] }: PanelNode, lookUp: AddressLookup): string[] {
  return [...lookUp(normalizeAddress(address)), ...ips.map(({ ip }) => ip)];
}

/**
 * Whether customers may be given `host`; templates include hidden ones. The write policy uses this alone, because a
 * node that is down now may be up when a write takes effect.
 */
export function isHostOffered(host: Pick<Host, 'isDisabled' | 'inbound'>): boolean {
  return !host.isDisabled && getInboundUuid(host) !== null;
}

/** Whether a customer who is given the host can reach a live node, as far as the panel's data shows. */
export function isRouteUsable({ host, nodes }: HostRoute): boolean {
  return isHostOffered(host) && nodes.some(isNodeLive);
}

export function hasListedUsableRoute(routes: HostRoute[]): boolean {
  return routes.some((route) => isHostListed(route.host) && isRouteUsable(route));
}

/** Offered hosts whose nodes are all offline or disabled. */
export function selectDeadRoutes(routes: HostRoute[]): HostRoute[] {
  return routes.filter(
    (route) => isHostOffered(route.host) && route.nodes.length > 0 && !isRouteUsable(route),
  );
}

export function selectMismatchedRoutes(routes: HostRoute[]): HostRoute[] {
  return routes.filter((route) => isRouteUsable(route) && route.address === 'mismatched');
}

/** Whether `routes` has usable routes, and each of them has an address that is not its node's. */
export function isOnlyMismatched(routes: HostRoute[]): boolean {
  const usableRoutes = routes.filter(isRouteUsable);
  return usableRoutes.length > 0 && usableRoutes.every(({ address }) => address === 'mismatched');
}

export function hasUnverifiedRoute(routes: HostRoute[] = []): boolean {
  return routes.some((route) => isRouteUsable(route) && route.address === 'unverified');
}

export function selectNodeRoutes(routes: HostRoute[], { uuid }: PanelNode): HostRoute[] {
  return routes.filter(({ nodes }) => nodes.some((node) => node.uuid === uuid));
}

export function warnOfMismatchedRoutes(context: ReadContext, routes: HostRoute[]): void {
  const mismatchCount = selectMismatchedRoutes(routes).length;
  if (mismatchCount > 0)
    context.addWarning(
      'host_address_mismatch',
      `Hosts whose address is not their node's: ${mismatchCount}. Each is either a relay or CDN, or does not work.`,
      "infra_map lists them. Correct the address, or add a relay's address to the node's IPs in the panel.",
    );
}

function hasAddressMapper({ mapper }: Host): boolean {
  return Object.values(mapper ?? {})
    .flat()
    .some((operation) => isPlainObject(operation) && /(^|\.)(address|server)$/i.test(String(operation.to)));
}

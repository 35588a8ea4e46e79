import { pick, uniq } from 'es-toolkit';
import type { HetznerServer } from '../../../hetzner/api/server.repository.js';
import { createExcerpt } from '../../../redaction/visible-text.js';
import type { Host } from '../../../remna/api/host.schema.js';
import type { NodeRecord, PanelNode } from '../../../remna/api/node.schema.js';
import { type HostRoute, isHostOffered } from '../../../remna/domain/connectivity/host-routes.js';
import { getInboundUuid } from '../../../remna/domain/hosts/host-rules.js';
import { ToolError } from '../../../toolkit/index.js';
import { getInboundProtocol } from '../../infrastructure/diagnosis/firewall-access.js';
import type { DnsRecordSet } from './dns-records.js';

const MAX_HOSTS = 20;

export interface Footprint {
  node: NodeRecord;
  /** All of the panel's. */
  nodes: NodeRecord[];
  hosts: Host[];
  /** The hosts that lead to `node`. */
  routes: HostRoute[];
  /** Of every zone that Hetzner serves. */
  recordSets: DnsRecordSet[];
  /** What the node's address resolves to; undefined if that is no address, or several. */
  ip?: string;
  server?: HetznerServer;
  /** What else is known to run on `server`, such as `the panel`. */
  otherServerUse?: string;
}

export type NodeReference = Pick<PanelNode, 'uuid' | 'name'>;
export type HostReference = Pick<Host, 'uuid' | 'remark'>;

export function toNodeReference(node: PanelNode): NodeReference {
  return pick(node, ['uuid', 'name']);
}

export function toHostReferences(hosts: Host[]): HostReference[] {
  if (hosts.length > MAX_HOSTS)
    throw new ToolError(
      'precondition_failed',
      `The node has ${hosts.length} hosts, and one plan changes at most ${MAX_HOSTS}`,
    );
  return hosts.map((host) => pick(host, ['uuid', 'remark']));
}

/** Hosts that lead to no other node. */
export function listOwnHosts({ routes }: Footprint): Host[] {
  return routes.filter(({ nodes }) => nodes.length === 1).map(({ host }) => host);
}

export function describeSharedHosts({ routes }: Footprint): string[] {
  const hosts = routes
    .filter(({ host, nodes }) => nodes.length > 1 && isHostOffered(host))
    .map(({ host }) => host);
  return hosts.length > 0
    ? [`These hosts may lead to other nodes too, and are not changed: ${formatHosts(hosts)}.`]
    : [];
}

/** Enabled hosts at which customers connect to the node itself, and not to a relay or a CDN. */
export function listDirectHosts({ routes }: Footprint): Host[] {
  return routes
    .filter(({ host, nodes, address }) => {
      const hasMapper = Object.values(host.mapper ?? {}).flat().length > 0;
      return (
        isHostOffered(host) &&
        (address === 'matched' || (address === 'unverified' && nodes.length === 1 && !hasMapper))
      );
    })
    .map(({ host }) => host);
}

/** The exporter cannot probe UDP. */
export function listProbePorts(footprint: Footprint): number[] {
  const tcpInbounds = footprint.node.configProfile.activeInbounds.filter(
    (inbound) => getInboundProtocol(inbound) === 'tcp',
  );
  return uniq(
    listDirectHosts(footprint)
      .filter((host) => tcpInbounds.some(({ uuid }) => uuid === getInboundUuid(host)))
      .map(({ port }) => port),
  );
}

export function quoteName(name: string): string {
  return JSON.stringify(createExcerpt(name, 100));
}

export function formatHosts(hosts: HostReference[]): string {
  return hosts.map(({ remark }) => quoteName(remark)).join(', ') || 'none';
}

import { isIPv6 } from 'node:net';
import { DAY_MS } from '../../units.js';
import { FALKENSTEIN, HELSINKI, INCLUDED_TRAFFIC_BYTES, MEDIUM_SERVER, NUREMBERG } from './catalogue.js';
import { buildInboundRule, toServerTarget } from './firewalls.js';
import { addStaticResources, addSystemImages } from './static-resources.js';
import type { NewServer, Project } from './project.js';
import {
  formatApiTime,
  type Firewall,
  type FloatingIp,
  type Image,
  type PrimaryIp,
  type Server,
  type Volume,
} from './records.js';

// Low enough to stay within the included traffic when it is projected from the first hour of a month.
const LOW_TRAFFIC_BYTES = 20_000_000_000;

/** The fields of a panel node that the project uses. */
export interface NodeReference {
  name: string;
  address: string;
}

export interface HostedNode {
  node: NodeReference;
  server: Server;
}

export interface HetznerCases {
  /** DE-1. Its server has backups, a volume and `nodeFirewall`. */
  byPrimaryIp: HostedNode;
  /** DE-2. */
  byFloatingIp: HostedNode & { floatingIp: FloatingIp };
  /** Absent unless a node of the fleet has an IPv6 address. See `HetznerState.moveToIpv6`. */
  byIpv6Range?: HostedNode;
  /** FI-1, at 95% of its included traffic. */
  nearTrafficLimit: HostedNode;
  /** NL-1, protected from deletion and rebuilding. */
  protectedServer: HostedNode;
  /** TR-1, the disconnected node. */
  serverOff: HostedNode;
  /** US-1. Nodes that are not listed in this interface have no server either. */
  hostedElsewhere: { node: NodeReference };
  serverWithoutNode: Server;
  unattachedVolume: Volume;
  unassignedPrimaryIp: PrimaryIp;
  unassignedFloatingIp: FloatingIp;
  oldSnapshot: Image;
  /** Opens every port that the nodes use. */
  nodeFirewall: Firewall;
  /** Allows only SSH, and is not applied to any server. */
  sshOnlyFirewall: Firewall;
}

export function populateDefaultProject(project: Project, nodes: NodeReference[], now: number): HetznerCases {
  const formatDaysAgo = (days: number): string => formatApiTime(now - days * DAY_MS);
  const created = formatDaysAgo(400);
  const addNodeServer = (node: NodeReference, fields: Partial<NewServer> = {}): HostedNode => ({
    node,
    server: project.addServer({
      name: `vpn-${node.name.toLowerCase()}`,
      labels: { role: 'node', site: node.name.slice(0, 2).toLowerCase() },
      ipv4: node.address,
      outgoing_traffic: LOW_TRAFFIC_BYTES,
      ingoing_traffic: LOW_TRAFFIC_BYTES,
      created,
      ...fields,
    }),
  });
  const requireNode = (name: string): NodeReference => {
    const node = nodes.find((candidate) => candidate.name === name);
    if (!node) throw new Error(`The fleet has no node ${name}.`);
    return node;
  };

  addSystemImages(project, created);
  const zone = addStaticResources(project, created);
  // The names of the panel's hosts.
  for (const { name, address } of nodes)
    project.addRecordSet(zone, {
      name: name.replace('-', '').toLowerCase(),
      type: isIPv6(address) ? 'AAAA' : 'A',
      ttl: 300,
      records: [{ value: address }],
    });
  const byPrimaryIp = addNodeServer(requireNode('DE-1'), {
    server_type: MEDIUM_SERVER,
    backup_window: '22-02',
  });
  project.addServerImage(byPrimaryIp.server, {
    type: 'backup',
    description: 'Daily',
    created: formatDaysAgo(1),
  });
  project.addVolume('node-logs', 10, FALKENSTEIN, { server: byPrimaryIp.server.id, created });
  const floating = addNodeServer(requireNode('DE-2'), { ipv4: undefined, location: NUREMBERG });
  const floatingIp = project.addFloatingIp({
    ip: floating.node.address,
    server: floating.server.id,
    home_location: NUREMBERG,
    created,
  });
  const ipv6Node = nodes.find(({ address }) => isIPv6(address));

  return {
    byPrimaryIp,
    byFloatingIp: { ...floating, floatingIp },
    nearTrafficLimit: addNodeServer(requireNode('FI-1'), {
      location: HELSINKI,
      outgoing_traffic: Math.round(INCLUDED_TRAFFIC_BYTES * 0.95),
    }),
    protectedServer: addNodeServer(requireNode('NL-1'), { protection: { delete: true, rebuild: true } }),
    serverOff: addNodeServer(requireNode('TR-1'), { status: 'off' }),
    hostedElsewhere: { node: requireNode('US-1') },
    serverWithoutNode: project.addServer({ name: 'old-staging', labels: { role: 'staging' }, created }),
    ...(ipv6Node && {
      byIpv6Range: addNodeServer(ipv6Node, { ipv4: null, ipv6: toIpv6Range(ipv6Node.address) }),
    }),
    unattachedVolume: project.addVolume('old-data', 100, FALKENSTEIN, { created }),
    unassignedPrimaryIp: project.addPrimaryIp({ name: 'spare-primary', created }),
    unassignedFloatingIp: project.addFloatingIp({ name: 'spare-floating', created }),
    oldSnapshot: project.addServerImage(byPrimaryIp.server, {
      description: 'Before upgrade',
      created: formatDaysAgo(300),
    }),
    nodeFirewall: project.addFirewall('vpn-nodes', {
      rules: [
        ...['22', '443', '2053', '2222'].map((port) => buildInboundRule('tcp', port)),
        buildInboundRule('udp', '8443'),
      ],
      applied_to: [toServerTarget(byPrimaryIp.server)],
      created,
    }),
    sshOnlyFirewall: project.addFirewall('ssh-only', { rules: [buildInboundRule('tcp', '22')], created }),
  };
}

export function toIpv6Range(ipv6: string): string {
  const [head = [], tail = []] = ipv6.split('::').map((part) => part.split(':').filter(Boolean));
  const groups = [...head, ...Array<string>(8 - head.length - tail.length).fill('0'), ...tail];
  return `${groups
    .slice(0, 4)
    .join(':')
    .replace(/(:0)+$/, '')}::/64`;
}

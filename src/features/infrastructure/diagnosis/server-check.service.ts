import { Injectable } from '@nestjs/common';
import { difference, pick, pickBy } from 'es-toolkit';
import { type AddressFamily, getAddressFamily } from '../../../common/addresses.js';
import { type Firewall, FirewallRepository } from '../../../hetzner/api/firewall.repository.js';
import type { HetznerServer } from '../../../hetzner/api/server.repository.js';
import { NodeRepository } from '../../../remna/api/node.repository.js';
import type { PanelNode } from '../../../remna/api/node.schema.js';
import { HostRouteService } from '../../../remna/domain/connectivity/host-route.service.js';
import { hasAddressInRanges, type Placement, PlacementService } from '../placement/placement.service.js';
import {
  classifyOutboundAccess,
  classifyPortAccess,
  getInboundProtocol,
  listAppliedFirewalls,
  listOutboundRules,
  type Port,
} from './firewall-access.js';
import type { PortCheck, ServerCheckSummary } from './node-diagnosis.schema.js';
import type { NodeFault } from './node-faults.js';

export interface CheckedPort extends PortCheck {
  /** Absent for the port on which the panel reaches the node's agent. */
  inbound?: { uuid: string; tag: string };
}

export interface ServerCheck extends Placement {
  /** The faults at Hetzner, in repair order. */
  faults: NodeFault[];
  firewalls: Firewall[] | null;
  ports: CheckedPort[];
  /** Undefined when `firewalls` is null. */
  outbound: ReturnType<typeof classifyOutboundAccess> | undefined;
}

/** Checks the power state, abuse blocks and firewalls of the Hetzner servers that run nodes. */
@Injectable()
export class ServerCheckService {
  constructor(
    private readonly placements: PlacementService,
    private readonly firewalls: FirewallRepository,
    private readonly nodes: NodeRepository,
    private readonly hostRoutes: HostRouteService,
  ) {}

  async checkServers(nodes: PanelNode[]): Promise<ServerCheck[]> {
    if (nodes.length === 0) return [];
    const [placements, projectFirewalls] = await Promise.all([
      this.placements.findPlacements(nodes),
      this.firewalls.listAll(),
    ]);
    const nodeIps =
      listOutboundRules(projectFirewalls).length > 0
        ? await this.hostRoutes.resolveNodeIps(await this.nodes.listNodes())
        : [];
    return placements.map((placement) => {
      const { server } = placement;
      const firewalls = server ? listAppliedFirewalls(server, projectFirewalls) : null;
      const ports = server ? checkPorts(placement, server, firewalls) : [];
      const peerIps = difference(nodeIps, placement.addresses);
      const outbound = firewalls
        ? classifyOutboundAccess(firewalls, server?.public_net.ipv4 ? 'ipv4' : 'ipv6', peerIps)
        : undefined;
      return { ...placement, faults: findServerFaults(placement, ports), firewalls, ports, outbound };
    });
  }
}

export function summarizeServerCheck({
  node,
  hosting,
  server,
  faults: [cause],
}: ServerCheck): ServerCheckSummary {
  return {
    ...pick(node, ['uuid', 'name']),
    hosting,
    server: server && pick(server, ['id', 'name', 'status']),
    cause: cause ?? null,
  };
}

function checkPorts(
  { node, addresses }: Placement,
  server: HetznerServer,
  firewalls: Firewall[] | null,
): CheckedPort[] {
  // The panel connects to the node's address. Customers use IPv4 wherever the server has it.
  const panelFamilies = addresses.map(getAddressFamily);
  const customerFamilies: AddressFamily[] = server.public_net.ipv4 ? ['ipv4'] : ['ipv6', ...panelFamilies];
  const agentPorts: Port[] = node.port === null ? [] : [{ protocol: 'tcp', port: node.port }];
  return [
    ...agentPorts.map((port) => ({ ...port, access: classifyPortAccess(port, firewalls, panelFamilies) })),
    ...node.configProfile.activeInbounds.flatMap((inbound) => {
      if (inbound.port === null) return [];
      const port = { protocol: getInboundProtocol(inbound), port: inbound.port };
      return {
        ...port,
        inbound: pick(inbound, ['uuid', 'tag']),
        access: classifyPortAccess(port, firewalls, customerFamilies),
      };
    }),
  ];
}

function findServerFaults(placement: Placement, ports: CheckedPort[]): NodeFault[] {
  const { node, hosting, server, blocked } = placement;
  const conditions: Partial<Record<NodeFault, boolean>> = {
    ip_blocked: hasAddressInRanges(placement, blocked),
    address_unassigned: hosting === 'unassigned',
    server_off: server?.status === 'off',
    server_not_running: server !== undefined && !['off', 'running'].includes(server.status),
    // An established connection proves that the port is reachable, whatever the rules are.
    firewall_blocks_panel:
      !node.isConnected && ports.some(({ inbound, access }) => !inbound && access === 'closed'),
  };
  return Object.keys(pickBy(conditions, Boolean)) as NodeFault[];
}

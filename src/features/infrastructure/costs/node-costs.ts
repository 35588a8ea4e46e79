import { pick, sumBy } from 'es-toolkit';
import type { HetznerServer } from '../../../hetzner/api/server.repository.js';
import { hasAddressInRanges, type Placement } from '../placement/placement.service.js';
import { type Charge, type Inventory, roundPrice, selectServerCharges, sumCharges } from './charges.js';
import type { NodeCosts, NodeUsage } from './hetzner-cost.schema.js';

const PER_USER_DECIMALS = 4;

export function summarizeUsage(
  servers: HetznerServer[],
  charges: Charge[],
  placements: Placement[] | undefined,
): NodeUsage {
  if (!placements) return { nodes: null, usersOnline: null, perUserOnline: null };
  const nodes = placements
    .filter(({ server }) => servers.some(({ id }) => id === server?.id))
    .map(({ node }) => node);
  if (nodes.length === 0)
    return { nodes: placements.some(({ hosting }) => hosting === 'unknown') ? null : [] };
  const usersOnline = sumBy(nodes, (node) => node.usersOnline);
  const cost = sumCharges(selectServerCharges(servers, charges));
  return {
    nodes: nodes.map(({ name }) => name),
    usersOnline,
    perUserOnline: usersOnline > 0 ? roundPrice(cost?.div(usersOnline), PER_USER_DECIMALS) : null,
  };
}

export function summarizeNodes(
  servers: HetznerServer[],
  charges: Charge[],
  placements: Placement[] | undefined,
): NodeCosts {
  if (!placements) return { nodeServers: null, serversWithoutNode: null, nodesWithoutServer: null };
  const nodeServers = servers.filter(({ id }) => placements.some(({ server }) => server?.id === id));
  return {
    nodeServers: {
      monthly: roundPrice(sumCharges(selectServerCharges(nodeServers, charges))),
      ...summarizeUsage(nodeServers, charges, placements),
    },
    // Not counted as unused: they may run the panel or SHM.
    serversWithoutNode: placements.some(({ hosting }) => hosting === 'unknown')
      ? null
      : servers
          .filter((server) => !nodeServers.includes(server))
          .map((server) => pick(server, ['id', 'name'])),
    nodesWithoutServer: placements
      .filter(({ server }) => !server)
      .map(({ node, hosting, unknownBecause }) => ({ name: node.name, hosting, unknownBecause })),
  };
}

export function listNodesAtAddress(
  { kind, id }: Charge,
  project: Inventory,
  placements: Placement[] = [],
): string[] | undefined {
  const addresses =
    kind === 'primary_ip' ? project.primaryIps : kind === 'floating_ip' ? project.floatingIps : [];
  const ranges = addresses.filter((each) => each.id === id).map(({ ip }) => ip);
  const names = placements.filter((each) => hasAddressInRanges(each, ranges)).map(({ node }) => node.name);
  return names.length > 0 ? names : undefined;
}

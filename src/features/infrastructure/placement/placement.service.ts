import { Injectable } from '@nestjs/common';
import type * as z from 'zod';
import { containsAnyAddress } from '../../../common/addresses.js';
import { type FloatingIp, FloatingIpRepository } from '../../../hetzner/api/floating-ip.repository.js';
import { type PrimaryIp, PrimaryIpRepository } from '../../../hetzner/api/primary-ip.repository.js';
import {
  type HetznerServer,
  HetznerServerRepository,
  listPublicAddresses,
} from '../../../hetzner/api/server.repository.js';
import type { PanelNode } from '../../../remna/api/node.schema.js';
import { isPrivateHost } from '../../../settings/backend-url.js';
import { NodeAddressService, type ResolvedNode } from './node-address.service.js';
import type { HOSTING, UNKNOWN_HOSTING_REASON } from './placement.schema.js';

export interface Project {
  servers: HetznerServer[];
  primaryIps: PrimaryIp[];
  floatingIps: FloatingIp[];
}

export interface Placement extends ResolvedNode {
  hosting: z.infer<typeof HOSTING>;
  unknownBecause?: z.infer<typeof UNKNOWN_HOSTING_REASON>;
  server?: HetznerServer;
  /** The server's addresses that Hetzner has blocked for abuse. */
  blocked: string[];
}

/** Matches panel nodes to Hetzner servers by IP address. */
@Injectable()
export class PlacementService {
  constructor(
    private readonly servers: HetznerServerRepository,
    private readonly primaryIps: PrimaryIpRepository,
    private readonly floatingIps: FloatingIpRepository,
    private readonly nodeAddresses: NodeAddressService,
  ) {}

  async readProject(): Promise<Project> {
    const [servers, primaryIps, floatingIps] = await Promise.all([
      this.servers.listAll(),
      this.primaryIps.listAll(),
      this.floatingIps.listAll(),
    ]);
    return { servers, primaryIps, floatingIps };
  }

  async findPlacements(nodes: PanelNode[]): Promise<Placement[]> {
    const [project, resolved] = await Promise.all([
      this.readProject(),
      this.nodeAddresses.resolveNodes(nodes),
    ]);
    return resolved.map((each) => ({ ...each, blocked: [], ...classifyHosting(each, project) }));
  }
}

export function hasAddressInRanges({ addresses }: ResolvedNode, ranges: string[]): boolean {
  return ranges.some((range) => containsAnyAddress(range, addresses));
}

/** The reason that a node with no matching server may still run on one. */
export function getUnknownPlacementReason({ addresses }: ResolvedNode): Placement['unknownBecause'] {
  if (addresses.length === 0) return 'name_unresolved';
  // A private network or a tunnel may terminate on any server.
  return addresses.some(isPrivateHost) ? 'private_address' : undefined;
}

export function listBlockedAddresses(server: HetznerServer, floatingIps: FloatingIp[]): string[] {
  const { ipv4, ipv6, floating_ips } = server.public_net;
  const floating = floatingIps.filter(({ id }) => floating_ips.includes(id));
  return [ipv4, ipv6, ...floating].flatMap((address) => (address?.blocked ? [address.ip] : []));
}

function classifyHosting(
  resolved: ResolvedNode,
  { servers, primaryIps, floatingIps }: Project,
): Pick<Placement, 'hosting'> & Partial<Placement> {
  const [server, secondServer] = servers.filter((each) =>
    hasAddressInRanges(resolved, listPublicAddresses(each, floatingIps)),
  );
  if (secondServer) return { hosting: 'unknown', unknownBecause: 'several_servers' };
  if (server) return { hosting: 'hetzner', server, blocked: listBlockedAddresses(server, floatingIps) };

  const unassignedAddresses = [
    ...primaryIps.filter(({ assignee_id }) => assignee_id === null),
    ...floatingIps.filter((each) => each.server === null),
  ].map(({ ip }) => ip);
  if (hasAddressInRanges(resolved, unassignedAddresses)) return { hosting: 'unassigned' };
  const unknownBecause = getUnknownPlacementReason(resolved);
  return unknownBecause ? { hosting: 'unknown', unknownBecause } : { hosting: 'elsewhere' };
}

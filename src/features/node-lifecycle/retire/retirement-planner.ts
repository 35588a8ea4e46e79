import { Injectable } from '@nestjs/common';
import { FirewallRepository } from '../../../hetzner/api/firewall.repository.js';
import { PricingRepository } from '../../../hetzner/api/pricing.repository.js';
import { PrimaryIpRepository } from '../../../hetzner/api/primary-ip.repository.js';
import type { HetznerServer } from '../../../hetzner/api/server.repository.js';
import type { RecordSetKey } from '../../../hetzner/api/zone.repository.js';
import { addBackupSurcharge, getMonthlyPrice } from '../../../hetzner/domain/pricing/list-prices.js';
import { matchesExpected } from '../../../hetzner/domain/state/resource-state.js';
import { listHostAddresses } from '../../../remna/domain/connectivity/host-routes.js';
import { requireOtherLiveNodes } from '../../../remna/domain/nodes/node-action-drafts.js';
import { ToolError } from '../../../toolkit/index.js';
import {
  describeSharedHosts,
  type Footprint,
  formatHosts,
  type HostReference,
  listOwnHosts,
  type NodeReference,
  toHostReferences,
  toNodeReference,
} from '../footprint/footprint.js';
import { FootprintService } from '../footprint/footprint.service.js';
import { isInRanges } from '../steps/dns-steps.js';
import { MANAGED_LABELS } from '../steps/server-steps.js';

export interface RetiredServer {
  id: number;
  name: string;
  /** The addresses that Hetzner releases with it. */
  releasedRanges: string[];
  recordSets: { key: RecordSetKey; isShared: boolean }[];
  /** The firewall that was created with it. */
  firewallName?: string;
  /** Paid resources that outlive it. */
  leftovers: string[];
  monthlyPrice: string;
}

/** The stored parameters of `node_retire`. */
export interface Retirement {
  node: NodeReference;
  address: string;
  usersOnline: number;
  hosts: HostReference[];
  server?: RetiredServer;
  warnings: string[];
}

@Injectable()
export class RetirementPlanner {
  constructor(
    private readonly footprints: FootprintService,
    private readonly primaryIps: PrimaryIpRepository,
    private readonly firewalls: FirewallRepository,
    private readonly prices: PricingRepository,
  ) {}

  async planRetirement(query: string): Promise<Retirement> {
    const footprint = await this.footprints.readFootprint(query);
    const { node, nodes, server, otherServerUse } = footprint;
    requireOtherLiveNodes(node, nodes);
    const hosts = listOwnHosts(footprint);
    if (hosts.length === footprint.hosts.length && hosts.length > 0)
      throw new ToolError(
        'precondition_failed',
        `Node ${node.uuid} has all ${hosts.length} of the panel's hosts`,
      );
    const retired = server && !otherServerUse ? await this.describeServer(server, footprint) : undefined;
    const strandedHosts = footprint.hosts.filter(
      (host) =>
        !hosts.includes(host) &&
        listHostAddresses(host).some((address) => isInRanges(address, retired?.releasedRanges ?? [])),
    );
    if (strandedHosts.length > 0)
      throw new ToolError(
        'precondition_failed',
        `Hosts of other nodes would be left pointing at a released IP; change their address first: ${formatHosts(strandedHosts)}`,
      );
    return {
      node: toNodeReference(node),
      address: node.address,
      usersOnline: node.usersOnline,
      hosts: toHostReferences(hosts),
      server: retired,
      warnings: describeSharedHosts(footprint),
    };
  }

  private async describeServer(server: HetznerServer, { recordSets }: Footprint): Promise<RetiredServer> {
    const { id, name, public_net, volumes = [] } = server;
    if (server.protection.delete)
      throw new ToolError('precondition_failed', `Server ${id} is protected from deletion`);
    const [primaryIps, firewall, pricing] = await Promise.all([
      this.primaryIps.listAll(),
      this.firewalls.findByName(name),
      this.prices.getPricing(),
    ]);
    const ownIps = primaryIps.filter(({ assignee_id }) => assignee_id === id);
    const releasedRanges = ownIps.filter(({ auto_delete }) => auto_delete).map(({ ip }) => ip);
    const isReleased = (value: string): boolean => isInRanges(value, releasedRanges);
    const price = addBackupSurcharge(
      getMonthlyPrice(server.server_type, server.location.name),
      server.backup_window,
      pricing,
    );
    return {
      id,
      name,
      releasedRanges,
      recordSets: recordSets
        .filter(({ values }) => values.some(isReleased))
        .map(({ key, values }) => ({ key, isShared: !values.every(isReleased) })),
      firewallName: matchesExpected(server.labels, MANAGED_LABELS) ? firewall?.name : undefined,
      leftovers: [
        ...volumes.map((volumeId) => `volume ${volumeId}`),
        ...public_net.floating_ips.map((ipId) => `floating IP ${ipId}`),
        ...ownIps.filter(({ auto_delete }) => !auto_delete).map((ip) => `primary IP ${ip.id}`),
      ],
      monthlyPrice: price ? `${price.toString()} ${pricing.currency}` : 'an unknown amount',
    };
  }
}

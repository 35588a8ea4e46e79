import { isIP } from 'node:net';
import { Injectable } from '@nestjs/common';
import { uniq } from 'es-toolkit';
import { containsAnyAddress, getAddressFamily, normalizeAddress } from '../../../common/addresses.js';
import { PrimaryIpRepository } from '../../../hetzner/api/primary-ip.repository.js';
import type { Host } from '../../../remna/api/host.schema.js';
import { isHostOffered, listHostAddresses } from '../../../remna/domain/connectivity/host-routes.js';
import { assertHasInbounds } from '../../../remna/domain/nodes/node-action-drafts.js';
import { ToolError } from '../../../toolkit/index.js';
import { isProbeableAddress } from '../../infrastructure/reachability/probe-rules.js';
import { type DnsRecordSet, resolveRecordSets } from '../footprint/dns-records.js';
import { type Footprint, toHostReferences, toNodeReference } from '../footprint/footprint.js';
import { FootprintService } from '../footprint/footprint.service.js';
import { listServerWarnings, OrderService } from '../order.service.js';
import { formatRecordSet } from '../steps/dns-steps.js';
import type { AddressSource, IpSource, Replacement } from './replacement.js';

export interface ReplacementRequest {
  node: string;
  mode?: 'ip' | 'server';
  address?: string;
  location?: string;
  server_type?: string;
}

/** Decides what a replacement buys, and which hosts and DNS records it moves. */
@Injectable()
export class ReplacementPlanner {
  constructor(
    private readonly footprints: FootprintService,
    private readonly orders: OrderService,
    private readonly primaryIps: PrimaryIpRepository,
  ) {}

  async planReplacement(request: ReplacementRequest): Promise<Replacement> {
    const { mode, address, location, server_type } = request;
    if ((mode === undefined) === (address === undefined))
      throw new ToolError('invalid_input', 'Pass either mode or address');
    if (mode !== 'server' && (location ?? server_type))
      throw new ToolError('invalid_input', 'location and server_type need mode=server');
    const footprint = await this.footprints.readFootprint(request.node);
    const { node, ip, routes } = footprint;
    if (node.isDisabled)
      throw createRefusal(`Node ${node.uuid} is disabled, so no new address could be checked`);
    assertHasInbounds(node);
    if (!ip)
      throw createRefusal(
        `The node's address=${JSON.stringify(node.address)} does not resolve to one IP address`,
      );
    if (getAddressFamily(ip) !== getAddressFamily(address ?? ''))
      throw createRefusal(`The node has ${ip}, and the new address is of the other IP version`);

    const source = await this.createSource(request, footprint, ip);
    const { hosts, recordSets } = selectMoves(footprint, ip, mode === 'ip');
    const protectedSet = recordSets.find(({ isProtected }) => isProtected);
    if (protectedSet)
      throw createRefusal(`The record set ${formatRecordSet(protectedSet.key)} is protected from changes`);
    const listRecordSets = (host: Host): DnsRecordSet[] =>
      listHostAddresses(host).flatMap((name) => resolveRecordSets(footprint.recordSets, name));
    const offeredHosts = routes.map(({ host }) => host).filter(isHostOffered);
    const hasIpv6Records = offeredHosts
      .flatMap(listRecordSets)
      .some((each) => each.key.rr_type === 'AAAA' && !recordSets.includes(each));
    return {
      node: toNodeReference(node),
      oldAddress: node.address,
      oldIp: ip,
      source,
      hosts: toHostReferences(hosts),
      recordSets: recordSets.map(({ key }) => key),
      maxTtlSeconds: Math.max(0, ...recordSets.map(({ ttl }) => ttl)),
      unmovedHosts: toHostReferences(
        offeredHosts.filter(
          (host) => !hosts.includes(host) && !listRecordSets(host).some((each) => recordSets.includes(each)),
        ),
      ),
      warnings: [
        ...(hasIpv6Records && mode !== 'ip'
          ? ['AAAA records are not changed, and still lead to the old server.']
          : []),
        ...(mode === 'server' ? listServerWarnings(node) : []),
      ],
    };
  }

  private async createSource(
    request: ReplacementRequest,
    footprint: Footprint,
    ip: string,
  ): Promise<Replacement['source']> {
    if (request.address) return this.createAddressSource(normalizeAddress(request.address), footprint, ip);
    if (request.mode === 'ip') return this.createIpSource(footprint, ip);
    const { location, server_type: serverType } = request;
    const order = await this.orders.createServerOrder({
      name: footprint.node.name,
      model: footprint,
      location,
      serverType,
    });
    return {
      mode: 'server',
      order,
      oldServerId: footprint.otherServerUse ? undefined : footprint.server?.id,
    };
  }

  private createAddressSource(address: string, footprint: Footprint, ip: string): AddressSource {
    if (!isIP(address) || !isProbeableAddress(address))
      throw new ToolError('invalid_input', `address=${JSON.stringify(address)} is not a unicast IP address`);
    const usedAddresses = [ip, ...footprint.nodes.map((node) => normalizeAddress(node.address))];
    if (containsAnyAddress(address, usedAddresses))
      throw createRefusal(`A node already has address=${address}`);
    return { mode: 'address', address, probePorts: this.orders.listProbePorts(footprint) };
  }

  private async createIpSource(footprint: Footprint, ip: string): Promise<IpSource> {
    const { node, server, otherServerUse } = footprint;
    const oldIp = server && (await this.primaryIps.listAll()).find((each) => each.ip === ip);
    if (!server || !oldIp)
      throw createRefusal(
        `${ip} is not the primary IPv4 of a server in the Hetzner project; use mode=server, or pass address`,
      );
    if (server.status !== 'running')
      throw createRefusal(`Server ${server.id} has status=${server.status}, and must be running`);
    if (otherServerUse)
      throw createRefusal(`Server ${server.id} also runs ${otherServerUse}; use mode=server`);
    const order = await this.orders.createIpOrder(
      node.name,
      footprint,
      server.location.name,
      oldIp.auto_delete,
    );
    return { mode: 'ip', order, serverId: server.id, oldIpId: oldIp.id };
  }
}

/** If the IP leaves its server, all that points at it moves. Otherwise the old server may have other uses, which stay. */
function selectMoves(
  footprint: Footprint,
  ip: string,
  isIpReleased: boolean,
): { hosts: Host[]; recordSets: DnsRecordSet[] } {
  const candidateHosts = isIpReleased ? footprint.hosts : footprint.routes.map(({ host }) => host);
  const names = [normalizeAddress(footprint.node.address), ...candidateHosts.flatMap(listHostAddresses)];
  const candidateSets = isIpReleased
    ? footprint.recordSets
    : uniq(names.flatMap((name) => resolveRecordSets(footprint.recordSets, name)));
  return {
    hosts: candidateHosts.filter((host) => containsAnyAddress(ip, listHostAddresses(host))),
    recordSets: candidateSets.filter(({ values }) => containsAnyAddress(ip, values)),
  };
}

function createRefusal(message: string): ToolError {
  return new ToolError('precondition_failed', message);
}

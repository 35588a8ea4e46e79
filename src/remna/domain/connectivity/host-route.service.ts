import { isIP } from 'node:net';
import { Injectable } from '@nestjs/common';
import { uniq } from 'es-toolkit';
import { LRUCache } from 'lru-cache';
import { normalizeAddress } from '../../../common/addresses.js';
import { NameResolver } from '../../../upstream/name-resolver.js';
import type { Host } from '../../api/host.schema.js';
import type { PanelNode } from '../../api/node.schema.js';
import {
  type AddressLookup,
  type HostRoute,
  listHostAddresses,
  listNodeIps,
  traceHost,
} from './host-routes.js';

/** Resolves the addresses of hosts and nodes, to find where each host leads. */
@Injectable()
export class HostRouteService {
  private readonly ipsByName = new LRUCache<string, string[]>({
    max: 5000,
    ttl: 60_000,
    fetchMethod: (name) => this.resolver.resolveName(name),
  });

  constructor(private readonly resolver: NameResolver) {}

  async traceHosts(hosts: Host[], nodes: PanelNode[]): Promise<HostRoute[]> {
    const lookUp = await this.createLookup(nodes, hosts.flatMap(listHostAddresses));
    return hosts.map((host) => traceHost(host, nodes, lookUp));
  }

  async resolveNodeIps(nodes: PanelNode[]): Promise<string[]> {
    const lookUp = await this.createLookup(nodes, []);
    return nodes.flatMap((node) => listNodeIps(node, lookUp));
  }

  private async createLookup(nodes: PanelNode[], hostAddresses: string[]): Promise<AddressLookup> {
    const addresses = uniq([...nodes.map(({ address }) => normalizeAddress(address)), ...hostAddresses]);
    const resolveAddress = async (address: string): Promise<[string, string[]]> => [
      address,
      isIP(address) ? [address] : await this.ipsByName.forceFetch(address),
    ];
    const ipsByAddress = new Map(await Promise.all(addresses.map(resolveAddress)));
    return (address) => ipsByAddress.get(address) ?? [];
  }
}

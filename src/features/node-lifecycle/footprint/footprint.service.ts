import { isIP, isIPv4 } from 'node:net';
import { networkInterfaces } from 'node:os';
import { Injectable } from '@nestjs/common';
import { findKey, flatMapAsync, mapAsync, uniq } from 'es-toolkit';
import { containsAnyAddress, normalizeAddress } from '../../../common/addresses.js';
import { type HetznerServer, listPublicAddresses } from '../../../hetzner/api/server.repository.js';
import { ZoneRepository } from '../../../hetzner/api/zone.repository.js';
import { HostRepository } from '../../../remna/api/host.repository.js';
import { NodeRepository } from '../../../remna/api/node.repository.js';
import type { NodeRecord } from '../../../remna/api/node.schema.js';
import {
  listHostAddresses,
  selectNodeRoutes,
  traceHost,
} from '../../../remna/domain/connectivity/host-routes.js';
import { Settings } from '../../../settings/settings.js';
import { ToolError } from '../../../toolkit/index.js';
import { NameResolver } from '../../../upstream/name-resolver.js';
import { matchesNode } from '../../infrastructure/diagnosis/node-diagnosis.service.js';
import { PlacementService } from '../../infrastructure/placement/placement.service.js';
import {
  ADDRESS_RECORD_TYPES,
  type DnsRecordSet,
  isAuthoritative,
  resolveRecordSets,
  toDnsRecordSet,
} from './dns-records.js';
import type { Footprint } from './footprint.js';

/** Reads everything that belongs to a node. Every source is required, since a plan rests on it. */
@Injectable()
export class FootprintService {
  constructor(
    private readonly settings: Settings,
    private readonly nodes: NodeRepository,
    private readonly hosts: HostRepository,
    private readonly zones: ZoneRepository,
    private readonly placements: PlacementService,
    private readonly resolver: NameResolver,
  ) {}

  /** `query` is the node's name, uuid or address. Without `withHetzner`, it has no server and no record sets. */
  async readFootprint(query: string, withHetzner = this.settings.hasBackend('hetzner')): Promise<Footprint> {
    const [nodes, hosts, recordSets] = await Promise.all([
      this.nodes.listNodeRecords(),
      this.hosts.listHosts(),
      withHetzner ? this.listRecordSets() : [],
    ]);
    const node = requireOneNode(nodes, query);
    const addresses = uniq([
      ...nodes.map(({ address }) => normalizeAddress(address)),
      ...hosts.flatMap(listHostAddresses),
    ]);
    const ipsByAddress = new Map(
      await mapAsync(
        addresses,
        async (address) => [address, await this.resolveAddress(address, recordSets)] as const,
      ),
    );
    const lookUp = (address: string): string[] => ipsByAddress.get(normalizeAddress(address)) ?? [];
    const getIp = ({ address }: NodeRecord): string | undefined => selectIp(lookUp(address));
    const placements = withHetzner
      ? await this.placements.findPlacements(
          nodes.map((each) => ({ ...each, address: getIp(each) ?? each.address })),
        )
      : [];
    const ip = getIp(node);
    // Without `ip`, a placement rests on reverse DNS, which can be stale.
    const server =
      ip === undefined ? undefined : placements.find((each) => each.node.uuid === node.uuid)?.server;
    const otherNode = placements.find(
      (each) => each.server?.id === server?.id && each.node.uuid !== node.uuid,
    )?.node;
    return {
      node,
      nodes,
      hosts,
      routes: selectNodeRoutes(
        hosts.map((host) => traceHost(host, nodes, lookUp)),
        node,
      ),
      recordSets,
      ip,
      server,
      otherServerUse:
        server && (otherNode ? `node ${otherNode.uuid}` : await this.findOwnSystem(server, recordSets)),
    };
  }

  /** A job that stopped such a server could not continue. */
  private async findOwnSystem(
    server: HetznerServer,
    recordSets: DnsRecordSet[],
  ): Promise<string | undefined> {
    const { REMNA_BASE_URL, SHM_BASE_URL, HQ_MCP_PANEL_ADDRESSES } = this.settings.values;
    const resolveUrl = async (url?: string): Promise<string[]> =>
      url ? this.resolveAddress(normalizeAddress(new URL(url).hostname), recordSets) : [];
    const ipsBySystem = {
      'the panel': [
        ...(await resolveUrl(REMNA_BASE_URL)),
        ...HQ_MCP_PANEL_ADDRESSES.map((range) => range.replace(/\/\d+$/, '')),
      ],
      SHM: await resolveUrl(SHM_BASE_URL),
      'hq-mcp': Object.values(networkInterfaces()).flatMap((entries = []) =>
        entries.map(({ address }) => address),
      ),
    };
    const ranges = listPublicAddresses(server, []);
    return findKey(ipsBySystem, (ips) => ranges.some((range) => containsAnyAddress(range, ips)));
  }

  private async listRecordSets(): Promise<DnsRecordSet[]> {
    return flatMapAsync((await this.zones.listAll()).filter(isAuthoritative), async (zone) =>
      (await this.zones.listRecordSets(zone.name, ADDRESS_RECORD_TYPES)).map((each) =>
        toDnsRecordSet(zone, each),
      ),
    );
  }

  /** The zones come first, since a resolver may still have the previous address cached. */
  private async resolveAddress(address: string, recordSets: DnsRecordSet[]): Promise<string[]> {
    if (isIP(address)) return [address];
    const ips = resolveRecordSets(recordSets, address).flatMap(({ values }) => values);
    return ips.length > 0 ? ips : this.resolver.resolveName(address);
  }
}

function requireOneNode(nodes: NodeRecord[], query: string): NodeRecord {
  const [node, second] = nodes.filter((each) => matchesNode(each, query));
  if (!node) throw new ToolError('target_not_found', `There is no such node: ${JSON.stringify(query)}`);
  if (second)
    throw new ToolError(
      'invalid_input',
      `${JSON.stringify(query)} matches both ${node.uuid} and ${second.uuid}; pass a uuid`,
    );
  return node;
}

function selectIp(ips: string[]): string | undefined {
  const candidates = ips.some(isIPv4) ? ips.filter(isIPv4) : ips;
  return uniq(candidates).length === 1 ? candidates[0] : undefined;
}

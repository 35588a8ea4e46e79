import { isIP } from 'node:net';
import { Injectable } from '@nestjs/common';
import type * as z from 'zod';
import { normalizeAddress } from '../../../common/addresses.js';
import { FloatingIpRepository } from '../../../hetzner/api/floating-ip.repository.js';
import { PrimaryIpRepository } from '../../../hetzner/api/primary-ip.repository.js';
import type { PtrRecord } from '../../../hetzner/api/resource.schema.js';
import type { PanelNode } from '../../../remna/api/node.schema.js';
import { CallScope } from '../../../upstream/call-scope.js';
import { NameResolver } from '../../../upstream/name-resolver.js';
import type { ADDRESS_SOURCE } from './placement.schema.js';

export interface ResolvedNode {
  node: PanelNode;
  /** Empty for a name that could not be resolved. */
  addresses: string[];
  source: z.infer<typeof ADDRESS_SOURCE>;
}

/** Resolves the `address` of panel nodes to IP addresses. */
@Injectable()
export class NodeAddressService {
  constructor(
    private readonly resolver: NameResolver,
    private readonly primaryIps: PrimaryIpRepository,
    private readonly floatingIps: FloatingIpRepository,
  ) {}

  resolveNodes(nodes: PanelNode[]): Promise<ResolvedNode[]> {
    return Promise.all(nodes.map((node) => this.resolveNode(node)));
  }

  private async resolveNode(node: PanelNode): Promise<ResolvedNode> {
    const name = normalizeAddress(node.address);
    if (isIP(name)) return { node, addresses: [name], source: 'address' };
    const scope = CallScope.getCurrent();
    const resolved = await scope.deduplicateRead(`resolve ${name}`, () => this.resolver.resolveName(name));
    if (resolved.length > 0) return { node, addresses: resolved, source: 'dns' };

    // A PTR record can be stale after a move to another server, so it is used only when the name does not resolve.
    const records = await scope.deduplicateRead('reverse DNS', () => this.listPtrRecords());
    const matchingRecords = records.filter(
      ({ dns_ptr }) => dns_ptr !== null && normalizeAddress(dns_ptr) === name,
    );
    return { node, addresses: matchingRecords.map(({ ip }) => ip), source: 'reverse_dns' };
  }

  private async listPtrRecords(): Promise<PtrRecord[]> {
    return (await Promise.all([this.primaryIps.listPtrRecords(), this.floatingIps.listPtrRecords()])).flat();
  }
}

import { Injectable } from '@nestjs/common';
import { pick } from 'es-toolkit';
import { NodeDirectory, type NodeOnServer } from '../../../hetzner/domain/node-directory.js';
import { NodeRepository } from '../../../remna/api/node.repository.js';
import { isNodeLive } from '../../../remna/domain/nodes/node-rules.js';
import { Settings } from '../../../settings/settings.js';
import { UpstreamError } from '../../../upstream/upstream-error.js';
import { NodeAddressService } from './node-address.service.js';
import { getUnknownPlacementReason, hasAddressInRanges } from './placement.service.js';

@Injectable()
export class PanelNodeDirectory extends NodeDirectory {
  constructor(
    private readonly settings: Settings,
    private readonly nodes: NodeRepository,
    private readonly nodeAddresses: NodeAddressService,
  ) {
    super();
  }

  async findNodesByAddress(addresses: string[]): Promise<NodeOnServer[]> {
    if (!this.settings.hasBackend('remna')) return [];
    const resolvedNodes = await this.nodeAddresses.resolveNodes(await this.nodes.listNodes());
    const matchingNodes = resolvedNodes.filter((each) => hasAddressInRanges(each, addresses));
    // An empty result asserts that no node runs here, which is unknown while a connected node is unresolved.
    if (
      matchingNodes.length === 0 &&
      resolvedNodes.some((each) => isNodeLive(each.node) && getUnknownPlacementReason(each))
    ) {
      throw new UpstreamError({
        system: 'remna',
        endpoint: 'GET /api/nodes',
        reason: 'incomplete',
        detail: 'a connected node has a private address, or a host name that could not be resolved',
      });
    }
    return matchingNodes.map(({ node }) => pick(node, ['uuid', 'name', 'usersOnline']));
  }
}

import { Injectable } from '@nestjs/common';
import { NodeRepository } from '../../../remna/api/node.repository.js';
import { getNodeStatus, isNodeLive } from '../../../remna/domain/nodes/node-rules.js';
import { OutboundCheckService } from '../../infrastructure/diagnosis/outbound-check.service.js';
import {
  ServerCheckService,
  summarizeServerCheck,
} from '../../infrastructure/diagnosis/server-check.service.js';
import type { Finding } from '../finding.js';
import type { Check } from './check.js';
import { createOutageFinding } from './node-finding.js';

@Injectable()
export class NodeServerCheck implements Check {
  readonly name = 'nodeServers';
  readonly backends = ['remna', 'hetzner'] as const;
  readonly cadence = 'light';

  constructor(
    private readonly nodes: NodeRepository,
    private readonly serverChecks: ServerCheckService,
    private readonly outboundChecks: OutboundCheckService,
  ) {}

  async listFindings(): Promise<Finding[]> {
    const nodes = await this.nodes.listNodes();
    const [offlineChecks, blockedChecks] = await Promise.all([
      this.serverChecks.checkServers(nodes.filter((node) => getNodeStatus(node) === 'offline')),
      this.outboundChecks.listBlockedNodes(nodes.filter(isNodeLive)),
    ]);
    return [
      ...offlineChecks
        .filter(({ faults }) => faults.length > 0)
        .map((check) =>
          createOutageFinding(
            check.node,
            'node_servers_down',
            'A node is down, and the cause is at Hetzner.',
            summarizeServerCheck(check),
          ),
        ),
      ...blockedChecks.map((check) =>
        createOutageFinding(
          check.node,
          'node_outbound_blocked',
          'Hetzner firewalls close the outbound traffic of a connected node.',
          summarizeServerCheck({ ...check, faults: ['firewall_blocks_outbound'] }),
        ),
      ),
    ];
  }
}

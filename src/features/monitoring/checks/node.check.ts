import { Injectable } from '@nestjs/common';
import { pick } from 'es-toolkit';
import { NodeRepository } from '../../../remna/api/node.repository.js';
import { getNodeStatus } from '../../../remna/domain/nodes/node-rules.js';
import type { Finding } from '../finding.js';
import type { Check } from './check.js';
import { createOutageFinding, INFRA_MAP_CALL } from './node-finding.js';

@Injectable()
export class NodeCheck implements Check {
  readonly name = 'nodes';
  readonly backends = ['remna'] as const;
  readonly cadence = 'light';

  constructor(private readonly nodes: NodeRepository) {}

  async listFindings(): Promise<Finding[]> {
    const nodes = await this.nodes.listNodes();
    return [
      ...nodes
        .filter((node) => getNodeStatus(node) === 'offline')
        .map((node) =>
          createOutageFinding(
            node,
            'nodes_down',
            'An enabled node is not connected to the panel.',
            pick(node, ['uuid', 'name', 'countryCode']),
          ),
        ),
      {
        severity: 'critical',
        kind: 'no_enabled_nodes',
        resource: { id: 'panel:fleet', name: 'All nodes' },
        summary: 'The panel has no enabled node.',
        count: Number(nodes.every(({ isDisabled }) => isDisabled)),
        examples: [],
        calls: [INFRA_MAP_CALL],
      },
    ];
  }
}

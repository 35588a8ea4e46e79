import { Injectable } from '@nestjs/common';
import { pick } from 'es-toolkit';
import { NodeRepository } from '../../../remna/api/node.repository.js';
import { WorkerHealthService } from '../../../remna/domain/connectivity/worker-health.service.js';
import { OnlineDropService } from '../../infrastructure/reachability/online-drop.service.js';
import { type Finding, toNodeResource } from '../finding.js';
import type { Check, CheckContext } from './check.js';
import { createOutageFinding } from './node-finding.js';

@Injectable()
export class OnlineCountCheck implements Check {
  readonly name = 'onlineCounts';
  readonly backends = ['remna'] as const;
  readonly cadence = 'light';

  constructor(
    private readonly nodes: NodeRepository,
    private readonly workerHealth: WorkerHealthService,
    private readonly onlineDrops: OnlineDropService,
  ) {}

  async listFindings(context: CheckContext): Promise<Finding[]> {
    const [nodes, worker] = await Promise.all([this.nodes.listNodes(), this.workerHealth.readState(context)]);
    // The panel's worker maintains the counts.
    if (worker === 'down' || worker === 'unread') {
      context.markUndetermined();
      return [];
    }
    const assessments = await this.onlineDrops.compareNodes(nodes, context);
    if (context.options.isScheduled && context.degraded.length === 0)
      await this.onlineDrops.recordCounts(nodes, assessments);
    return [...assessments].flatMap(([node, { comparison }]) => {
      const { state, expected, basis } = comparison;
      if (state === 'undetermined') context.markUndetermined(toNodeResource(node));
      if (state !== 'dropped') return [];
      return createOutageFinding(node, 'nodes_lost_users', 'A connected node has lost most of its users.', {
        ...pick(node, ['uuid', 'name', 'usersOnline']),
        expected,
        basis,
      });
    });
  }
}

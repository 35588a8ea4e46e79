import { Injectable } from '@nestjs/common';
import type { PanelNode } from '../../../remna/api/node.schema.js';
import type { HostRoute } from '../../../remna/domain/connectivity/host-routes.js';
import { isNodeLive } from '../../../remna/domain/nodes/node-rules.js';
import type { ReadContext } from '../../../toolkit/index.js';
import { type NodeFault, sortByRepairOrder } from '../diagnosis/node-faults.js';
import { OnlineDropService } from './online-drop.service.js';
import { ProbeService } from './probe.service.js';
import type { OnlineComparison, Reachability } from './reachability.schema.js';

/** A field is null when it was not measured. */
export interface CustomerView {
  reachability: Reachability | null;
  online: OnlineComparison | null;
}

/** Collects what shows whether customers get through to one node. */
@Injectable()
export class CustomerViewService {
  constructor(
    private readonly probes: ProbeService,
    private readonly onlineDrops: OnlineDropService,
  ) {}

  async readView(
    node: PanelNode,
    nodes: PanelNode[],
    routes: HostRoute[] | undefined,
    context: ReadContext,
  ): Promise<CustomerView> {
    const [reachability, assessments] = await Promise.all([
      routes && !node.isDisabled ? this.probes.probeNode(node, routes, context) : null,
      isNodeLive(node) ? this.onlineDrops.compareNodes(nodes, context) : null,
    ]);
    const online = assessments?.get(node)?.comparison;
    return { reachability, online: online?.basis ? online : null };
  }
}

/** A symptom is added only when every source was read (`isComplete`) and none of `faults` explains it. */
export function addCustomerFaults(
  faults: NodeFault[],
  { reachability, online }: CustomerView,
  isComplete: boolean,
): NodeFault[] {
  if (reachability?.state === 'blocked') return sortByRepairOrder([...faults, 'blocked_by_censor']);
  if (!isComplete || faults.some((fault) => fault !== 'traffic_limit_reached')) return faults;
  if (reachability?.state === 'unreachable') return ['unreachable_everywhere', ...faults];
  if (online?.state !== 'dropped') return faults;
  return [reachability?.state === 'reachable' ? 'users_lost' : 'probably_blocked', ...faults];
}

import { Injectable } from '@nestjs/common';
import { pick } from 'es-toolkit';
import { HostRepository } from '../../../remna/api/host.repository.js';
import { NodeRepository } from '../../../remna/api/node.repository.js';
import type { PanelNode } from '../../../remna/api/node.schema.js';
import { HostRouteService } from '../../../remna/domain/connectivity/host-route.service.js';
import type { HostRoute } from '../../../remna/domain/connectivity/host-routes.js';
import { NODE_FAULTS } from '../../infrastructure/diagnosis/node-faults.js';
import { ProbeService } from '../../infrastructure/reachability/probe.service.js';
import { type Finding, toNodeResource } from '../finding.js';
import type { Check, CheckContext } from './check.js';
import { createOutageFinding } from './node-finding.js';

@Injectable()
export class ProbeCheck implements Check {
  readonly name = 'probes';
  readonly backends = ['remna'] as const;
  readonly cadence = 'light';

  constructor(
    private readonly nodes: NodeRepository,
    private readonly hosts: HostRepository,
    private readonly hostRoutes: HostRouteService,
    private readonly probes: ProbeService,
  ) {}

  get isConfigured(): boolean {
    return this.probes.isConfigured;
  }

  async listFindings(context: CheckContext): Promise<Finding[]> {
    const [nodes, hosts] = await Promise.all([this.nodes.listNodes(), this.hosts.listHosts()]);
    const routes = await this.hostRoutes.traceHosts(hosts, nodes);
    const enabledNodes = nodes.filter(({ isDisabled }) => !isDisabled);
    return (await Promise.all(enabledNodes.map((node) => this.checkNode(node, routes, context)))).flat();
  }

  private async checkNode(node: PanelNode, routes: HostRoute[], context: CheckContext): Promise<Finding[]> {
    const reachability = await this.probes.probeNode(node, routes, context);
    if (!reachability) return [];
    const { state, probes } = reachability;
    const example = { ...pick(node, ['uuid', 'name']), probes };
    if (state === 'blocked')
      return [createOutageFinding(node, 'nodes_blocked', NODE_FAULTS.blocked_by_censor, example)];
    // `nodes_down` already reports an offline one.
    if (state === 'unreachable' && node.isConnected)
      return [createOutageFinding(node, 'nodes_unreachable', 'No probe reaches a connected node.', example)];
    if (state === 'unknown') context.markUndetermined(toNodeResource(node));
    return [];
  }
}

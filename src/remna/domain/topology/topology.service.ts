import { Injectable } from '@nestjs/common';
import { mapValues, pick } from 'es-toolkit';
import { Redactor } from '../../../redaction/redactor.js';
import { createExcerpt } from '../../../redaction/visible-text.js';
import type { ReadContext } from '../../../toolkit/index.js';
import { ConfigProfileRepository } from '../../api/config-profile.repository.js';
import { HostRepository } from '../../api/host.repository.js';
import type { Host } from '../../api/host.schema.js';
import { NodeRepository } from '../../api/node.repository.js';
import type { PanelNode } from '../../api/node.schema.js';
import { SquadRepository } from '../../api/squad.repository.js';
import { HostRouteService } from '../connectivity/host-route.service.js';
import { warnOfMismatchedRoutes } from '../connectivity/host-routes.js';
import { warnIfWorkerDown, WorkerHealthService } from '../connectivity/worker-health.service.js';
import { getInboundUuid } from '../hosts/host-rules.js';
import { getNodeStatus } from '../nodes/node-rules.js';
import { renderMermaidDiagram } from './mermaid-diagram.js';
import { findTopologyGaps } from './topology-gaps.js';
import type { Topology } from './topology.js';
import type { InfraMap, TopologyHost, TopologyLists, TopologyNode } from './topology.schema.js';

@Injectable()
export class TopologyService {
  constructor(
    private readonly nodes: NodeRepository,
    private readonly hosts: HostRepository,
    private readonly profiles: ConfigProfileRepository,
    private readonly squads: SquadRepository,
    private readonly redactor: Redactor,
    private readonly hostRoutes: HostRouteService,
    private readonly workerHealth: WorkerHealthService,
  ) {}

  async readMap(context: ReadContext, format: 'json' | 'mermaid', offset: number): Promise<InfraMap> {
    const [{ value: nodes }, { value: profiles }, { value: hosts }, { value: squads }, worker] =
      await Promise.all([
        context.readSource('nodes', this.nodes.listNodes()),
        context.readSource('profiles', this.profiles.listProfiles()),
        context.readSource('hosts', this.hosts.listHosts()),
        context.readSource('squads', this.squads.listInternalSquads()),
        this.workerHealth.readState(context),
      ]);
    const topology = { nodes, profiles, hosts, squads };
    const routes = nodes && hosts && (await this.hostRoutes.traceHosts(hosts, nodes));
    const gaps = findTopologyGaps(topology, routes);

    warnIfWorkerDown(context, worker);
    warnOfMismatchedRoutes(context, routes ?? []);
    if (gaps.inboundsActiveWithoutHost?.length)
      context.addWarning(
        'unhosted_inbound_may_be_a_relay',
        'An inbound without a host can be a relay between nodes; check before removing it.',
      );
    if (gaps.inboundsPublishedOnlyByDisabledHosts?.length)
      context.addWarning(
        'inbounds_left_without_a_live_host',
        'Some active inbounds are in no subscription: all their hosts are disabled.',
      );

    return {
      counts: mapValues(topology, (rows) => rows?.length ?? null),
      gaps,
      suppressed: Object.entries(gaps)
        .filter(([, findings]) => findings === null)
        .map(([gap]) => ({ gap, reason: 'A list that it depends on was not read.' })),
      ...(format === 'json' ? buildLists(topology, offset) : { mermaid: this.renderDiagram(topology) }),
    };
  }

  /** Null if any list is unread, since a partial diagram would look complete. */
  private renderDiagram({ nodes, profiles, hosts, squads }: Topology): string | null {
    if (!nodes || !profiles || !hosts || !squads) return null;
    return renderMermaidDiagram({ nodes, profiles, hosts, squads }, (text) => this.redactor.redactText(text));
  }
}

/** Each list from `offset` to its end. The output budget sets `next_offset` if it truncates one. */
function buildLists({ nodes, profiles, hosts, squads }: Topology, offset: number): TopologyLists {
  return {
    offset,
    next_offset: null,
    nodes: nodes?.slice(offset).map(toNodeRow) ?? null,
    profiles:
      profiles?.slice(offset).map(({ uuid, name, inbounds }) => ({
        uuid,
        name,
        inbounds: inbounds.map((inbound) => pick(inbound, ['uuid', 'tag', 'type'])),
      })) ?? null,
    hosts: hosts?.slice(offset).map(toHostRow) ?? null,
    squads:
      squads?.slice(offset).map(({ uuid, name, membersCount, inbounds }) => ({
        uuid,
        name,
        membersCount,
        inbounds: inbounds.map(({ tag }) => tag),
      })) ?? null,
  };
}

function toNodeRow(node: PanelNode): TopologyNode {
  const { configProfile, lastStatusMessage } = node;
  return {
    ...pick(node, ['uuid', 'name', 'address', 'port', 'countryCode', 'isConnected', 'isDisabled']),
    error:
      getNodeStatus(node) === 'offline' && lastStatusMessage ? createExcerpt(lastStatusMessage) : undefined,
    profileUuid: configProfile.activeConfigProfileUuid,
    activeInbounds: configProfile.activeInbounds.map(({ tag }) => tag),
    integrationUuids: node.integrationUuids ?? null,
  };
}

function toHostRow(host: Host): TopologyHost {
  return {
    ...pick(host, ['uuid', 'remark', 'address', 'port', 'isDisabled', 'isHidden', 'nodes']),
    inboundUuid: getInboundUuid(host),
    mapper: host.mapper ? Object.keys(host.mapper) : null,
  };
}

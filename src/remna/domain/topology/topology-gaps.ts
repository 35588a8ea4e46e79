import { uniqBy } from 'es-toolkit';
import type { Host } from '../../api/host.schema.js';
import type { PanelNode } from '../../api/node.schema.js';
import { type HostRoute, selectDeadRoutes, selectMismatchedRoutes } from '../connectivity/host-routes.js';
import { getInboundUuid } from '../hosts/host-rules.js';
import { isServingInbound } from '../nodes/node-rules.js';
import { toLabel } from '../selection.js';
import type { Topology } from './topology.js';
import type { TopologyGaps, TopologyHost } from './topology.schema.js';

export function findTopologyGaps(
  { nodes, profiles, hosts }: Topology,
  routes: HostRoute[] | undefined,
): TopologyGaps {
  const knownInboundUuids = profiles?.flatMap(({ inbounds }) =>
    inbounds.map(({ uuid }): string | null => uuid),
  );
  const hostsWithUnknownInbound =
    knownInboundUuids && hosts?.filter((host) => !knownInboundUuids.includes(getInboundUuid(host)));
  const nodesWithoutProfile = nodes?.filter(
    ({ configProfile }) => configProfile.activeConfigProfileUuid === null,
  );
  return {
    hostsWithUnknownInbound: hostsWithUnknownInbound?.map(toHostLabel) ?? null,
    ...(nodes && hosts
      ? findPublishingGaps(
          nodes.filter(({ isDisabled }) => !isDisabled),
          hosts,
        )
      : UNKNOWN_PUBLISHING_GAPS),
    hostsLeadingToDeadNodes: routes ? selectDeadRoutes(routes).map(({ host }) => toHostLabel(host)) : null,
    hostsWithAddressMismatch: routes
      ? selectMismatchedRoutes(routes).map(({ host }) => toHostLabel(host))
      : null,
    nodesWithoutProfile: nodesWithoutProfile?.map(toLabel) ?? null,
    disabledHosts: hosts?.filter(({ isDisabled }) => isDisabled).length ?? null,
  };
}

const UNKNOWN_PUBLISHING_GAPS = {
  hostsOnInboundWithoutNode: null,
  inboundsActiveWithoutHost: null,
  inboundsPublishedOnlyByDisabledHosts: null,
};

/** Mismatches between the inbounds that enabled nodes serve and those that hosts publish. */
function findPublishingGaps(
  nodes: PanelNode[],
  hosts: Host[],
): Pick<TopologyGaps, keyof typeof UNKNOWN_PUBLISHING_GAPS> {
  const activeInbounds = uniqBy(
    nodes.flatMap(({ configProfile }) => configProfile.activeInbounds),
    ({ uuid }) => uuid,
  ).map(({ uuid, tag }) => ({
    uuid,
    tag,
    nodes: nodes.filter((node) => isServingInbound(node, uuid)).map(({ name }) => name),
  }));
  const hasHost = (uuid: string, candidates: Host[]): boolean =>
    candidates.some((host) => getInboundUuid(host) === uuid);
  const enabledHosts = hosts.filter(({ isDisabled }) => !isDisabled);
  return {
    hostsOnInboundWithoutNode: enabledHosts
      .filter(
        (host) =>
          getInboundUuid(host) !== null && !activeInbounds.some(({ uuid }) => uuid === getInboundUuid(host)),
      )
      .map(toHostLabel),
    inboundsActiveWithoutHost: activeInbounds.filter(({ uuid }) => !hasHost(uuid, hosts)),
    inboundsPublishedOnlyByDisabledHosts: activeInbounds.filter(
      ({ uuid }) => hasHost(uuid, hosts) && !hasHost(uuid, enabledHosts),
    ),
  };
}

function toHostLabel(host: Host): Pick<TopologyHost, 'uuid' | 'remark' | 'inboundUuid'> {
  return { uuid: host.uuid, remark: host.remark, inboundUuid: getInboundUuid(host) };
}

import { Injectable } from '@nestjs/common';
import { pick, uniq } from 'es-toolkit';
import type { ReadContext } from '../../../toolkit/index.js';
import type { FleetTraffic } from '../../api/bandwidth.schema.js';
import type { Host } from '../../api/host.schema.js';
import type { PanelNode } from '../../api/node.schema.js';
import type { CallerProfile } from '../hostname-mask.js';
import { getInboundUuid } from '../hosts/host-rules.js';
import { isNodeLive, isServingInbound } from '../nodes/node-rules.js';
import { COUNTRY_NODE, type CountryHealth, type CountryHost } from './country-health.schema.js';
import { FleetSnapshotService, NO_COUNTRY } from './fleet-snapshot.service.js';

@Injectable()
export class CountryHealthService {
  constructor(private readonly snapshots: FleetSnapshotService) {}

  /** Covers every country if `country` is null. */
  async readHealth(
    context: ReadContext,
    country: string | null,
    profile: CallerProfile,
  ): Promise<CountryHealth> {
    const { nodes: allNodes, hosts: allHosts, traffic } = await this.snapshots.readSnapshot(context, profile);
    const nodes = allNodes?.filter((node) => !country || node.countryCode.toUpperCase() === country);
    const locatedHosts = allNodes && allHosts?.map((host) => locateHost(host, allNodes));
    const hosts = locatedHosts?.filter(({ countryCodes }) => !country || countryCodes.includes(country));
    const hostsWithoutCountry = locatedHosts?.filter(({ countryCodes }) => countryCodes.length === 0);

    if (country && nodes?.length === 0)
      context.addWarning('country_not_in_panel', `No node is in ${country}.`);
    if (hosts?.some(({ countryCodes }) => countryCodes.length > 1))
      context.addWarning(
        'hosts_not_attributable',
        'Some hosts use an inbound that runs in several countries, and may point to any of them.',
      );
    if (hostsWithoutCountry?.length)
      context.addWarning(
        'hosts_without_country',
        `Hosts that no node with a country serves: ${hostsWithoutCountry.length}.`,
      );

    return {
      country,
      totals: {
        nodes: nodes?.length ?? null,
        liveNodes: nodes?.filter(isNodeLive).length ?? null,
        hosts: hosts?.length ?? null,
      },
      nodes: nodes?.map((node) => COUNTRY_NODE.parse(node)) ?? null,
      hosts: hosts ?? null,
      hostsWithoutCountry: hostsWithoutCountry ?? null,
      ...summarizeBandwidth(nodes, traffic),
    };
  }
}

/** A host has no country field. It gets the countries of the nodes that serve its inbound, preferring those it references. */
function locateHost(host: Host, nodes: PanelNode[]): CountryHost {
  const inboundUuid = getInboundUuid(host);
  const servingNodes = nodes.filter((node) => isServingInbound(node, inboundUuid));
  const referencedNodes = servingNodes.filter(({ uuid }) => host.nodes.includes(uuid));
  const codes = (referencedNodes.length > 0 ? referencedNodes : servingNodes).map((node) =>
    node.countryCode.toUpperCase(),
  );
  const countryCodes = uniq(codes).filter((code) => code !== NO_COUNTRY);
  const [countryCode = null] = countryCodes.length === 1 ? countryCodes : [];
  return {
    ...pick(host, ['uuid', 'remark', 'isDisabled', 'isHidden']),
    inboundUuid,
    countryCode,
    countryCodes,
  };
}

function summarizeBandwidth(
  nodes: PanelNode[] | undefined,
  traffic: FleetTraffic | undefined,
): Pick<CountryHealth, 'window' | 'bandwidthDays' | 'bandwidth'> {
  if (!nodes || !traffic) return { window: null, bandwidthDays: null, bandwidth: null };
  const { days } = traffic;
  const noTraffic = { totalBytes: 0, daily: days.map(() => 0) };
  return {
    window: { start: days[0], end: days.at(-1) },
    bandwidthDays: days,
    bandwidth: nodes.map((node) => {
      const { totalBytes, daily } = traffic.nodes.find(({ nodeUuid }) => nodeUuid === node.uuid) ?? noTraffic;
      return { nodeUuid: node.uuid, name: node.name, countryCode: node.countryCode, totalBytes, daily };
    }),
  };
}

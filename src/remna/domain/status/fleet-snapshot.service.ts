import { Injectable } from '@nestjs/common';
import { argType, type ReadContext } from '../../../toolkit/index.js';
import { BandwidthRepository } from '../../api/bandwidth.repository.js';
import type { FleetTraffic } from '../../api/bandwidth.schema.js';
import { HostRepository } from '../../api/host.repository.js';
import type { Host } from '../../api/host.schema.js';
import { NodeRepository } from '../../api/node.repository.js';
import type { PanelNode } from '../../api/node.schema.js';
import { type CallerProfile, createAddressMask, maskHostnames } from '../hostname-mask.js';

/** The `countryCode` of a node whose country was never set. */
export const NO_COUNTRY = 'XX';

export const COUNTRY_CODE = argType.text({ pattern: /^[A-Za-z]{2}$/ });

/** A field is undefined if its read failed. */
export interface FleetSnapshot {
  nodes?: PanelNode[];
  hosts?: Host[];
  traffic?: FleetTraffic;
}

/** Reads nodes, hosts and traffic for the tools that bots may call. */
@Injectable()
export class FleetSnapshotService {
  constructor(
    private readonly nodes: NodeRepository,
    private readonly hosts: HostRepository,
    private readonly bandwidth: BandwidthRepository,
  ) {}

  /** For the `bot` profile, addresses within names are masked. */
  async readSnapshot(context: ReadContext, profile: CallerProfile): Promise<FleetSnapshot> {
    const [{ value: nodes }, { value: hosts }, { value: traffic }] = await Promise.all([
      context.readSource('the nodes', this.nodes.listNodes()),
      context.readSource('the hosts', this.hosts.listHosts()),
      context.readSource("the week's traffic", this.bandwidth.getWeeklyNodeTraffic()),
    ]);
    if (nodes?.some(({ isConnected }) => isConnected))
      context.addWarning(
        'panel_blind_to_relay_dataplane',
        "Online means that the panel reaches the node. A failed relay or a block in the customer's network is not detected.",
      );
    if (profile !== 'bot') return { nodes, hosts, traffic };

    const maskAddresses = createAddressMask([...(nodes ?? []), ...(hosts ?? [])]);
    return {
      nodes: nodes?.map((node) => ({ ...node, name: maskHostnames(maskAddresses(node.name), profile) })),
      // Customers see host remarks, so they are masked by pattern only if the nodes' addresses are unknown.
      hosts: hosts?.map((host) => ({
        ...host,
        remark: nodes ? maskAddresses(host.remark) : maskHostnames(maskAddresses(host.remark), profile),
      })),
      traffic,
    };
  }
}

import { Injectable } from '@nestjs/common';
import { isHostOffered } from '../../../remna/domain/connectivity/host-routes.js';
import { assertHasInbounds } from '../../../remna/domain/nodes/node-action-drafts.js';
import { ToolError } from '../../../toolkit/index.js';
import {
  formatHosts,
  type HostReference,
  listDirectHosts,
  type NodeReference,
  quoteName,
  toHostReferences,
  toNodeReference,
} from '../footprint/footprint.js';
import { FootprintService } from '../footprint/footprint.service.js';
import { listServerWarnings, OrderService, type Priced } from '../order.service.js';
import type { ServerOrder } from '../steps/new-server-steps.js';

export interface ProvisionRequest {
  name: string;
  location: string;
  like: string;
  server_type?: string;
}

/** The stored parameters of `node_provision`. */
export interface Provision {
  name: string;
  model: NodeReference;
  order: Priced<ServerOrder>;
  countryCode: string;
  /** Each has its model's uuid, and its own distinct remark. */
  clones: HostReference[];
  warnings: string[];
}

@Injectable()
export class ProvisionPlanner {
  constructor(
    private readonly footprints: FootprintService,
    private readonly orders: OrderService,
  ) {}

  async planProvision({ name, location, like, server_type }: ProvisionRequest): Promise<Provision> {
    const model = await this.footprints.readFootprint(like);
    const duplicate = model.nodes.find((node) => node.name.toLowerCase() === name.toLowerCase());
    if (duplicate)
      throw new ToolError(
        'precondition_failed',
        `Node ${duplicate.uuid} already has name=${quoteName(name)}`,
      );
    assertHasInbounds(model.node);
    const hosts = listDirectHosts(model);
    if (hosts.length === 0)
      throw new ToolError(
        'precondition_failed',
        `like=${quoteName(like)} has no enabled host that leads directly to it, so there is none to clone`,
      );

    const { country, ...order } = await this.orders.createServerOrder({
      name,
      model,
      location,
      serverType: server_type,
    });
    const relayedHosts = model.routes
      .map(({ host }) => host)
      .filter((host) => isHostOffered(host) && !hosts.includes(host));
    return {
      name,
      model: toNodeReference(model.node),
      order,
      countryCode: country,
      clones: toHostReferences(hosts).map(({ uuid }, index) => ({
        uuid,
        remark: hosts.length > 1 ? `${name} ${index + 1}` : name,
      })),
      warnings: [
        ...listServerWarnings(model.node),
        'The new hosts have the IP as their address, so one that takes its SNI from its address needs host_edit.',
        ...(relayedHosts.length > 0
          ? [`Not cloned, since they may lead through a relay or a CDN: ${formatHosts(relayedHosts)}.`]
          : []),
      ],
    };
  }
}

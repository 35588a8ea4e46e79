import { Injectable } from '@nestjs/common';
import { uniq } from 'es-toolkit';
import { HostRepository } from '../../api/host.repository.js';
import type { Host } from '../../api/host.schema.js';
import { NodeRepository } from '../../api/node.repository.js';
import type { NodeGrant, PanelNode } from '../../api/node.schema.js';
import { PanelUserRepository } from '../../api/panel-user.repository.js';
import type { PanelUser } from '../../api/panel-user.schema.js';
import { HostRouteService } from '../connectivity/host-route.service.js';
import { type HostRoute, isRouteUsable } from '../connectivity/host-routes.js';
import { isHostListed, isSquadAdmitted } from '../hosts/host-rules.js';
import { isNodeLive } from '../nodes/node-rules.js';

export interface Reach {
  granted: PanelNode[];
  live: PanelNode[];
  /** The hosts that the subscription lists: visible, and open to a squad that grants their inbound on a node. */
  routes: HostRoute[];
  /** Whether one of `routes` leads to a live node. */
  hasHost: boolean;
}

interface HostOffer {
  host: Host;
  squadName: string;
}

/** Determines the nodes to which a user can connect. */
@Injectable()
export class ReachService {
  constructor(
    private readonly nodes: NodeRepository,
    private readonly hosts: HostRepository,
    private readonly users: PanelUserRepository,
    private readonly hostRoutes: HostRouteService,
  ) {}

  /** `user` saves a request, if the caller has read it. */
  async getReach(userId: number, user?: PanelUser): Promise<Reach> {
    const [grants, nodes, hosts] = await Promise.all([
      this.nodes.listGrantedNodes(userId),
      this.nodes.listNodes(),
      this.hosts.listHosts(),
    ]);
    const granted = grants.map(
      ({ uuid }) => nodes.find((node) => node.uuid === uuid) ?? this.nodes.throwMissingNode(),
    );
    const listedHosts = await this.selectAdmittedHosts(listHostOffers(grants, granted, hosts), userId, user);
    const routes = await this.hostRoutes.traceHosts(listedHosts, nodes);
    return { granted, live: granted.filter(isNodeLive), routes, hasHost: routes.some(isRouteUsable) };
  }

  /** Grants identify squads by name and hosts by uuid, so the user is needed if a host has a squad rule. */
  private async selectAdmittedHosts(offers: HostOffer[], userId: number, user?: PanelUser): Promise<Host[]> {
    const hasSquadRule = offers.some(({ host }) => !isOpenToAllSquads(host));
    const member = hasSquadRule ? (user ?? (await this.users.findById(userId))) : undefined;
    const isAdmitted = ({ host, squadName }: HostOffer): boolean =>
      isOpenToAllSquads(host) ||
      (member?.activeInternalSquads ?? []).some(
        ({ uuid, name }) => name === squadName && isSquadAdmitted(host, uuid),
      );
    return uniq(offers.filter(isAdmitted).map(({ host }) => host));
  }
}

/** Each visible host of a granted node, with each squad that grants its inbound. */
function listHostOffers(grants: NodeGrant[], nodes: PanelNode[], hosts: Host[]): HostOffer[] {
  const inbounds = nodes.flatMap(({ configProfile }) => configProfile.activeInbounds);
  const tagByInboundUuid = new Map<string | null, string>(inbounds.map(({ uuid, tag }) => [uuid, tag]));
  const squads = grants.flatMap(({ activeSquads }) => activeSquads);
  return hosts.filter(isHostListed).flatMap((host) => {
    const tag = tagByInboundUuid.get(host.inbound.configProfileInboundUuid);
    return squads
      .filter(({ activeInbounds }) => tag !== undefined && activeInbounds.includes(tag))
      .map(({ squadName }) => ({ host, squadName }));
  });
}

function isOpenToAllSquads({ internalSquads: { mode, squads } }: Host): boolean {
  return mode === 'EXCLUDE' && squads.length === 0;
}

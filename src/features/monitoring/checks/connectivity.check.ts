import { Injectable } from '@nestjs/common';
import { pick } from 'es-toolkit';
import { HostRepository } from '../../../remna/api/host.repository.js';
import { NodeRepository } from '../../../remna/api/node.repository.js';
import type { PanelNode } from '../../../remna/api/node.schema.js';
import { HostRouteService } from '../../../remna/domain/connectivity/host-route.service.js';
import {
  hasListedUsableRoute,
  type HostRoute,
  selectDeadRoutes,
  selectMismatchedRoutes,
} from '../../../remna/domain/connectivity/host-routes.js';
import { isNodeLive } from '../../../remna/domain/nodes/node-rules.js';
import { computeCountryStatuses } from '../../../remna/domain/status/availability.js';
import { NO_COUNTRY } from '../../../remna/domain/status/fleet-snapshot.service.js';
import { type Finding, toNodeResource } from '../finding.js';
import type { Check } from './check.js';
import { createCountryCall, INFRA_MAP_CALL } from './node-finding.js';

/** Drops are `OnlineCountCheck`'s to find. */
const NO_DROP_THRESHOLD = { minExpected: Infinity, ratio: 0 };

/** Whether the hosts that customers are given lead to live nodes. */
@Injectable()
export class ConnectivityCheck implements Check {
  readonly name = 'connectivity';
  readonly backends = ['remna'] as const;
  readonly cadence = 'light';

  constructor(
    private readonly nodes: NodeRepository,
    private readonly hosts: HostRepository,
    private readonly hostRoutes: HostRouteService,
  ) {}

  async listFindings(): Promise<Finding[]> {
    const [nodes, hosts] = await Promise.all([this.nodes.listNodes(), this.hosts.listHosts()]);
    const routes = await this.hostRoutes.traceHosts(hosts, nodes);
    return [
      {
        severity: 'critical',
        kind: 'no_usable_host',
        resource: { id: 'panel:fleet', name: 'All nodes' },
        summary: 'Nodes are connected, but no host in subscriptions leads to one.',
        count: Number(nodes.some(isNodeLive) && !hasListedUsableRoute(routes)),
        examples: [],
        calls: [INFRA_MAP_CALL],
      },
      ...listCountryFindings(nodes, routes),
      {
        severity: 'warning',
        kind: 'hosts_lead_to_disabled_nodes',
        summary: 'Customers are given hosts whose nodes are disabled.',
        // `nodes_down` already reports the offline ones.
        ...describeRoutes(
          selectDeadRoutes(routes).filter((route) => route.nodes.every(({ isDisabled }) => isDisabled)),
        ),
      },
      {
        severity: 'notice',
        kind: 'host_address_mismatch',
        summary:
          "Hosts have an address that is not their node's. Each is either a relay or CDN, or does not work.",
        // Users on the node suggest a working relay, which must not keep the digest at `needs_attention`.
        ...describeRoutes(
          selectMismatchedRoutes(routes).filter((route) =>
            route.nodes.every(({ usersOnline }) => usersOnline === 0),
          ),
        ),
      },
    ];
  }
}

/** A country whose nodes are all disabled is out of service on purpose. */
function listCountryFindings(nodes: PanelNode[], routes: HostRoute[]): Finding[] {
  return computeCountryStatuses(nodes, undefined, NO_DROP_THRESHOLD, { routes, worker: 'unchecked' })
    .filter(({ status, countryCode }) => status === 'down' && countryCode !== NO_COUNTRY)
    .filter((country) => country.nodes.some(({ status }) => status !== 'disabled'))
    .map(({ countryCode, reasons }) => ({
      severity: 'critical',
      kind: 'countries_down',
      resource: { id: `country:${countryCode}`, name: countryCode },
      summary: 'A country has no working host.',
      count: 1,
      examples: [{ countryCode, reasons }],
      calls: [createCountryCall(countryCode), INFRA_MAP_CALL],
      causes: nodes
        .filter((node) => !node.isDisabled && node.countryCode.toUpperCase() === countryCode)
        .map(toNodeResource),
    }));
}

function describeRoutes(routes: HostRoute[]): Pick<Finding, 'resource' | 'count' | 'examples' | 'calls'> {
  return {
    resource: { id: 'panel:hosts', name: 'Hosts' },
    count: routes.length,
    examples: routes.map(({ host }) => pick(host, ['uuid', 'remark'])),
    calls: [INFRA_MAP_CALL],
  };
}

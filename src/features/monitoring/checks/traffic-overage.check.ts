import { Injectable } from '@nestjs/common';
import { getCurrentTime } from '../../../common/time.js';
import { LoadBalancerRepository } from '../../../hetzner/api/load-balancer.repository.js';
import { HetznerServerRepository } from '../../../hetzner/api/server.repository.js';
import {
  getObservationWindow,
  type MeteredResource,
  projectTraffic,
} from '../../infrastructure/costs/traffic-projection.js';
import type { Finding } from '../finding.js';
import type { Check, CheckContext } from './check.js';

/** A projection this close under the included traffic resolves nothing, since it varies with the hour of the day. */
const RECOVERY_FRACTION = 0.9;

@Injectable()
export class TrafficOverageCheck implements Check {
  readonly name = 'trafficOverage';
  readonly backends = ['hetzner'] as const;
  readonly cadence = 'heavy';

  constructor(
    private readonly servers: HetznerServerRepository,
    private readonly loadBalancers: LoadBalancerRepository,
  ) {}

  async listFindings(context: CheckContext): Promise<Finding[]> {
    const [servers, loadBalancers] = await Promise.all([
      this.servers.listAll(),
      this.loadBalancers.listAll(),
    ]);
    return [
      ...servers.flatMap((server) => checkTraffic('server', server, context)),
      ...loadBalancers.flatMap((loadBalancer) => checkTraffic('load_balancer', loadBalancer, context)),
    ];
  }
}

function checkTraffic(type: string, metered: MeteredResource, context: CheckContext): Finding[] {
  const { id, name, outgoing_traffic: outgoingBytes, included_traffic: includedBytes } = metered;
  const resource = { id: `${type}_traffic:${id}`, name };
  const now = getCurrentTime();
  const { projectedBytes } = projectTraffic(metered, now);
  // In the first days of a month, only the traffic already used is reliable.
  const comparedBytes = getObservationWindow([metered], now).early ? outgoingBytes : projectedBytes;
  const fraction = comparedBytes === null || !includedBytes ? undefined : comparedBytes / includedBytes;
  if (fraction === undefined || fraction > RECOVERY_FRACTION) context.markUndetermined(resource);
  if (fraction === undefined || fraction <= 1) return [];
  return [
    {
      severity: 'warning',
      kind: 'traffic_overage',
      resource,
      summary:
        "A server or load balancer exceeds this month's included traffic, or will at the current rate.",
      count: 1,
      examples: [{ id, name, outgoingBytes, includedBytes, projectedBytes }],
      calls: [{ tool: 'infra_costs', arguments: {}, why: 'See what the overage will cost' }],
    },
  ];
}

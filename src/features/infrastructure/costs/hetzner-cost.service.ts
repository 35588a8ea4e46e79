import { Injectable } from '@nestjs/common';
import { pick } from 'es-toolkit';
import { getCurrentTime } from '../../../common/time.js';
import { ImageRepository } from '../../../hetzner/api/image.repository.js';
import { LoadBalancerRepository } from '../../../hetzner/api/load-balancer.repository.js';
import { PricingRepository } from '../../../hetzner/api/pricing.repository.js';
import { VolumeRepository } from '../../../hetzner/api/volume.repository.js';
import { NodeRepository } from '../../../remna/api/node.repository.js';
import { Settings } from '../../../settings/settings.js';
import type { ReadContext } from '../../../toolkit/index.js';
import { type Placement, PlacementService } from '../placement/placement.service.js';
import {
  type Inventory,
  listCharges,
  roundPrice,
  selectServerCharges,
  sumCharges,
  sumPrices,
} from './charges.js';
import type { HetznerCostReport, TrafficSummary } from './hetzner-cost.schema.js';
import { listNodesAtAddress, summarizeNodes, summarizeUsage } from './node-costs.js';
import { getObservationWindow, type MeteredResource, projectTraffic } from './traffic-projection.js';

/** Reports the monthly list price of the Hetzner project, by server, node and online user. */
@Injectable()
export class HetznerCostService {
  constructor(
    private readonly settings: Settings,
    private readonly prices: PricingRepository,
    private readonly volumes: VolumeRepository,
    private readonly images: ImageRepository,
    private readonly loadBalancers: LoadBalancerRepository,
    private readonly placementService: PlacementService,
    private readonly nodes: NodeRepository,
  ) {}

  async buildReport(context: ReadContext): Promise<HetznerCostReport | null> {
    const [{ value: inventory }, placementRead] = await Promise.all([
      context.readSource("Hetzner's costs", this.readInventory()),
      this.settings.hasBackend('remna')
        ? context.readSource('which node runs on which server', this.listPlacements())
        : undefined,
    ]);
    if (!inventory) return null;
    const { servers, loadBalancers, pricing } = inventory;
    const placements = placementRead?.value;
    const charges = listCharges(inventory);
    const unused = charges.filter((charge) => charge.unused && !charge.monthly?.isZero());
    const now = getCurrentTime();
    const metered = [...servers, ...loadBalancers];
    const overages = metered.map((resource) => projectTraffic(resource, now).overageCost);
    const overQuota = metered.filter((_, index) => overages[index]?.greaterThan(0));
    const projection = getObservationWindow(overQuota, now);

    if (charges.some(({ monthly }) => monthly === null))
      context.addWarning(
        'price_unknown',
        'A resource has no list price, so the totals that include it are null.',
      );
    if (overQuota.length > 0)
      context.addWarning(
        'traffic_overage_projected',
        projection.early
          ? `An early estimate, from ${projection.daysObserved} days of traffic: a server or load balancer may exceed its included traffic.`
          : 'At the current rate, a server or load balancer will exceed its included traffic.',
      );
    if (placements?.some(({ hosting }) => hosting === 'unknown'))
      context.addWarning(
        'node_not_placed',
        'The server of at least one node is unknown, so serversWithoutNode is null.',
      );

    return {
      currency: pricing.currency,
      basis: "Monthly list prices before VAT, not an invoice. Do not add them to the panel's amounts.",
      monthlyTotal: roundPrice(sumCharges(charges)),
      unusedTotal: roundPrice(sumCharges(unused)),
      projectedOverageTotal: roundPrice(sumPrices(overages)),
      projection: {
        ...projection,
        basis: `${projection.early ? 'Too early to rely on. ' : ''}Outgoing traffic so far, extrapolated to the month's end. Not in monthlyTotal.`,
      },
      unused: unused.map((charge) => ({
        ...pick(charge, ['kind', 'id', 'name']),
        reason: String(charge.unused),
        monthly: roundPrice(charge.monthly),

        addressOfNodes: listNodesAtAddress(charge, inventory, placements),
      })),
      ...(placementRead && summarizeNodes(servers, charges, placements)),
      servers: servers.map((server) => ({
        ...pick(server, ['id', 'name', 'status']),
        type: server.server_type.name,
        monthly: roundPrice(sumCharges(selectServerCharges([server], charges))),
        ...(placementRead && summarizeUsage([server], charges, placements)),
        traffic: summarizeTraffic(server, now),
      })),
      loadBalancers: loadBalancers.map((loadBalancer) => ({
        ...pick(loadBalancer, ['id', 'name']),
        traffic: summarizeTraffic(loadBalancer, now),
      })),
    };
  }

  private async listPlacements(): Promise<Placement[]> {
    return this.placementService.findPlacements(await this.nodes.listNodes());
  }

  private async readInventory(): Promise<Inventory> {
    const [project, pricing, volumes, snapshots, loadBalancers] = await Promise.all([
      this.placementService.readProject(),
      this.prices.getPricing(),
      this.volumes.listAll(),
      this.images.listSnapshots(),
      this.loadBalancers.listAll(),
    ]);
    return { ...project, pricing, volumes, snapshots, loadBalancers };
  }
}

function summarizeTraffic(resource: MeteredResource, now: Temporal.ZonedDateTime): TrafficSummary {
  const { projectedBytes, overageCost } = projectTraffic(resource, now);
  return {
    outgoingBytes: resource.outgoing_traffic,
    includedBytes: resource.included_traffic,
    projectedBytes,
    projectedOverage: roundPrice(overageCost),
    projection: getObservationWindow([resource], now),
  };
}

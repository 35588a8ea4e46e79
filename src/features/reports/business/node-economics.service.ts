import { Injectable } from '@nestjs/common';
import { roundAmount } from '../../../common/money.js';
import { BandwidthRepository } from '../../../remna/api/bandwidth.repository.js';
import { NodeRepository } from '../../../remna/api/node.repository.js';
import { Settings } from '../../../settings/settings.js';
import type { ReadContext } from '../../../toolkit/index.js';
import { HetznerCostService } from '../../infrastructure/costs/hetzner-cost.service.js';
import type { NodeEconomics } from './business-report.schema.js';
import type { ReportPeriod } from './report-period.js';

/** Each node's traffic from the panel, and its server's price from Hetzner. Both are read live. */
@Injectable()
export class NodeEconomicsService {
  constructor(
    private readonly settings: Settings,
    private readonly nodes: NodeRepository,
    private readonly bandwidth: BandwidthRepository,
    private readonly hetznerCosts: HetznerCostService,
  ) {}

  async listNodes({ from, to }: ReportPeriod, context: ReadContext): Promise<NodeEconomics | null> {
    if (!this.settings.hasBackend('remna')) {
      context.addWarning('check_skipped', 'sections=nodes needs the panel, which is not configured.');
      return null;
    }
    const days = { start: from.toPlainDate().toString(), end: to.toPlainDate().toString() };
    const [nodes, traffic, costs] = await Promise.all([
      context.readSource('nodes', this.nodes.listNodes()),
      context.readSource('the traffic of nodes', this.bandwidth.getNodeTraffic(days)),
      this.settings.hasBackend('hetzner') ? this.hetznerCosts.buildReport(context) : null,
    ]);
    if (!nodes.ok) return null;
    return {
      cost_currency: costs?.currency ?? null,
      data: nodes.value.map(({ uuid, name }) => {
        const server = costs?.servers.find((each) => each.nodes?.includes(name));
        const monthly = server?.monthly ?? null;
        return {
          uuid,
          name,
          // The panel lists only the nodes that had traffic.
          traffic_bytes: traffic.ok
            ? (traffic.value.nodes.find((node) => node.nodeUuid === uuid)?.totalBytes ?? 0)
            : null,
          hetzner_server_id: server?.id ?? null,
          monthly_cost: monthly === null ? null : roundAmount(monthly / (server?.nodes?.length ?? 1)),
        };
      }),
    };
  }
}

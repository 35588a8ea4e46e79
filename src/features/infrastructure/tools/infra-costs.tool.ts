import * as z from 'zod';
import { Settings } from '../../../settings/settings.js';
import { Arg, argType, Tool, type ToolCall, type ToolHandler } from '../../../toolkit/index.js';
import { HETZNER_COST_REPORT } from '../costs/hetzner-cost.schema.js';
import { HetznerCostService } from '../costs/hetzner-cost.service.js';
import { PANEL_BILLING_REPORT } from '../costs/panel-billing.schema.js';
import { PanelBillingService } from '../costs/panel-billing.service.js';

class InfraCostsInput {
  @Arg(argType.dateTime, { optional: true })
  from?: string;

  @Arg(argType.dateTime, { optional: true })
  to?: string;

  @Arg(argType.limit(500))
  limit = 50;

  @Arg(argType.offset)
  offset = 0;
}

/** Each part is absent when its backend is not configured. */
const OUTPUT = z.lazy(() =>
  z.object({
    hetzner: HETZNER_COST_REPORT.nullable().optional(),
    ...PANEL_BILLING_REPORT.unwrap().partial().shape,
  }),
);

@Tool({
  name: 'infra_costs',
  description:
    'Hosting costs: Hetzner list prices per node and user, traffic overage, unused resources; panel bills (no currency), overdue or idle.',
  input: InfraCostsInput,
  output: OUTPUT,
  backends: [['remna', 'hetzner']],
  toolset: 'fleet',
})
export class InfraCostsTool implements ToolHandler<InfraCostsInput> {
  constructor(
    private readonly settings: Settings,
    private readonly hetznerCosts: HetznerCostService,
    private readonly panelBilling: PanelBillingService,
  ) {}

  /** The panel's amounts have no currency, and may be for the same servers, so the two parts share no total. */
  async handleCall(input: InfraCostsInput, call: ToolCall): Promise<z.infer<typeof OUTPUT>> {
    const panel = this.settings.hasBackend('remna')
      ? await this.panelBilling.buildReport(input, call)
      : undefined;
    const hetzner = this.settings.hasBackend('hetzner')
      ? await this.hetznerCosts.buildReport(call)
      : undefined;
    return { hetzner, ...panel };
  }
}

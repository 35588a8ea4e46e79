import { Arg, argType, Tool, type ToolCall, type ToolHandler } from '../../../toolkit/index.js';
import { BILLING_VIEW, type BillingView } from '../../domain/ledger/billing-view.schema.js';
import { BillingViewService } from '../../domain/ledger/billing-view.service.js';

class ClientBillingViewInput {
  @Arg(argType.id)
  shm_user_id!: number;

  @Arg(argType.integer({ min: 1, max: 90 }), { description: 'Forecast horizon' })
  days = 3;

  @Arg(argType.limit(200))
  limit = 25;

  @Arg(argType.offset)
  offset = 0;
}

@Tool({
  name: 'client_billing_view',
  description:
    'What a client must pay next and pay systems, with recent payments, charges and saved methods.',
  input: ClientBillingViewInput,
  output: BILLING_VIEW,
  backends: ['shm'],
  toolset: 'billing',
  bots: { client: 'shm_user_id' },
})
export class ClientBillingViewTool implements ToolHandler<ClientBillingViewInput> {
  constructor(private readonly billing: BillingViewService) {}

  handleCall(input: ClientBillingViewInput, call: ToolCall): Promise<BillingView> {
    return this.billing.readBillingView(call, input);
  }
}

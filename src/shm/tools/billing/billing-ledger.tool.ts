import {
  Arg,
  argType,
  DateRangeInput,
  Tool,
  type ToolCall,
  type ToolHandler,
} from '../../../toolkit/index.js';
import { type Ledger, LEDGER } from '../../domain/ledger/ledger.schema.js';
import { LedgerService } from '../../domain/ledger/ledger.service.js';

class BillingLedgerInput extends DateRangeInput {
  @Arg(argType.id)
  shm_user_id!: number;

  @Arg(argType.limit(200))
  limit = 50;

  @Arg(argType.offset)
  offset = 0;
}

@Tool({
  name: 'billing_ledger',
  description:
    "A client's payments, bonuses and charges, and whether the whole history adds up to the balance.",
  input: BillingLedgerInput,
  output: LEDGER,
  backends: ['shm'],
  toolset: 'billing',
  bots: { client: 'shm_user_id' },
})
export class BillingLedgerTool implements ToolHandler<BillingLedgerInput> {
  constructor(private readonly ledger: LedgerService) {}

  handleCall(input: BillingLedgerInput, call: ToolCall): Promise<Ledger> {
    return this.ledger.readLedger(call, input);
  }
}

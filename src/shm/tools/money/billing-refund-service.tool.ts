import {
  type Attempt,
  type Draft,
  type VerificationResult,
  WRITE_OUTPUT,
  WriteInput,
  WriteTool,
} from '../../../plan/index.js';
import { Arg, argType, Tool } from '../../../toolkit/index.js';
import { CREATE_PAYMENT } from '../../api/payment.repository.js';
import type { LedgerEntry } from '../../domain/billing/ledger-entry.service.js';
import { type RefundRequest, RefundService } from '../../domain/ledger/refund.service.js';

class BillingRefundServiceInput extends WriteInput {
  @Arg(argType.id)
  user_id!: number;

  @Arg(argType.id)
  user_service_id!: number;

  @Arg(argType.oneOf(['whole', 'unused']), { description: 'unused: pro rata for the days left' })
  part: RefundRequest['part'] = 'whole';

  @Arg(argType.text({ min: 3 }))
  comment!: string;

  @Arg(argType.boolean)
  allow_duplicate = false;
}

@Tool({
  name: 'billing_refund_service',
  description:
    "Plan returning the cash paid for a service's current period to the client's SHM balance. The service is left as it is.",
  input: BillingRefundServiceInput,
  output: WRITE_OUTPUT,
  backends: ['shm'],
  toolset: 'billing',
  access: 'rw',
})
export class BillingRefundServiceTool extends WriteTool<BillingRefundServiceInput, LedgerEntry, void> {
  readonly writes = [CREATE_PAYMENT];

  constructor(private readonly refunds: RefundService) {
    super();
  }

  draftChange(input: BillingRefundServiceInput): Promise<Draft<LedgerEntry>> {
    return this.refunds.draftChange(input);
  }

  performWrite(attempt: Attempt<LedgerEntry>): Promise<void> {
    return this.refunds.performWrite(attempt);
  }

  verifyWrite(attempt: Attempt<LedgerEntry>): Promise<VerificationResult> {
    return this.refunds.verifyWrite(attempt);
  }

  draftUndo(attempt: Attempt<LedgerEntry>): Promise<Draft<LedgerEntry>> {
    return this.refunds.draftUndo(attempt);
  }
}

import { Decimal } from 'decimal.js';
import type { JobCapability } from '../../../jobs/index.js';
import {
  type Attempt,
  type Draft,
  type VerificationResult,
  WRITE_OUTPUT,
  WriteInput,
  WriteTool,
} from '../../../plan/index.js';
import { Arg, argType, Tool, ToolError } from '../../../toolkit/index.js';
import { CREATE_BONUS } from '../../api/bonus.repository.js';
import { CREATE_PAYMENT } from '../../api/payment.repository.js';
import {
  type BalanceType,
  type LedgerEntry,
  LedgerEntryService,
} from '../../domain/billing/ledger-entry.service.js';
import { EntryDraftService } from '../../domain/ledger/entry-draft.service.js';

class BillingAdjustInput extends WriteInput {
  @Arg(argType.id)
  user_id!: number;

  @Arg(argType.oneOf(['balance', 'bonus']))
  kind!: BalanceType;

  @Arg(argType.number(), { description: 'Negative debits' })
  amount!: number;

  @Arg(argType.text({ min: 3 }))
  comment!: string;

  @Arg(argType.boolean)
  allow_duplicate = false;
}

@Tool({
  name: 'billing_adjust',
  description: "Plan crediting or debiting a client's SHM balance or bonus.",
  input: BillingAdjustInput,
  output: WRITE_OUTPUT,
  backends: ['shm'],
  toolset: 'billing',
  access: 'rw',
})
export class BillingAdjustTool extends WriteTool<BillingAdjustInput, LedgerEntry, void> {
  readonly writes = [CREATE_PAYMENT, CREATE_BONUS];
  readonly job: JobCapability<BillingAdjustInput> = {
    unit: 'client',
    toArguments: ([{ id }]) => ({ user_id: id }),
  };

  constructor(
    private readonly drafts: EntryDraftService,
    private readonly entries: LedgerEntryService,
  ) {
    super();
  }

  async draftChange({
    user_id,
    kind: balanceType,
    amount,
    comment,
    allow_duplicate,
  }: BillingAdjustInput): Promise<Draft<LedgerEntry>> {
    if (amount === 0 || new Decimal(amount).decimalPlaces() > 2) {
      throw new ToolError(
        'invalid_input',
        `amount=${amount} must not be zero, and must have at most two decimal places`,
      );
    }
    return this.drafts.draftEntry({ user_id, purse: balanceType, amount, note: comment }, allow_duplicate);
  }

  performWrite(attempt: Attempt<LedgerEntry>): Promise<void> {
    return this.entries.addEntry(attempt);
  }

  verifyWrite(attempt: Attempt<LedgerEntry>): Promise<VerificationResult> {
    return this.entries.verifyEntry(attempt);
  }

  draftUndo(attempt: Attempt<LedgerEntry>): Promise<Draft<LedgerEntry>> {
    return this.drafts.draftReversal(attempt);
  }
}

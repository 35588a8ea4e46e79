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
import { TRANSACTION_KINDS, type TransactionKind } from '../../api/transaction.repository.js';
import {
  type TransactionEntry,
  TransactionRecordService,
} from '../../domain/payments/transaction-record.service.js';
import { requireWholeCents } from '../../domain/require-cents.js';

class PaymentRecordInput extends WriteInput {
  @Arg(argType.id)
  shm_user_id!: number;

  @Arg(argType.oneOf(TRANSACTION_KINDS))
  kind!: TransactionKind;

  @Arg(argType.omitConstraints(argType.text({ min: 3, max: 200, pattern: /^[\w.:+=/-]+$/ })), {
    description: "The payment's, also for a refund",
  })
  transaction_id!: string;

  @Arg(argType.omitConstraints(argType.number({ min: 0.01 })))
  amount!: number;

  @Arg(argType.omitConstraints(argType.text({ max: 32, pattern: /^[\w. -]+$/ })), { optional: true })
  pay_system?: string;
}

@Tool({
  name: 'payment_record',
  description: 'Plan entering a gateway payment or refund that SHM missed, once.',
  input: PaymentRecordInput,
  output: WRITE_OUTPUT,
  backends: ['shm'],
  toolset: 'care',
  access: 'rw',
})
export class PaymentRecordTool extends WriteTool<PaymentRecordInput, TransactionEntry, void> {
  readonly writes = [CREATE_PAYMENT];

  constructor(private readonly records: TransactionRecordService) {
    super();
  }

  async draftChange(input: PaymentRecordInput): Promise<Draft<TransactionEntry>> {
    requireWholeCents('amount', input.amount);
    return this.records.draftRecord(input);
  }

  performWrite(attempt: Attempt<TransactionEntry>): Promise<void> {
    return this.records.addEntry(attempt);
  }

  verifyWrite(attempt: Attempt<TransactionEntry>): Promise<VerificationResult> {
    return this.records.verifyEntry(attempt);
  }

  draftUndo(attempt: Attempt<TransactionEntry>): Promise<Draft<TransactionEntry>> {
    return this.records.draftReversal(attempt);
  }
}

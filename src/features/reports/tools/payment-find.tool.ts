import {
  Arg,
  argType,
  DateRangeInput,
  Tool,
  type ToolCall,
  type ToolHandler,
} from '../../../toolkit/index.js';
import { PAYMENT_SEARCH_RESULT, type PaymentSearchResult } from '../payments/payment-search.schema.js';
import { PaymentSearchService } from '../payments/payment-search.service.js';

class PaymentFindInput extends DateRangeInput {
  @Arg(argType.number({ min: -99_999_999, max: 99_999_999 }), { optional: true })
  amount?: number;

  @Arg(argType.dateTime, { optional: true, description: 'A day, or a time ±30 min' })
  date?: string;

  @Arg(argType.text({ max: 32 }), { optional: true })
  pay_system?: string;

  @Arg(argType.text({ max: 255 }), { optional: true })
  transaction_id?: string;

  @Arg(argType.limit(100))
  limit = 20;

  @Arg(argType.offset)
  offset = 0;
}

@Tool({
  name: 'payment_find',
  description: 'Finds the payer behind a receipt by amount, date, pay system or transaction id.',
  input: PaymentFindInput,
  output: PAYMENT_SEARCH_RESULT,
  backends: ['shm'],
  toolset: 'reports',
})
export class PaymentFindTool implements ToolHandler<PaymentFindInput> {
  constructor(private readonly search: PaymentSearchService) {}

  handleCall({ limit, offset, ...criteria }: PaymentFindInput, call: ToolCall): Promise<PaymentSearchResult> {
    return this.search.findPayments(criteria, { limit, offset }, call);
  }
}

import { Injectable } from '@nestjs/common';
import { Decimal } from 'decimal.js';
import { pick } from 'es-toolkit';
import { ClientRepository } from '../../../shm/api/client.repository.js';
import {
  type ClassifiedPayment,
  type PaymentQuery,
  PaymentRepository,
} from '../../../shm/api/payment.repository.js';
import { ShmClient } from '../../../shm/api/shm.client.js';
import { toClientSummary } from '../../../shm/domain/clients/client-summary.js';
import {
  type DateRange,
  type NextCall,
  paginateRows,
  parseDateRange,
  type ReadContext,
  toListing,
  ToolError,
} from '../../../toolkit/index.js';
import type { Page, PageRequest } from '../../../upstream/page.js';
import type { PaymentMatch, PaymentSearchResult } from './payment-search.schema.js';

export interface PaymentCriteria {
  amount?: number;
  date?: string;
  from?: string;
  to?: string;
  pay_system?: string;
  transaction_id?: string;
}

const CLOCK_TOLERANCE = { minutes: 30 };
const TIME_ZONE_TOLERANCE = { days: 1 };
/** Some pay systems credit the amount less their fee. */
const MIN_CREDITED_FRACTION = 0.9;
const NEAR_MATCH_PAGE = { limit: 10 };

@Injectable()
export class PaymentSearchService {
  constructor(
    private readonly shm: ShmClient,
    private readonly payments: PaymentRepository,
    private readonly clients: ClientRepository,
  ) {}

  async findPayments(
    criteria: PaymentCriteria,
    pageRequest: PageRequest,
    context: ReadContext,
  ): Promise<PaymentSearchResult> {
    const { amount, date, from, to, pay_system, transaction_id } = criteria;
    if (Object.values(criteria).every((criterion) => criterion === undefined))
      throw new ToolError(
        'invalid_input',
        'Give at least one of amount, date, from, to, pay_system and transaction_id',
      );
    if (date && (from ?? to))
      throw new ToolError(
        'invalid_input',
        `date=${date} cannot be combined with ${from ? `from=${from}` : `to=${to}`}`,
      );

    const period = parseDateRange({ from: from ?? date, to: to ?? date }, await this.shm.resolveZone());
    const query: PaymentQuery = {
      amount: amount === undefined ? undefined : [amount, amount],
      period: date?.includes('T') ? widenRange(period, CLOCK_TOLERANCE) : period,
      paySystem: pay_system,
    };

    const matches = await this.searchPayments(query, transaction_id, pageRequest);
    const near = matches.total === 0 ? await this.findNearMatches(context, query, transaction_id) : undefined;
    const singleMatch = matches.total === 1 ? matches.rows[0] : undefined;
    if (near?.total)
      context.addWarning(
        'near_matches_only',
        'No payment matches all criteria. nearMatches may be unrelated payments.',
      );

    return {
      match: matches.total === 0 ? 'none' : matches.total === 1 ? 'one' : 'several',
      payments: toListing(await this.attachPayers(context, matches), pageRequest),
      nearMatches: near && { items: near.total, data: (await this.attachPayers(context, near)).rows },
      next: singleMatch ? [createOverviewCall(singleMatch)] : [],
    };
  }

  private async searchPayments(
    query: PaymentQuery,
    id: string | undefined,
    pageRequest: PageRequest,
  ): Promise<Page<ClassifiedPayment>> {
    if (id === undefined) return this.payments.listMatching(query, pageRequest);
    return paginateRows(await this.payments.listByTransactionId(id, query), pageRequest);
  }

  /** Searches by `id` alone, and then without the pay system and with tolerances for fees and time zones. */
  private async findNearMatches(
    context: ReadContext,
    { amount, period }: PaymentQuery,
    id: string | undefined,
  ): Promise<Page<ClassifiedPayment> | null> {
    const searchRelaxed = async (): Promise<Page<ClassifiedPayment> | null> => {
      const anyTime = { period: { from: undefined, to: undefined } };
      const byId = id === undefined ? null : await this.searchPayments(anyTime, id, NEAR_MATCH_PAGE);
      if (byId?.total || !amount || !period.from) return byId;
      const amountAfterFee = new Decimal(amount[0]).times(MIN_CREDITED_FRACTION).toNumber();
      const relaxedQuery: PaymentQuery = {
        amount: [Math.min(amountAfterFee, amount[0]), amount[1]],
        period: widenRange(period, TIME_ZONE_TOLERANCE),
      };
      return this.payments.listMatching(relaxedQuery, NEAR_MATCH_PAGE);
    };
    return (await context.readSource('nearMatches', searchRelaxed())).value ?? null;
  }

  private async attachPayers(
    context: ReadContext,
    { rows, total }: Page<ClassifiedPayment>,
  ): Promise<Page<PaymentMatch>> {
    const payers = await context.readSource(
      'the names of payers',
      this.clients.listByIds(rows.map((row) => row.user_id)),
    );
    const attachPayer = (payment: ClassifiedPayment): PaymentMatch => {
      const payer = payers.value?.find(({ user_id }) => user_id === payment.user_id);
      return {
        ...payment,
        payer: payer ? pick(toClientSummary(payer), ['login', 'full_name', 'balance', 'blocked']) : null,
      };
    };
    return { rows: rows.map(attachPayer), total };
  }
}

function widenRange({ from, to }: DateRange, tolerance: Temporal.DurationLike): DateRange {
  return { from: from?.subtract(tolerance), to: to?.add(tolerance) };
}

function createOverviewCall({ user_id }: ClassifiedPayment): NextCall {
  return { tool: 'client_overview', arguments: { shm_user_id: user_id }, why: 'See what the money paid for' };
}

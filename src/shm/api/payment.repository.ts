import { Injectable } from '@nestjs/common';
import { chunk, escapeRegExp, uniq } from 'es-toolkit';
import * as z from 'zod';
import type { DateRange } from '../../toolkit/index.js';
import type { Page, PageRequest } from '../../upstream/page.js';
import { defineRoute } from '../../upstream/route.js';
import { type IdRange, IdScan, ROWS_PER_RANGE } from './id-scan.js';
import { LedgerRepository, type NewEntry } from './ledger.repository.js';
import {
  CLASSIFIED_PAYMENTS,
  classifyPayment,
  COMMENTED_PAYMENTS,
  FULL_PAYMENTS,
  LEDGER_COLUMNS,
  LEDGER_PAYMENTS,
  PAYMENT_ENTRIES,
  PAYMENTS,
  TRANSACTION_COLUMNS,
  TRANSACTIONS,
} from './payment.schema.js';
import { type Condition, escapeLike, matchBetween, matchPrefix, type Where } from './shm-filter.js';
import type { RowOf } from './shm-table.js';
import { matchDateRange } from './shm-time.js';
import { text } from './shm-values.js';
import { ShmClient } from './shm.client.js';

export type Payment = RowOf<typeof PAYMENTS>;
export type CommentedPayment = RowOf<typeof COMMENTED_PAYMENTS>;
export type FullPayment = RowOf<typeof FULL_PAYMENTS>;
export type ClassifiedPayment = RowOf<typeof CLASSIFIED_PAYMENTS>;

type Transaction = RowOf<typeof TRANSACTIONS>;

export const CREATE_PAYMENT = defineRoute('PUT /admin/user/payment', z.unknown(), 'moves-money');

/** Their whole histories must fit in one list. */
const CLIENTS_PER_REQUEST = 200;

const refundComment = z.object({ hq_refund: z.string() });

export interface PaymentQuery {
  amount?: [low: number, high: number];
  period: DateRange;
  paySystem?: string;
}

@Injectable()
export class PaymentRepository extends LedgerRepository {
  constructor(shm: ShmClient) {
    super(shm, PAYMENT_ENTRIES);
  }

  /** Newest first. */
  listByClientId(userId: number, pageRequest: PageRequest): Promise<Page<Payment>> {
    return this.shm.listRows(PAYMENTS, { where: { user_id: userId }, ...pageRequest });
  }

  /** Newest first, with the comments of staff. */
  listLedgerRows(userId: number, pageRequest: PageRequest): Promise<Page<RowOf<typeof LEDGER_PAYMENTS>>> {
    return this.shm.listRows(LEDGER_PAYMENTS, { where: { user_id: userId }, ...pageRequest });
  }

  /** All of the client's payments, newest first. */
  listWithComments(userId: number): Promise<CommentedPayment[]> {
    return this.shm.listAllRows(COMMENTED_PAYMENTS, { where: { user_id: userId } });
  }

  /** `uniq_key` is only a second guard behind the plan's claim, because SHM 3 drops it. */
  async createEntry(entry: NewEntry, amount: number): Promise<void> {
    await this.shm.call(CREATE_PAYMENT, {
      body: { ...entry, money: amount, uniq_key: entry.comment.hq_plan },
    });
  }

  /** Newest first. */
  listMatching(query: PaymentQuery, pageRequest: PageRequest): Promise<Page<ClassifiedPayment>> {
    return this.shm.listRows(CLASSIFIED_PAYMENTS, { where: toWhere(query), ...pageRequest });
  }

  /** Each client's latest positive payment, by `user_id`. */
  async findLastPayments(userIds: Iterable<number>): Promise<Map<number, Payment>> {
    const lastPayments = new Map<number, Payment>();
    for (const user_id of chunk([...new Set(userIds)], CLIENTS_PER_REQUEST)) {
      const query = { fields: ['id', ...LEDGER_COLUMNS].join() };
      for (const payment of await this.shm.listAllRows(PAYMENTS, { where: { user_id }, query })) {
        const latest = lastPayments.get(payment.user_id);
        if (payment.money > 0 && (!latest || Date.parse(payment.date) > Date.parse(latest.date)))
          lastPayments.set(payment.user_id, payment);
      }
    }
    return lastPayments;
  }

  /**
   * The refunded `withdraw_id` by the id of each entry that `billing_refund_service` wrote: those of `userIds`, or
   * else all, by a table scan.
   */
  async listServiceRefunds(userIds?: number[]): Promise<Map<number, number | null>> {
    const where = { user_id: userIds, comment: matchCommentSubstring('hq_refund') };
    const rows = await this.shm.listAllRows(COMMENTED_PAYMENTS, { where, fresh: true });
    return new Map(
      rows.flatMap(({ id, comment }) => {
        const marker = refundComment.safeParse(comment).data?.hq_refund;
        return marker === undefined ? [] : [[id, Number(/\d{1,9}/.exec(marker)?.[0]) || null] as const];
      }),
    );
  }

  /** By id: the payments of `period` that have one of the ascending `ids`, or an id between two of them. */
  async findTransactions(ids: number[], period: DateRange): Promise<Map<number, Transaction>> {
    const unread = chunk(ids, ROWS_PER_RANGE).map((batch): IdRange => [batch[0] ?? 0, batch.at(-1) ?? 0]);
    const where = { date: matchDateRange(period) };
    const scan = new IdScan(this.shm, TRANSACTIONS, 'id', where, ['id', ...TRANSACTION_COLUMNS]);
    const transactions = new Map<number, Transaction>();
    await scan.resumeScan({ highestId: ids.at(-1) ?? 0, total: 0, read: 0, unread }, (rows) => {
      for (const row of rows) transactions.set(row.id, row);
      return true;
    });
    return transactions;
  }

  /** Pay systems put their id in `uniq_key`, or only somewhere in the comment. Newest first. */
  async listByTransactionId(id: string, query: PaymentQuery): Promise<ClassifiedPayment[]> {
    return (await this.listReferencing(id, [id], toWhere(query))).map(classifyPayment);
  }

  /** The rows with `id` in their comment or one of `keys` as their `uniq_key`. Newest first. */
  async listReferencing(id: string, keys: string[], where: Where = {}): Promise<FullPayment[]> {
    // LIKE is case-sensitive inside a JSON column, and a receipt may print the id in capitals.
    const spellings = uniq([id, id.toLowerCase(), id.toUpperCase()]);
    const anyOf = [
      { uniq_key: keys },
      ...spellings.map((each) => ({ comment: matchCommentSubstring(each) })),
    ];
    const rows = await this.shm.listAllRows(FULL_PAYMENTS, { where, anyOf });
    return rows.filter(
      ({ uniq_key, comment }) =>
        keys.some((key) => key.toLowerCase() === uniq_key?.toLowerCase()) || containsToken(comment, id),
    );
  }
}

function toWhere({ amount, period, paySystem }: PaymentQuery): Where {
  return {
    money: amount && matchBetween(...amount),
    date: matchDateRange(period),
    pay_system_id: paySystem === undefined ? undefined : matchPrefix(paySystem),
  };
}

/** On a JSON column only a bare pattern is a LIKE; an operator would be read as a path. */
function matchCommentSubstring(id: string): Condition {
  return {
    wire: `%${escapeLike(id)}%`,
    matches: (comment) => JSON.stringify(comment).toLowerCase().includes(id.toLowerCase()),
  };
}

/** As a whole value or a whole word of one: transaction 1234 is not 91234, 1234-5 or 1234.50. */
function containsToken(value: unknown, id: string): boolean {
  if (typeof value === 'object') return Object.values(value ?? {}).some((inner) => containsToken(inner, id));
  const valueText = text.safeParse(value).data ?? '';
  return new RegExp(`(?<![\\w-]|\\w\\.)${escapeRegExp(id)}(?![\\w-]|\\.\\w)`, 'i').test(valueText);
}

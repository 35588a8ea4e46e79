import { Injectable } from '@nestjs/common';
import { toCents } from '../../../common/money.js';
import { ReadModel } from '../../../read-model/index.js';
import { PaymentRepository } from '../../../shm/api/payment.repository.js';
import type { DateRange, ReadContext } from '../../../toolkit/index.js';
import type { Dataset, Row } from './dataset.js';

/** About 70 requests, which fit in a call. */
const MAX_PAYMENT_COUNT = 100_000;

/** Adds `transaction_id` to exported payments. It is read live, because the database role may not read it. */
@Injectable()
export class TransactionIdReader {
  constructor(
    private readonly readModel: ReadModel,
    private readonly payments: PaymentRepository,
  ) {}

  async addTransactionIds(dataset: Dataset, range: DateRange, context: ReadContext): Promise<Dataset> {
    const paymentCount = await this.countPayments(range, context);
    if (paymentCount <= MAX_PAYMENT_COUNT) {
      const columns = [...dataset.columns, 'transaction_id'];
      return { ...dataset, columns, batches: this.readBatches(dataset.batches, range, context) };
    }
    context.addWarning(
      'transaction_ids_omitted',
      `The range has ${paymentCount} payments, and transaction_id is read for at most ${MAX_PAYMENT_COUNT}.`,
      'Narrow from and to.',
    );
    return dataset;
  }

  private async countPayments({ from, to }: DateRange, context: ReadContext): Promise<number> {
    const { value } = await this.readModel.runQuery(
      { tables: ['payments'], maxAgeMs: Infinity },
      context,
      (database) =>
        database
          .selectFrom('hq_read_payments')
          .select(({ fn }) => fn.countAll<number>().as('count'))
          .where('paid_at', '>=', from?.epochMilliseconds ?? 0)
          .where('paid_at', '<=', to?.epochMilliseconds ?? Number.MAX_SAFE_INTEGER)
          .executeTakeFirstOrThrow(),
    );
    return value.count;
  }

  private async *readBatches(
    batches: Dataset['batches'],
    range: DateRange,
    context: ReadContext,
  ): AsyncIterable<Row[]> {
    let changedCount = 0;
    for await (const rows of batches) {
      const ids = rows.map(({ payment_id }) => Number(payment_id));
      const current = await this.payments.findTransactions(ids, range);
      yield rows.map((row) => {
        const payment = current.get(Number(row.payment_id));
        if (!payment || toCents(payment.money) !== toCents(Number(row.amount))) changedCount++;
        return { ...row, transaction_id: payment?.uniq_key };
      });
    }
    if (changedCount > 0)
      context.addWarning(
        'export_outdated',
        `${changedCount} of the file's payments have been edited or deleted in SHM.`,
        'Export again with fresh: true.',
      );
  }
}

import * as z from 'zod';
import { planMarker, staffComment } from './ledger.repository.js';
import { type ResourceRow, ShmResource } from './shm-resource.js';
import type { RowOf } from './shm-table.js';
import { numeric, text, withJsonParsing } from './shm-values.js';

const PAYMENT = new ShmResource('GET /admin/user/pay', 'id', (time) => ({
  id: numeric,
  user_id: numeric,
  date: time,
  money: numeric,
  pay_system_id: text.nullable(),
  uniq_key: text.nullable(),
  /** Often the pay system's entire callback, including saved cards. */
  comment: withJsonParsing(z.unknown().nonoptional()),
}));

export const LEDGER_COLUMNS = ['user_id', 'date', 'money', 'pay_system_id'] as const;
const ALL_COLUMNS = [...LEDGER_COLUMNS, 'uniq_key', 'comment'] as const;

export const PAYMENTS = PAYMENT.selectColumns(LEDGER_COLUMNS);
export const LEDGER_PAYMENTS = PAYMENT.selectColumns(LEDGER_COLUMNS, (row) =>
  row.extend({ comment: staffComment }),
);
export const COMMENTED_PAYMENTS = PAYMENT.selectColumns(['date', 'money', 'pay_system_id', 'comment']);
export const TRANSACTION_COLUMNS = ['date', 'money', 'uniq_key'] as const;
export const TRANSACTIONS = PAYMENT.selectColumns(TRANSACTION_COLUMNS);
export const FULL_PAYMENTS = PAYMENT.selectColumns(ALL_COLUMNS);
export const CLASSIFIED_PAYMENTS = PAYMENT.selectColumns(ALL_COLUMNS, (row) =>
  row.transform(classifyPayment),
);

export const PAYMENT_ENTRIES = PAYMENT.selectColumns(['date', 'money'], (row) =>
  row
    .extend({ comment: planMarker })
    .transform(({ id, date, money, comment }) => ({ id, date, amount: money, marker: comment })),
);

interface PaymentClassification {
  transaction_id: string | null;
  /** Entered by staff, not received through a pay system. */
  correction: boolean;
}

/** Replaces `comment` and `uniq_key` with what reports need of them. */
export function classifyPayment({
  comment: _comment,
  uniq_key,
  ...row
}: ResourceRow<typeof PAYMENT>): RowOf<typeof PAYMENTS> & PaymentClassification {
  return { ...row, transaction_id: uniq_key, correction: isManualPayment(row) };
}

export function isManualPayment({ pay_system_id }: { pay_system_id: string | null }): boolean {
  return ['', 'manual'].includes(pay_system_id?.trim().toLowerCase() ?? '');
}

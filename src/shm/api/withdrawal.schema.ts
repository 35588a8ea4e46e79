import { type ResourceRow, ShmResource } from './shm-resource.js';
import { numeric } from './shm-values.js';

export const WITHDRAWAL = new ShmResource('GET /admin/user/service/withdraw', 'withdraw_id', (time) => ({
  withdraw_id: numeric,
  user_id: numeric,
  user_service_id: numeric.nullable(),
  service_id: numeric,
  cost: numeric,
  discount: numeric,
  qnt: numeric,
  bonus: numeric,
  months: numeric,
  /** After payment, only the part that was paid in cash. */
  total: numeric,
  /** Null until it is paid. */
  withdraw_date: time.nullable(),
  end_date: time.nullable(),
}));

const LEDGER_COLUMNS = [
  'user_id',
  'user_service_id',
  'service_id',
  'cost',
  'discount',
  'bonus',
  'months',
  'total',
  'withdraw_date',
  'end_date',
] as const;
export const BILLING_COLUMNS = [
  'user_service_id',
  'cost',
  'discount',
  'qnt',
  'total',
  'withdraw_date',
  'months',
  'bonus',
  'end_date',
] as const;

type WithdrawalRow = ResourceRow<typeof WITHDRAWAL>;

/** SHM's charge for one period of a service, with the columns that a query selected. */
export type Withdrawal<Column extends keyof WithdrawalRow> = Pick<WithdrawalRow, 'withdraw_id' | Column>;

export type LedgerColumn = (typeof LEDGER_COLUMNS)[number];
export type BillingColumn = (typeof BILLING_COLUMNS)[number];

export const LEDGER_WITHDRAWALS = WITHDRAWAL.selectColumns(LEDGER_COLUMNS);
export const BILLING_WITHDRAWALS = WITHDRAWAL.selectColumns(BILLING_COLUMNS);

export const WITHDRAWAL_INTERVALS = WITHDRAWAL.selectColumns(
  ['user_id', 'user_service_id', 'service_id', 'cost', 'total', 'bonus'],
  (row, time) =>
    row
      .extend({ user_service_id: numeric, withdraw_date: time, end_date: time })
      .transform(({ cost, total, bonus, withdraw_date, end_date, ...ids }) => ({
        ...ids,
        start: Date.parse(withdraw_date),
        end: Date.parse(end_date),
        /** Granted days keep the tariff's `cost`, so they do not count as a trial. */
        free: cost === 0,
        paid: total > 0 || bonus > 0,
      })),
);

export const WITHDRAWAL_COLUMNS = [...LEDGER_COLUMNS, 'qnt'] as const;

export const FULL_WITHDRAWALS = WITHDRAWAL.selectColumns(WITHDRAWAL_COLUMNS);

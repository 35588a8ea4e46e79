import * as z from 'zod';
import { sumAmounts } from '../../../common/money.js';
import type { Bonus } from '../../api/bonus.repository.js';
import type { Payment } from '../../api/payment.repository.js';
import type { LedgerColumn, Withdrawal } from '../../api/withdrawal.schema.js';

export const RECONCILIATION = z.lazy(() =>
  z.object({
    recorded: z.number().nullable(),
    computed: z.number().nullable(),
    delta: z.number().nullable().describe('recorded minus computed'),
    matches: z.boolean().nullable(),
    complete: z.boolean(),
  }),
);

export type Reconciliation = z.infer<typeof RECONCILIATION>;

export const UNPAID_SUMMARY = z.lazy(() => z.object({ rows: z.number(), gross_total: z.number() }));

export function reconcileAmounts(recorded: number | undefined, computed: number | undefined): Reconciliation {
  const delta = recorded === undefined || computed === undefined ? null : sumAmounts([recorded, -computed]);
  return {
    recorded: recorded ?? null,
    computed: computed ?? null,
    delta,
    matches: delta === null ? null : delta === 0,
    complete: delta !== null,
  };
}

/** A paid withdrawal's `total` is its cash part alone. */
export function computeBalance(payments: Payment[], withdrawals: Withdrawal<LedgerColumn>[]): number {
  const paid = withdrawals.filter(({ withdraw_date }) => withdraw_date);
  return sumAmounts([...payments.map(({ money }) => money), ...paid.map(({ total }) => -total)]);
}

/** Spending and refunding bonus each leave a row of their own. */
export function computeBonus(bonuses: Bonus[]): number {
  return sumAmounts(bonuses.map(({ bonus }) => bonus));
}

/** Billed and not paid, before any bonus. */
export function summarizeUnpaid(withdrawals: Withdrawal<LedgerColumn>[]): z.infer<typeof UNPAID_SUMMARY> {
  const unpaid = withdrawals.filter(({ withdraw_date }) => !withdraw_date);
  return { rows: unpaid.length, gross_total: sumAmounts(unpaid.map(({ total }) => total)) };
}

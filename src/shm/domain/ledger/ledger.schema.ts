import * as z from 'zod';
import { markPageable, PAGING } from '../../../toolkit/index.js';
import { RECONCILIATION, UNPAID_SUMMARY } from '../billing/ledger-reconciliation.js';

export const PAYMENT_ROW = z.lazy(() =>
  z.object({
    id: z.number(),
    user_id: z.number(),
    date: z.string(),
    money: z.number(),
    pay_system_id: z.string().nullable(),
  }),
);

export const WITHDRAWAL_ROW = z.lazy(() =>
  z.object({
    withdraw_id: z.number(),
    user_id: z.number(),
    user_service_id: z.number().nullable(),
    service_id: z.number(),
    cost: z.number(),
    discount: z.number(),
    bonus: z.number(),
    months: z.number(),
    total: z.number(),
    withdraw_date: z.string().nullable().describe('Null until it is paid'),
    end_date: z.string().nullable(),
  }),
);

/** The withdrawal that is embedded in a service. */
export const CURRENT_WITHDRAWAL = z.lazy(() =>
  WITHDRAWAL_ROW.unwrap().pick({
    withdraw_id: true,
    cost: true,
    total: true,
    bonus: true,
    withdraw_date: true,
  }),
);

const STAFF_COMMENT = z.lazy(() => z.object({ comment: z.string().optional().describe('Entered by staff') }));

const BONUS_ROW = z.lazy(() =>
  z.object({
    id: z.number(),
    user_id: z.number(),
    date: z.string(),
    bonus: z.number(),
    withdraw_id: z.number().nullable(),
  }),
);

export const LEDGER = z.lazy(() => {
  const history = PAGING.unwrap().extend({
    total: z.number().describe('Rows of all dates'),
    read: z.number(),
  });
  return z.object({
    exists: z.boolean().nullable().describe('Null when the client could not be read'),
    balance: RECONCILIATION,
    bonus: RECONCILIATION,
    payments: history
      .extend({ rows: markPageable(z.array(PAYMENT_ROW.unwrap().extend(STAFF_COMMENT.unwrap().shape))) })
      .nullable(),
    bonuses: history
      .extend({ rows: markPageable(z.array(BONUS_ROW.unwrap().extend(STAFF_COMMENT.unwrap().shape))) })
      .nullable(),
    withdraws: history
      .extend({ unsettled: UNPAID_SUMMARY.nullable(), rows: markPageable(z.array(WITHDRAWAL_ROW)) })
      .nullable(),
  });
});

export type Ledger = z.infer<typeof LEDGER>;

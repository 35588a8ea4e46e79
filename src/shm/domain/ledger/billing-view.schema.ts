import * as z from 'zod';
import { createListingSchema } from '../../../toolkit/index.js';
import { PAYMENT_FORECAST } from '../../api/forecast.repository.js';
import { SAVED_METHOD } from '../../api/pay-method.repository.js';
import { PAYMENT_ROW, WITHDRAWAL_ROW } from './ledger.schema.js';

const PAY_FORM = z.lazy(() =>
  z.object({
    paysystemId: z.string(),
    family: z.string(),
    label: z.string(),
    recurring: z.boolean(),
    internal: z.boolean(),
    allowDeletion: z.boolean(),
    action: z.string().nullable(),
    endpoint: z.string().nullable(),
    proposedAmount: z.number().nullable(),
  }),
);

export const BILLING_VIEW = z.lazy(() =>
  z.object({
    userId: z.number(),
    exists: z.boolean().nullable().describe('Null when the client could not be read'),
    forecast: PAYMENT_FORECAST.nullable(),
    paysystems: z
      .object({
        payableIncludingBlocked: z.number().nullable(),
        count: z.number().nullable(),
        offered: z.array(PAY_FORM).nullable(),
      })
      .nullable(),
    autopay: z.object({ recordedMethods: z.array(SAVED_METHOD), count: z.number() }).nullable(),
    payments: createListingSchema(PAYMENT_ROW).nullable(),
    withdraws: createListingSchema(WITHDRAWAL_ROW).nullable(),
  }),
);

export type BillingView = z.infer<typeof BILLING_VIEW>;

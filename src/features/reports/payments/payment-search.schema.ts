import * as z from 'zod';
import { CLIENT_SUMMARY } from '../../../shm/domain/clients/client-summary.js';
import { createListingSchema, NEXT_CALLS } from '../../../toolkit/index.js';

const PAYMENT_MATCH = z.lazy(() =>
  z.object({
    id: z.number(),
    user_id: z.number(),
    date: z.string(),
    money: z.number(),
    pay_system_id: z.string().nullable(),
    transaction_id: z.string().nullable(),
    correction: z.boolean().describe('Entered by staff, not received through a pay system'),
    payer: CLIENT_SUMMARY.unwrap()
      .pick({ login: true, full_name: true, balance: true, blocked: true })
      .nullable(),
  }),
);

export const PAYMENT_SEARCH_RESULT = z.lazy(() =>
  z.object({
    match: z.enum(['none', 'one', 'several']),
    payments: createListingSchema(PAYMENT_MATCH),
    nearMatches: z
      .object({ items: z.number(), data: z.array(PAYMENT_MATCH) })
      .nullish()
      .describe('Searched only when match is none'),
    next: NEXT_CALLS,
  }),
);

export type PaymentMatch = z.infer<typeof PAYMENT_MATCH>;
export type PaymentSearchResult = z.infer<typeof PAYMENT_SEARCH_RESULT>;

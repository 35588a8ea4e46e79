import * as z from 'zod';
import { PRICE_SOURCES } from '../../../shm/domain/billing/model/pricing.js';
import { NON_RENEWAL_REASONS } from '../../../shm/domain/billing/model/renewal-forecast.js';
import { createListingSchema, markPersonal } from '../../../toolkit/index.js';

export const EXPIRING_CLIENT = z.lazy(() =>
  z.object({
    user_id: z.number(),
    login: markPersonal(z.string()).nullable(),
    full_name: markPersonal(z.string()).nullable(),
    blocked: z.boolean(),
    outlook: z
      .enum(['short', 'will_not_renew', 'renews'])
      .describe('short: insufficient funds. will_not_renew: a service ends whatever the balance'),
    shortfall: z.number().nullable(),
    renewalCost: z.number(),
    balance: z.number(),
    bonus: z.number(),
    credit: z.number().nullable(),
    services: z.array(
      z.object({
        user_service_id: z.number(),
        name: z.string(),
        expire: z.string(),
        renewal: z.enum([...PRICE_SOURCES, ...NON_RENEWAL_REASONS]),
        cost: z.number().nullable().describe('Null when SHM will not attempt a charge'),
        partial: z.boolean().optional().describe('The funds buy a shorter period'),
      }),
    ),
  }),
);

export const EXPIRY_FORECAST = z.lazy(() =>
  z.object({
    complete: z.boolean(),
    as_of: z.string().nullable(),
    days: z.number(),
    totals: z
      .object({
        clients: z.number(),
        services: z.number(),
        short: z.number(),
        will_not_renew: z.number(),
        renews: z.number(),
        renewalCost: z.number(),
        shortfall: z.number().nullable(),
      })
      .nullable(),
    clients: createListingSchema(EXPIRING_CLIENT).nullable(),
  }),
);

export type ExpiringClient = z.infer<typeof EXPIRING_CLIENT>;
export type ExpiryForecast = z.infer<typeof EXPIRY_FORECAST>;

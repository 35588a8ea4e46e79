import * as z from 'zod';
import { SAVED_METHOD } from '../../api/pay-method.repository.js';

const SUBSCRIPTION_STATES = ['connected', 'cancelled', 'unknown'] as const;

export type SubscriptionState = (typeof SUBSCRIPTION_STATES)[number];

/** Whether each signal means that the client will be charged again. */
export const CONNECTED = {
  confirmed_subscription: true,
  saved_method: true,
  unknown_status: null,
  saved_method_inactive: null,
  pay_system_not_understood: null,
  unreadable_comments: null,
  cancelled_subscription: false,
  cancel_fee_charged: false,
  no_autopay_rows: false,
} as const;

export type AutopaySignal = keyof typeof CONNECTED;

/** A payment that belongs to a subscription. */
const AUTOPAY_ROW = z.lazy(() =>
  z.object({
    pay_id: z.number(),
    date: z.string(),
    money: z.number(),
    state: z.enum(SUBSCRIPTION_STATES),
    status: z.string().nullable(),
    kind: z.string().nullable(),
    reason: z.string().nullable(),
    subscription_id: z.string().nullable(),
    subscription_id_field: z.string().nullable(),
    next_charge_at: z.string().nullable(),
    payment_method: z.string().nullable(),
    fee_rate: z.number().nullable(),
    charge_amount: z.number().nullable(),
    charge_date: z.string().nullable(),
    charge_source: z.string().nullable(),
    charges_count: z.number().nullable(),
  }),
);

export type AutopayRow = z.infer<typeof AUTOPAY_ROW>;

const SUBSCRIPTION = z.lazy(() =>
  z.object({
    id: z.string().nullable(),
    id_fields: z.array(z.string()),
    state: z.enum(SUBSCRIPTION_STATES),
    status: z.string().nullable(),
    next_charge_at: z.string().nullable(),
    payment_method: z.string().nullable(),
    charges_seen: z.number(),
    charges_recorded: z.number().nullable(),
    first_seen: z.string().optional(),
    last_seen: z.string(),
    cancelled_by_fee: z.boolean(),
    rows: z.number(),
  }),
);

export type Subscription = z.infer<typeof SUBSCRIPTION>;

export const AUTOPAY_STATE = z.lazy(() =>
  z.object({
    exists: z.boolean().nullable().describe('Null when the client could not be read'),
    connected: z.boolean().nullable().describe('Null when it cannot be determined'),
    checked: z.boolean(),
    verdict: z.object({
      signal: z.enum([...(Object.keys(CONNECTED) as AutopaySignal[]), 'unknown']),
      pay_id: z.number().nullable(),
      date: z.string().nullable(),
      subscription_id: z.string().nullable(),
      status: z.string().nullable(),
    }),
    next_charge_at: z.string().nullable(),
    payment_method: z.string().nullable(),
    saved_methods: z.array(SAVED_METHOD).nullable(),
    pay_systems_not_understood: z.array(z.string()).nullable(),
    charges: z
      .object({
        current_subscription: z.number().nullable(),
        recorded: z.number().nullable(),
        total_rows: z.number(),
      })
      .nullable(),
    spellings_seen: z.array(z.string()).nullable(),
    subscriptions: z.array(SUBSCRIPTION).nullable(),
    withholdings: z
      .array(
        AUTOPAY_ROW.unwrap().omit({ state: true, status: true, next_charge_at: true, payment_method: true }),
      )
      .nullable(),
    rows: z
      .object({
        items: z.number(),
        limit: z.number(),
        scanned: z.number(),
        autopay: z.number(),
        unreadable_comments: z.number(),
      })
      .nullable(),
  }),
);

export type AutopayState = z.infer<typeof AUTOPAY_STATE>;

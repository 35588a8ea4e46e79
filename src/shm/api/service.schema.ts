import * as z from 'zod';
import { ShmResource } from './shm-resource.js';
import { bit, numeric, text, withJsonParsing, withNullFallback } from './shm-values.js';
import { tariffTerms } from './tariff.schema.js';
import { BILLING_COLUMNS, WITHDRAWAL } from './withdrawal.schema.js';

export const SERVICE_STATUSES = [
  'INIT',
  'NOT PAID',
  'PROGRESS',
  'ACTIVE',
  'BLOCK',
  'REMOVED',
  'ERROR',
] as const;

const SERVICE = new ShmResource('GET /admin/user/service', 'user_service_id', (time) => ({
  ...tariffTerms.shape,
  user_service_id: numeric,
  user_id: numeric,
  name: text,
  status: z.enum(SERVICE_STATUSES),
  created: time.nullable(),
  expire: time.nullable(),
  parent: numeric.nullable(),
  next: numeric.nullable(),
  auto_bill: bit,
  withdraw_id: numeric.nullable(),
  settings: withNullFallback(withJsonParsing(z.object({ hq_plan: z.string() }))),
}));

const STATE_COLUMNS = ['user_id', 'status', 'expire', 'category', 'parent'] as const;
const DETAIL_COLUMNS = [
  ...STATE_COLUMNS,
  'service_id',
  'name',
  'cost',
  'created',
  'auto_bill',
  'next',
] as const;

export const SERVICE_IDS = SERVICE.selectColumns([]);

export const SERVICE_SCHEDULES = SERVICE.selectColumns(['next']);

export const SERVICE_STATES = SERVICE.selectColumns(STATE_COLUMNS);

export const SERVICES = SERVICE.selectColumns(DETAIL_COLUMNS, (row, time) =>
  row.extend({
    cost: row.shape.cost.nullable(),
    /** The withdrawal of the current period, or the unpaid one. */
    withdraws: withNullFallback(WITHDRAWAL.createSchema(['cost', 'total', 'bonus', 'withdraw_date'], time)),
  }),
);

export const BILLING_SERVICES = SERVICE.selectColumns([...DETAIL_COLUMNS, 'withdraw_id', 'settings'], (row) =>
  row.extend(tariffTerms.shape),
);

/** With the current withdrawal, which saves a report from reading each service's history. */
export const RENEWABLE_SERVICES = SERVICE.selectColumns([...DETAIL_COLUMNS, 'withdraw_id'], (row, time) =>
  row
    .extend({ ...tariffTerms.shape, withdraws: WITHDRAWAL.createSchema(BILLING_COLUMNS, time).nullish() })
    .refine(({ withdraw_id, withdraws }) => !withdraw_id || withdraws, { path: ['withdraws'] }),
);

export const LIFECYCLE_COLUMNS = [
  ...STATE_COLUMNS,
  'service_id',
  'created',
  'auto_bill',
  'next',
  'withdraw_id',
] as const;

export const SERVICE_LIFECYCLES = SERVICE.selectColumns(LIFECYCLE_COLUMNS);

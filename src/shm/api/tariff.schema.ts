import { pick } from 'es-toolkit';
import * as z from 'zod';
import { ShmResource } from './shm-resource.js';
import { bit, numeric, optionalFlag, text, withJsonParsing, withNullFallback } from './shm-values.js';

const childTariff = z.union([
  z.object({ service_id: numeric, qnt: numeric.default(1) }),
  numeric.transform((service_id) => ({ service_id, qnt: 1 })),
]);

const perlBoolean = z
  .unknown()
  .optional()
  .transform((value) => Boolean(value) && value !== '0');

const billingRules = z.object({
  no_auto_renew: perlBoolean,
  no_money_back: perlBoolean,
  allow_return_full_wd: perlBoolean,
  allow_partial_period: perlBoolean,
  limit_bonus_percent: withNullFallback(numeric),
});

/** The columns that determine billing. A row of a client's service includes them too. */
export const tariffTerms = z.object({
  service_id: numeric,
  category: text.nullable(),
  cost: numeric,
  /** Months, then days and hours as two digits each: 0.03 is three days. */
  period: numeric,
  no_discount: bit.nullable(),
  is_composite: bit.nullable(),
  config: withJsonParsing(z.preprocess((config) => config ?? {}, billingRules)),
});

const columns = {
  ...tariffTerms.shape,
  name: text,
  next: withNullFallback(numeric),
  allow_to_order: withNullFallback(bit),
  deleted: bit.nullable(),
  pay_always: bit.nullable(),
  descr: withNullFallback(text),
  children: withJsonParsing(z.array(childTariff).nullable()),
};

const TARIFF = new ShmResource('GET /admin/service', 'service_id', () => columns);

/** For display: an invalid flag is null here, while it fails a billing read. */
export const catalogTariff = z.object({
  ...pick(columns, ['service_id', 'name', 'category', 'cost', 'period', 'next', 'allow_to_order']),
  no_discount: withNullFallback(columns.no_discount),
  is_composite: withNullFallback(columns.is_composite),
  deleted: withNullFallback(columns.deleted),
  descr: columns.descr,
  children: withNullFallback(columns.children),
  // Other keys of `config` are operator-defined, and can hold secrets.
  config: withNullFallback(withJsonParsing(z.object({ order_only_once: optionalFlag }))),
});

/** A tariff with the prices that SHM computes for one client. */
export const tariffOffer = catalogTariff.extend({
  discount: numeric,
  cost_bonus: numeric,
  real_cost: numeric,
  real_cost_with_bonuses: numeric,
});

export const TARIFFS = TARIFF.selectColumns([], () => catalogTariff);

export const BILLING_TARIFFS = TARIFF.selectColumns(
  ['name', 'next', 'deleted', 'pay_always', 'children'],
  (row) => row.extend(tariffTerms.shape),
);

/** The columns that a copy needs, in the form in which they are written. */
export const STORED_TARIFFS = TARIFF.selectColumns(
  ['name', 'descr', 'category', 'cost', 'period', 'next', 'children'],
  (row) =>
    row.extend({
      allow_to_order: numeric.nullable(),
      deleted: numeric.nullable(),
      pay_always: numeric.nullable(),
      pay_in_credit: numeric.nullable(),
      no_discount: numeric.nullable(),
      is_composite: numeric.nullable(),
      config: withJsonParsing(z.unknown()),
    }),
);

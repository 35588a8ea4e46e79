import { Decimal } from 'decimal.js';
import { sumAmounts } from '../../../../common/money.js';
import type { TariffTerms } from '../../../api/tariff.repository.js';
import { END_AT_EXPIRY } from '../../expiry.js';
import { getPeriodHours } from './calendar.js';
import { roundLikeShm } from './funds.js';
import type { BilledService, BillingSnapshot, Funds, Period, SuccessorTariff } from './snapshot.js';

export const PRICE_SOURCES = ['last_charge', 'queued_charge', 'paid_in_advance', 'next_tariff'] as const;

export type PriceSource = (typeof PRICE_SOURCES)[number];

/** SHM's discounts by number of months cannot be read, so `expected` may be too high, and never too low. */
export interface Price {
  expected: number;
  /** Before the client's own discount. The caps use this value. */
  maximum: number;
}

export type NextPeriod =
  | { source: PriceSource; period: Period; successor?: SuccessorTariff }
  | { source: 'not_billed' | 'set_to_end' | 'next_tariff_missing'; period?: undefined };

export const FREE: Price = { expected: 0, maximum: 0 };

export function getPeriodDays({ period }: TariffTerms): number {
  return getPeriodHours(period) / 24;
}

/** Prorates `cost`, the price of one period, to `hours`. Null when `period` is 0. */
export function computeHoursCost(cost: Decimal.Value, { period }: TariffTerms, hours: number): number | null {
  return getPeriodHours(period) > 0
    ? new Decimal(cost).times(hours).div(getPeriodHours(period)).toDecimalPlaces(2).toNumber()
    : null;
}

/** An unpaid period of `tariff`. A `discount` in `terms` replaces the client's. */
export function createPeriod(
  tariff: TariffTerms,
  funds: Funds,
  terms: Partial<Pick<Period, 'cost' | 'discount' | 'qnt'>> = {},
): Period {
  const { cost = tariff.cost } = terms;
  const qnt = Math.max(terms.qnt ?? 1, 1);
  const discount = tariff.no_discount ? 0 : terms.discount || Math.min(funds.discount, 100);
  const total = roundLikeShm((cost - (cost * discount) / 100) * qnt);
  const maximum = terms.discount ? total : Math.max(total, roundLikeShm(cost * qnt));
  const months = tariff.period;
  return { cost, discount, qnt, total, maximum, months, bonus: 0, withdraw_date: null, end_date: null };
}

/** SHM starts a period that was paid in advance without checking the balance. */
export function getPrice(period: Period | undefined): Price {
  if (!period || period.withdraw_date) return FREE;
  return { expected: period.total, maximum: period.maximum ?? period.total };
}

export function sumPrices(prices: Price[]): Price {
  return {
    expected: sumAmounts(prices.map(({ expected }) => expected)),
    maximum: sumAmounts(prices.map(({ maximum }) => maximum)),
  };
}

export function isRemovedAtExpiry({ current, next }: BilledService): boolean {
  return Boolean(current?.withdraw_date) && next === END_AT_EXPIRY;
}

/** In SHM's order: a period left unpaid, then `next`, then a queued period, then the last one again. */
export function resolveNextPeriod(
  service: BilledService,
  { funds, tariffs }: Pick<BillingSnapshot, 'funds' | 'tariffs'>,
): NextPeriod {
  const {
    current,
    next,
    queued: [period],
  } = service;
  if (!current) return { source: 'not_billed' };
  if (!current.withdraw_date) return { source: 'queued_charge', period: current };
  if (isRemovedAtExpiry(service)) return { source: 'set_to_end' };
  if (next) {
    const successor = tariffs.get(next);
    if (!successor) return { source: 'next_tariff_missing' };
    return { source: 'next_tariff', period: createPeriod(successor, funds), successor };
  }
  if (period) return { source: period.withdraw_date ? 'paid_in_advance' : 'queued_charge', period };
  // The last period's cost, discount and quantity apply, regardless of the current list price.
  return { source: 'last_charge', period: createPeriod(service, funds, current) };
}

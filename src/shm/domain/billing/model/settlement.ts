import { clamp } from 'es-toolkit';
import { roundAmount, sumAmounts } from '../../../../common/money.js';
import { DAY_MS, HOUR_MS } from '../../../../common/time.js';
import { computeUsedValue, getPeriodHours } from './calendar.js';
import { addFunds } from './funds.js';
import { type BilledService, type BillingClock, type Funds, parseLocalTime } from './snapshot.js';

export interface Settlement {
  /** The refund if the period ends now, cash and bonus together. Negative when SHM charges more. */
  expected: number;
  /** The upper bound of the refund or charge, for any end time. */
  maximum: number;
  /** The part of `expected` that is refunded as bonus. */
  bonus: number;
}

export const NO_SETTLEMENT: Settlement = { expected: 0, maximum: 0, bonus: 0 };

/** SHM's refund for a paid period that ends early. The used time is priced without the discount. */
export function computeSettlement(service: BilledService, { billingType, nowMs }: BillingClock): Settlement {
  const { current, config, expire, period } = service;
  if (!current?.withdraw_date || !current.end_date || !expire || config.no_money_back) return NO_SETTLEMENT;
  const endMs = Math.min(nowMs, parseLocalTime(expire));
  const periodEndMs = parseLocalTime(current.end_date);
  if (periodEndMs <= endMs) return NO_SETTLEMENT;
  const paid = sumAmounts([current.total, current.bonus]);
  if (config.allow_return_full_wd) return { expected: paid, maximum: paid, bonus: current.bonus };

  const startMs = parseLocalTime(current.withdraw_date);
  const computeKeptValue = (untilMs: number): number => {
    const used = computeUsedValue({ cost: current.cost, period }, startMs, untilMs, billingType);
    // Only a period that was paid in cash can cost more than was paid.
    return current.total > 0 ? used : Math.min(used, paid);
  };
  const kept = computeKeptValue(endMs);
  return {
    expected: sumAmounts([paid, -kept]),
    // SHM keeps bonus only once the used time costs more than the cash that was paid.
    bonus: kept > current.total ? Math.max(sumAmounts([current.bonus, -kept]), 0) : current.bonus,
    maximum: Math.max(paid, sumAmounts([computeKeptValue(periodEndMs), -paid])),
  };
}

export function applySettlement<Payer extends Funds>({ expected, bonus }: Settlement, funds: Payer): Payer {
  return addFunds(funds, { cash: sumAmounts([expected, -bonus]), bonus });
}

/** The cash paid for the current period, less the share of its completed days, so that it changes once a day. */
export function computeUnusedCash({ current, expire }: BilledService, nowMs: number): number {
  if (!current?.withdraw_date || !current.end_date || !expire) return 0;
  const endMs = Date.parse(current.end_date) + 1000;
  const stopMs = Math.min(nowMs, Date.parse(expire) + 1000);
  const nominalMs = getPeriodHours(current.months) * HOUR_MS;
  if (stopMs >= endMs || nominalMs === 0) return 0;
  // Calendar months differ from 30 days by under 10%. Beyond that, the period did not start when it was paid.
  const sincePaymentMs = Math.round((endMs - Date.parse(current.withdraw_date)) / HOUR_MS) * HOUR_MS;
  const lengthMs = Math.abs(sincePaymentMs - nominalMs) < nominalMs / 10 ? sincePaymentMs : nominalMs;
  const usedMs = Math.floor((stopMs - (endMs - lengthMs)) / DAY_MS) * DAY_MS;
  return roundAmount(current.total * clamp(1 - usedMs / lengthMs, 0, 1));
}

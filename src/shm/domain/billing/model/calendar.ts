import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../../../common/time.js';
import type { BillingType } from '../../../api/config.repository.js';
import { roundLikeShm } from './funds.js';

// The arithmetic of SHM's Billing/Simpler.pm (30-day months) and Billing/Honest.pm (calendar months).
// Every time is local, as `parseLocalTime` returns it.

const SECOND_MS = 1000;

/** A period is written months.DDHH. */
function parsePeriod(period: number): { months: number; days: number; hours: number } {
  const digits = Math.round(period * 10_000);
  return { months: Math.floor(digits / 10_000), days: Math.floor(digits / 100) % 100, hours: digits % 100 };
}

/** With months of 30 days. */
export function getPeriodHours(period: number): number {
  const { months, days, hours } = parsePeriod(period);
  return (months * 30 + days) * 24 + hours;
}

function getMonthStart(timeMs: number, monthOffset = 0): number {
  const date = new Date(timeMs);
  return Date.UTC(date.getUTCFullYear(), date.getUTCMonth() + monthOffset);
}

/** From the month's first second to its last. */
function getMonthSpanMs(timeMs: number): number {
  return getMonthStart(timeMs, 1) - getMonthStart(timeMs) - SECOND_MS;
}

/** The last second of a period. Calendar billing carries over the elapsed fraction of the first month. */
export function computePeriodEnd(startMs: number, period: number, billingType: BillingType): number {
  if (billingType === 'Simpler') return startMs + getPeriodHours(period) * HOUR_MS - SECOND_MS;
  const { months, days, hours } = parsePeriod(period);
  const baseMs = getMonthStart(startMs, months) + days * DAY_MS + hours * HOUR_MS;
  const elapsedRatio = (startMs - getMonthStart(startMs)) / getMonthSpanMs(startMs);
  return baseMs + (Math.floor((getMonthSpanMs(baseMs) * elapsedRatio) / SECOND_MS) - 1) * SECOND_MS;
}

/** The undiscounted price of the time from `startMs` to `endMs`, where one `period` costs `cost`. */
export function computeUsedValue(
  { cost, period }: { cost: number; period: number },
  startMs: number,
  endMs: number,
  billingType: BillingType,
): number {
  if (billingType === 'Simpler') {
    const minuteCount = Math.max(Math.floor((endMs + SECOND_MS - startMs) / MINUTE_MS), 0);
    return period > 0 ? roundLikeShm((cost * minuteCount) / (getPeriodHours(period) * 60)) : cost;
  }
  // Calendar billing ignores a period's days, so it prices a weekly tariff as a monthly one.
  const monthlyCost = cost / (parsePeriod(period).months || 1);
  let value = 0;
  for (let fromMs = startMs; fromMs <= endMs; fromMs = getMonthStart(fromMs, 1)) {
    const usedMs = Math.min(endMs, getMonthStart(fromMs, 1) - SECOND_MS) - fromMs;
    const isWholeMonth = usedMs === getMonthSpanMs(fromMs);
    value += isWholeMonth ? monthlyCost : roundLikeShm((monthlyCost * usedMs) / getMonthSpanMs(fromMs));
  }
  return roundLikeShm(value);
}

/** The period that `amount` buys, to within a day under calendar billing; 0 for under a minute. */
export function computeAffordablePeriod(
  amount: number,
  { cost, period }: { cost: number; period: number },
): number {
  const minuteCount = cost > 0 ? Math.floor((amount / cost) * getPeriodHours(period) * 60) : 0;
  const hourCount = Math.ceil(minuteCount / 60);
  const dayCount = Math.floor(hourCount / 24);
  return (Math.floor(dayCount / 30) * 10_000 + (dayCount % 30) * 100 + (hourCount % 24)) / 10_000;
}

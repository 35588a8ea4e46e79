import { DAY_MS, HOUR_MS } from '../../units.js';
import { roundLikePerl } from '../money.js';
import { parseShmTime, toShmTime } from '../time.js';

// The billing type `Honest`, in which a month is a calendar month.

function getMonth(timeMs: number, monthOffset = 0): { startMs: number; spanMs: number } {
  const month = Temporal.PlainYearMonth.from(toShmTime(timeMs).slice(0, 7)).add({ months: monthOffset });
  return {
    startMs: parseShmTime(`${month.toString()}-01 00:00:00`),
    spanMs: month.daysInMonth * DAY_MS - 1000,
  };
}

/** The period's last second: as far into its last month, in proportion, as `startMs` is into its first. */
export function computeCalendarEndMs(startMs: number, period: number): number {
  const digits = Math.round(period * 10_000);
  const firstMonth = getMonth(startMs);
  const baseMs =
    getMonth(startMs, Math.floor(period)).startMs +
    (Math.floor(digits / 100) % 100) * DAY_MS +
    (digits % 100) * HOUR_MS;
  return baseMs + (getMonth(baseMs).spanMs * (startMs - firstMonth.startMs)) / firstMonth.spanMs - 1000;
}

/** Only the whole months of `period` divide `cost`, so a shorter tariff is priced as a monthly one. */
export function computeCalendarPrice(cost: number, period: number, startMs: number, endMs: number): number {
  if (startMs > endMs) return 0;
  const month = getMonth(startMs);
  const monthEndMs = month.startMs + month.spanMs;
  const share = (Math.min(endMs, monthEndMs) - startMs) / month.spanMs;
  const price = roundLikePerl((cost / (Math.floor(period) || 1)) * share);
  return roundLikePerl(price + computeCalendarPrice(cost, period, monthEndMs + 1000, endMs));
}

import { memoize, range } from 'es-toolkit';
import { DAY_MS, HOUR_MS } from '../units.js';

export const SHM_ZONE = 'Europe/Moscow';

// Moscow has no daylight saving, and a fixed offset formats a million dates far faster than a zone look-up.
const ZONE_OFFSET_MS = 3 * HOUR_MS;

// `toISOString` for every value was a quarter of the time of generating a business.
const formatDay = memoize((epochDay: number) => new Date(epochDay * DAY_MS).toISOString().slice(0, 10));
const TWO_DIGITS = range(60).map((value) => String(value).padStart(2, '0'));

export function toShmTime(epochMs: number): string {
  const date = new Date(epochMs + ZONE_OFFSET_MS);
  const time = `${TWO_DIGITS[date.getUTCHours()]}:${TWO_DIGITS[date.getUTCMinutes()]}:${TWO_DIGITS[date.getUTCSeconds()]}`;
  return [formatDay(Math.floor(date.getTime() / DAY_MS)), time].join(' ');
}

export function parseShmTime(text: string): number {
  return Date.parse(`${text.replace(' ', 'T')}Z`) - ZONE_OFFSET_MS;
}

/** A period is written months.DDHH, and a month is 30 days. */
export function convertPeriodToMs(period: number): number {
  const digits = Math.round(period * 10_000);
  const days = Math.floor(digits / 10_000) * 30 + (Math.floor(digits / 100) % 100);
  return days * DAY_MS + (digits % 100) * HOUR_MS;
}

/** The inverse of `convertPeriodToMs`, truncated to whole hours. */
export function toPeriod(durationMs: number): number {
  const days = Math.floor(durationMs / DAY_MS);
  const hours = Math.floor((durationMs % DAY_MS) / HOUR_MS);
  return (Math.floor(days / 30) * 10_000 + (days % 30) * 100 + hours) / 10_000;
}

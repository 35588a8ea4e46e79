import { isString } from 'class-validator';
import { attempt } from 'es-toolkit';
import { getEndOfDay, isAfter, parseDateTime } from '../common/time.js';
import { normalizeDateTime } from './arguments/date-spellings.js';
import type { ArgumentType } from './arguments/input-schema.js';
import { ToolError } from './tool-error.js';

/** A date with an optional time, normalised to ISO 8601. `parseBoundary` supplies the zone if it has no offset. */
export const dateTime: ArgumentType = {
  schema: { type: 'string' },
  expected:
    'a date such as 2027-01-31 or 31.01.2027, optionally with a time and an offset (day/month with slashes is ambiguous)',
  isValid: (value) => isString(value) && attempt(() => parseDateTime(value))[1] !== null,
  normalizeValue: (value) => (isString(value) ? normalizeDateTime(value) : value),
};

/** A date without a time is its first millisecond, or with `side` `end` its last. */
export function parseBoundary(
  iso: string,
  zone: string,
  side: 'start' | 'end' = 'start',
): Temporal.ZonedDateTime {
  const instant = parseDateTime(iso, zone);
  return side === 'end' && !iso.includes('T') ? getEndOfDay(instant) : instant;
}

/** Both ends are included. An end that was not given is undefined. */
export interface DateRange {
  from: Temporal.ZonedDateTime | undefined;
  to: Temporal.ZonedDateTime | undefined;
}

export function parseDateRange({ from, to }: { from?: string; to?: string }, zone: string): DateRange {
  const period = {
    from: from ? parseBoundary(from, zone) : undefined,
    to: to ? parseBoundary(to, zone, 'end') : undefined,
  };
  if (period.from && period.to && isAfter(period.from, period.to))
    throw new ToolError('invalid_input', `from is after to: from=${from}, to=${to}`);
  return period;
}

export function isWithinRange(iso: string, { from, to }: DateRange): boolean {
  const time = Date.parse(iso);
  return time >= (from?.epochMilliseconds ?? -Infinity) && time <= (to?.epochMilliseconds ?? Infinity);
}

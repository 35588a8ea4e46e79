import { getCurrentTime, isAfter } from '../../common/time.js';
import { parseBoundary, ToolError } from '../../toolkit/index.js';

/** Less than the 90 days for which attempts are kept, so an earlier compensation is always recognised. */
const MAX_AGE_DAYS = 80;
const MAX_LENGTH_DAYS = 31;

export interface OutagePeriod {
  from: Temporal.ZonedDateTime;
  /** Inclusive, and not in the future. */
  to: Temporal.ZonedDateTime;
  /** The calendar days that it touches, in UTC and in SHM's zone. Periods that share one are the same outage. */
  dayKeys: string[];
}

/** A time without an offset is in SHM's `zone`. A date alone is a UTC day, as the panel's usage is. */
export function parseOutagePeriod(input: { from: string; to: string }, zone: string): OutagePeriod {
  const now = getCurrentTime();
  const parseRange = (dateZone: string): [Temporal.ZonedDateTime, Temporal.ZonedDateTime] => {
    const getZone = (iso: string): string => (iso.includes('T') ? zone : dateZone);
    const to = parseBoundary(input.to, getZone(input.to), 'end');
    return [parseBoundary(input.from, getZone(input.from)), isAfter(to, now) ? now : to];
  };
  const [from, to] = parseRange('UTC');
  if (isAfter(from, to))
    throw new ToolError('invalid_input', `from=${input.from} is after to=${input.to} or in the future`);
  if (isAfter(now.subtract({ days: MAX_AGE_DAYS }), from))
    throw new ToolError('invalid_input', `from=${input.from} is over ${MAX_AGE_DAYS} days ago`, {
      remedy: 'An earlier compensation would no longer be recognised. Use segment_create and job_create.',
    });
  if (isAfter(to, from.add({ days: MAX_LENGTH_DAYS })))
    throw new ToolError(
      'invalid_input',
      `from=${input.from} and to=${input.to} are over ${MAX_LENGTH_DAYS} days apart`,
    );
  return {
    from,
    to,
    dayKeys: [
      ...listDays(from, to, 'UTC').map((day) => `utc:${day}`),
      ...listDays(...parseRange(zone), zone).map((day) => `local:${day}`),
    ],
  };
}

/** A period that ends at midnight does not touch the next day. */
function listDays(from: Temporal.ZonedDateTime, to: Temporal.ZonedDateTime, zone: string): string[] {
  const days: string[] = [];
  let day = from.withTimeZone(zone).startOfDay();
  do {
    days.push(day.toPlainDate().toString());
    day = day.add({ days: 1 }).startOfDay();
  } while (isAfter(to, day));
  return days;
}

import { attempt } from 'es-toolkit';
import { LRUCache } from 'lru-cache';
import * as z from 'zod';
import { parseDateTime } from '../../common/time.js';
import type { DateRange } from '../../toolkit/date-range.js';
import { type Condition, matchBetween } from './shm-filter.js';

/** Reads one of SHM's zoneless dates as ISO 8601 with an offset. */
export type ShmTime = z.ZodType<string, string>;

export function createTimeSchema(zone: string): ShmTime {
  const findOffset = (local: string): string =>
    attempt(() => parseDateTime(local, zone))[1]?.offset.slice(0, 6) ?? 'invalid';
  // A time zone lookup for each of 100,000 rows takes seconds. False marks a day on which the offset changes.
  const dayOffsets = new LRUCache<string, string | false>({ max: 10_000 });
  const getOffset = (local: string): string => {
    const day = local.slice(0, 10);
    let offset = dayOffsets.get(day);
    if (offset === undefined) {
      const first = findOffset(`${day} 00:00`);
      dayOffsets.set(day, (offset = first === findOffset(`${day} 23:00`) && first));
    }
    return offset || findOffset(`${local.slice(0, 13)}:00`);
  };
  return z
    .string()
    .regex(/^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d$/)
    .transform((local) => `${local.replace(' ', 'T')}${getOffset(local)}`)
    .refine((iso) => !Number.isNaN(Date.parse(iso)));
}

function formatShmTime(time: Temporal.ZonedDateTime): string {
  return time.toPlainDateTime().toString({ smallestUnit: 'second' }).replace('T', ' ');
}

/** A filter on a date column; undefined for an unbounded range. The range must be in `ShmClient.resolveZone()`. */
export function matchDateRange({ from, to }: DateRange): Condition | undefined {
  if (!from && !to) return undefined;
  return matchBetween(
    from ? formatShmTime(from) : '1970-01-02 00:00:00',
    to ? formatShmTime(to) : '9999-01-01 00:00:00',
  );
}

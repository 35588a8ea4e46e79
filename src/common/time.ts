export const MINUTE_MS = 60_000;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

/** From `Date.now()`, so that the whole product reads one clock. */
export function getCurrentTime(zone = 'UTC'): Temporal.ZonedDateTime {
  return Temporal.Instant.fromEpochMilliseconds(Date.now()).toZonedDateTimeISO(zone);
}

/** Parses ISO 8601 into `zone`, which is also the zone of a value without an offset. Throws `RangeError`. */
export function parseDateTime(iso: string, zone = 'UTC'): Temporal.ZonedDateTime {
  return /T.*[Z+-]/i.test(iso)
    ? Temporal.Instant.from(iso).toZonedDateTimeISO(zone)
    : Temporal.PlainDateTime.from(iso).toZonedDateTime(zone);
}

/** ISO 8601 with the zone's offset, and `Z` in UTC. */
export function formatDateTime(
  time: Temporal.ZonedDateTime,
  smallestUnit: 'second' | 'millisecond' = 'millisecond',
): string {
  return time.timeZoneId === 'UTC'
    ? time.toInstant().toString({ smallestUnit })
    : time.toString({ smallestUnit, timeZoneName: 'never' });
}

/** The last millisecond of the day. */
export function getEndOfDay(time: Temporal.ZonedDateTime): Temporal.ZonedDateTime {
  return time.add({ days: 1 }).startOfDay().subtract({ milliseconds: 1 });
}

export function isAfter(time: Temporal.ZonedDateTime, other: Temporal.ZonedDateTime): boolean {
  return time.epochNanoseconds > other.epochNanoseconds;
}

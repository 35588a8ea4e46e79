import { median } from 'es-toolkit';
import * as z from 'zod';

/** A difference between the two expiry dates that most services share, and that is therefore not drift. */
export const EXPIRY_OFFSET = z.lazy(() =>
  z.object({
    seconds: z.number().nullable().describe("Panel minus SHM; null when the panel's dates are years later"),
    rows: z.number(),
    of: z.number(),
    likely: z.enum(['grace_period', 'time_zone', 'panel_expiry_not_managed']),
  }),
);

export type ExpiryOffset = z.infer<typeof EXPIRY_OFFSET>;

const OFFSET_TOLERANCE_SECONDS = 120;
const UNMANAGED_DRIFT_SECONDS = 3 * 365 * 86_400;
const MAX_ZONE_OFFSET_SECONDS = 14 * 3600;
const MIN_ROWS = 3;

export function detectExpiryOffset(driftsInSeconds: readonly number[]): ExpiryOffset | null {
  const of = driftsInSeconds.length;
  const isMajority = (rows: number): boolean => rows >= MIN_ROWS && rows > of / 2;

  const unmanagedCount = driftsInSeconds.filter((drift) => drift > UNMANAGED_DRIFT_SECONDS).length;
  if (isMajority(unmanagedCount))
    return { seconds: null, rows: unmanagedCount, of, likely: 'panel_expiry_not_managed' };

  const seconds = Math.round(median(driftsInSeconds));
  const rows = driftsInSeconds.filter(
    (drift) => Math.abs(drift - seconds) <= OFFSET_TOLERANCE_SECONDS,
  ).length;
  if (!isMajority(rows) || Math.abs(seconds) <= OFFSET_TOLERANCE_SECONDS) return null;
  const isWholeHours = Math.abs(seconds - Math.round(seconds / 3600) * 3600) <= OFFSET_TOLERANCE_SECONDS;
  const isZoneOffset = Math.abs(seconds) <= MAX_ZONE_OFFSET_SECONDS && (isWholeHours || seconds < 0);
  // A negative offset larger than a time-zone difference means missed renewals, which is drift.
  if (seconds < 0 && !isZoneOffset) return null;
  return { seconds, rows, of, likely: isZoneOffset ? 'time_zone' : 'grace_period' };
}

export function hasDrifted(drift: number, offset: ExpiryOffset | null, toleranceSeconds: number): boolean {
  if (Math.abs(drift) <= toleranceSeconds) return false;
  if (!offset) return true;
  return offset.seconds === null
    ? drift <= UNMANAGED_DRIFT_SECONDS
    : Math.abs(drift - offset.seconds) > toleranceSeconds;
}

import { DAY_MS, formatDateTime, getCurrentTime, getEndOfDay, isAfter } from '../../../common/time.js';
import { parseDateRange, ToolError } from '../../../toolkit/index.js';
import { parseMonth } from './month-spellings.js';

/** A closed interval: both bounds are inclusive. */
export interface ReportPeriod {
  from: Temporal.ZonedDateTime;
  to: Temporal.ZonedDateTime;
}

export interface Comparison<T> {
  current: T;
  previous: T;
}

export interface PeriodRequest {
  month?: string;
  from?: string;
  to?: string;
}

/** A period in milliseconds since the epoch, because Temporal's getters are too slow for a loop over clients. */
export interface TimeBounds {
  fromMs: number;
  toMs: number;
  /** The last second before the period. */
  openingMs: number;
  /** The period's last second, or the present one if that is earlier. */
  closingMs: number;
}

export const SECOND_MS = 1000;
/** Two periods of more days than this exceed the output budget. */
export const MAX_DAYS_LISTED = 93;
const DEFAULT_DAYS = 30;
const MAX_DAYS = 3 * 366;
const MIN_SERIES_MONTHS = 12;

/** The requested period, and the one that it is compared with. */
export function parseReportPeriods(request: PeriodRequest, zone: string): Comparison<ReportPeriod> {
  const now = getCurrentTime(zone);
  const current = request.month === undefined ? parseRange(request, now) : parseMonthPeriod(request, now);
  const { from } = current;
  const monthCount = countCalendarMonths(current);
  const previousEnd = from.subtract({ milliseconds: 1 });
  if (monthCount === null)
    return { current, previous: { from: from.subtract(getLength(current)), to: previousEnd } };

  const previousStart = getMonthPeriod(toYearMonth(from).subtract({ months: monthCount }), zone).from;
  const sameProgress = previousStart.add(from.until(now, { largestUnit: 'months' }));
  const isInProgress = isAfter(current.to, now) && isAfter(previousEnd, sameProgress);
  return { current, previous: { from: previousStart, to: isInProgress ? sameProgress : previousEnd } };
}

/** Null unless `period` consists of whole calendar months. */
export function countCalendarMonths({ from, to }: ReportPeriod): number | null {
  const [first, last] = [toYearMonth(from), toYearMonth(to)];
  const isWhole =
    from.equals(getMonthPeriod(first, from.timeZoneId).from) &&
    getMonthPeriod(last, to.timeZoneId).to.epochMilliseconds - to.epochMilliseconds < SECOND_MS;
  return isWhole ? first.until(last, { largestUnit: 'months' }).months + 1 : null;
}

/** The calendar months of `period` that have begun, and earlier ones up to a count of 12. Oldest first. */
export function listSeriesMonths({ from, to }: ReportPeriod): ReportPeriod[] {
  const now = getCurrentTime(to.timeZoneId);
  const last = toYearMonth(isAfter(to, now) ? now : to);
  const spanned = toYearMonth(from).until(last, { largestUnit: 'months' }).months + 1;
  const length = Math.max(spanned, MIN_SERIES_MONTHS);
  return Array.from({ length }, (_, index) =>
    getMonthPeriod(last.subtract({ months: length - 1 - index }), to.timeZoneId),
  );
}

export function isListedByDay({ from, to }: ReportPeriod): boolean {
  return to.epochMilliseconds - from.epochMilliseconds <= MAX_DAYS_LISTED * DAY_MS;
}

export function toYearMonth(time: Temporal.ZonedDateTime): Temporal.PlainYearMonth {
  return time.toPlainDate().toPlainYearMonth();
}

export function toTimeBounds({ from, to }: ReportPeriod, nowMs: number): TimeBounds {
  const [fromMs, toMs] = [from.epochMilliseconds, to.epochMilliseconds];
  return {
    fromMs,
    toMs,
    openingMs: floorToSecond(fromMs - 1),
    closingMs: floorToSecond(Math.min(toMs, nowMs)),
  };
}

export function floorToSecond(timeMs: number): number {
  return Math.floor(timeMs / SECOND_MS) * SECOND_MS;
}

export function containsTime({ fromMs, toMs }: TimeBounds, timeMs: number): boolean {
  return timeMs >= fromMs && timeMs <= toMs;
}

export function mapComparison<T, Result>(
  values: Comparison<T>,
  map: (value: T) => Result,
): Comparison<Result> {
  return { current: map(values.current), previous: map(values.previous) };
}

function getMonthPeriod(month: Temporal.PlainYearMonth, zone: string): ReportPeriod {
  const firstDay = month.toPlainDate({ day: 1 });
  const nextStart = firstDay.add({ months: 1 }).toZonedDateTime(zone);
  return { from: firstDay.toZonedDateTime(zone), to: nextStart.subtract({ milliseconds: 1 }) };
}

function parseMonthPeriod(
  { month = '', from, to }: PeriodRequest,
  now: Temporal.ZonedDateTime,
): ReportPeriod {
  const period = getMonthPeriod(parseMonth(month, toYearMonth(now)), now.timeZoneId);
  if (from ?? to)
    throw new ToolError(
      'invalid_input',
      `month=${month} cannot be combined with ${from ? `from=${from}` : `to=${to}`}`,
    );
  if (isAfter(period.from, now)) throw new ToolError('invalid_input', `month=${month} is in the future`);
  return period;
}

function parseRange(range: PeriodRequest, now: Temporal.ZonedDateTime): ReportPeriod {
  const requested = parseDateRange(range, now.timeZoneId);
  const to = requested.to ?? getEndOfDay(now);
  const from = requested.from ?? to.subtract({ days: DEFAULT_DAYS - 1 }).startOfDay();
  if (isAfter(from, now))
    throw new ToolError('invalid_input', `from=${formatDateTime(from)} is in the future`);
  const { days } = getLength({ from, to });
  if (days > MAX_DAYS)
    throw new ToolError(
      'invalid_input',
      `from=${formatDateTime(from)} and to=${formatDateTime(to)} are ${days} days apart; a report covers at most ${MAX_DAYS} days`,
    );
  return { from, to };
}

/** In days, so that a daylight saving change does not shift the previous period by an hour. */
function getLength({ from, to }: ReportPeriod): Temporal.Duration {
  const end = to.with({ millisecond: 0, microsecond: 0, nanosecond: 0 }).add({ seconds: 1 });
  return from.until(end, { largestUnit: 'days' });
}

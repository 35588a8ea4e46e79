import { mapValues } from 'es-toolkit';
import { computePercentage, fromCents } from '../../../common/money.js';
import type { Cohort, RecurringRevenue } from './business-report.schema.js';
import { containsTime, type ReportPeriod, SECOND_MS, toTimeBounds, toYearMonth } from './report-period.js';
import { sumMrrCents, type Timeline } from './timeline.js';

interface Movements {
  cents: Record<'start' | 'new' | 'expansion' | 'reactivation' | 'contraction' | 'churn' | 'end', number>;
  clients: RecurringRevenue['paying_clients'];
}

export function summarizeRecurringRevenue(
  timeline: Timeline,
  period: ReportPeriod,
  nowMs: number,
): RecurringRevenue {
  const { openingMs, closingMs } = toTimeBounds(period, nowMs);
  const movements = sumMovements(timeline, openingMs, closingMs);
  const { cents, clients } = movements;

  // A lifetime needs a monthly churn rate, whatever the period's length.
  const monthAgoMs =
    Temporal.Instant.fromEpochMilliseconds(closingMs + SECOND_MS)
      .toZonedDateTimeISO(period.to.timeZoneId)
      .subtract({ months: 1 }).epochMilliseconds - SECOND_MS;
  const lastMonth = (monthAgoMs === openingMs ? movements : sumMovements(timeline, monthAgoMs, closingMs))
    .clients;
  return {
    ...mapValues(cents, fromCents),
    paying_clients: clients,
    churn_percent: computePercentage(clients.churned, clients.start),
    arpu: divideCents(cents.end, clients.end),
    lifetime_value: divideCents(cents.end * lastMonth.start, clients.end * lastMonth.churned),
  };
}

/** One cohort for each of `months`, which are consecutive. */
export function listCohorts(timeline: Timeline, months: readonly ReportPeriod[], nowMs: number): Cohort[] {
  const monthBounds = months.map((month) => toTimeBounds(month, nowMs));
  const monthlyMrr = monthBounds.map(({ closingMs }) => sumMrrCents(timeline, closingMs));
  const cohorts = Map.groupBy(timeline.firstPaidTimes.keys(), (clientIndex) =>
    monthBounds.findIndex((bounds) => containsTime(bounds, timeline.firstPaidTimes[clientIndex] ?? Infinity)),
  );
  return months.map(({ from }, index) => {
    const members = cohorts.get(index) ?? [];
    const retained = monthlyMrr
      .slice(index)
      .map((cents) => members.filter((clientIndex) => (cents[clientIndex] ?? 0) > 0).length);
    return {
      month: toYearMonth(from).toString(),
      clients: members.length,
      retained,
      retained_percent: retained.map((count) => computePercentage(count, members.length)),
    };
  });
}

/** Each client's change goes into exactly one movement, so that they add up to `end - start`. */
function sumMovements(timeline: Timeline, openingMs: number, closingMs: number): Movements {
  const cents = { start: 0, new: 0, expansion: 0, reactivation: 0, contraction: 0, churn: 0, end: 0 };
  const clients = { start: 0, new: 0, reactivated: 0, churned: 0, end: 0 };
  const [openingCents, closingCents] = [sumMrrCents(timeline, openingMs), sumMrrCents(timeline, closingMs)];
  for (let index = 0; index < timeline.clientCount; index++) {
    const opening = openingCents[index] ?? 0;
    const closing = closingCents[index] ?? 0;
    cents.start += opening;
    cents.end += closing;
    if (opening > 0) clients.start++;
    if (closing > 0) clients.end++;
    if (opening === closing) continue;
    if (closing === 0) {
      cents.churn -= opening;
      clients.churned++;
    } else if (opening > 0) {
      cents[closing > opening ? 'expansion' : 'contraction'] += closing - opening;
    } else if ((timeline.firstRecurringTimes[index] ?? Infinity) > openingMs) {
      cents.new += closing;
      clients.new++;
    } else {
      cents.reactivation += closing;
      clients.reactivated++;
    }
  }
  return { cents, clients };
}

function divideCents(cents: number, divisor: number): number | null {
  return divisor > 0 ? fromCents(Math.round(cents / divisor)) : null;
}

import type { ReadModelDatabase } from '../../../read-model/index.js';
import type { BusinessFigures, MonthFigures, Section } from './business-report.schema.js';
import { countClientChanges, summarizeTrials } from './client-metrics.js';
import { listCohorts, summarizeRecurringRevenue } from './recurring-revenue.js';
import { compareReferrerRevenue } from './referrer-revenue.js';
import {
  type Comparison,
  listSeriesMonths,
  mapComparison,
  type ReportPeriod,
  toTimeBounds,
  toYearMonth,
} from './report-period.js';
import { compareRevenue, sumNetRevenue } from './revenue.js';
import { compareActiveServices, compareTariffRevenue } from './tariff-metrics.js';
import type { Timeline } from './timeline.js';

export { countTwiceRefundedClients } from './revenue.js';
export { TimelineCache } from './timeline-cache.js';

/** Every figure that comes from the read model, from one snapshot of it. */
export async function computeFigures(
  database: ReadModelDatabase,
  timeline: Timeline,
  periods: Comparison<ReportPeriod>,
  sections: readonly Section[],
): Promise<BusinessFigures> {
  const nowMs = Date.now();
  const bounds = mapComparison(periods, (period) => toTimeBounds(period, nowMs));
  const months = listSeriesMonths(periods.current);
  return {
    revenue: await compareRevenue(database, periods),
    mrr: mapComparison(periods, (period) => summarizeRecurringRevenue(timeline, period, nowMs)),
    clients: mapComparison(bounds, (each) => countClientChanges(timeline, each, nowMs)),
    trials: mapComparison(bounds, (each) => summarizeTrials(timeline, each, nowMs)),
    activeServices: await compareActiveServices(database, timeline, bounds),
    ...(sections.includes('monthly') && {
      monthly: await listMonthFigures(database, timeline, months, nowMs),
    }),
    ...(sections.includes('cohorts') && { cohorts: listCohorts(timeline, months, nowMs) }),
    ...(sections.includes('tariffs') && { tariffs: await compareTariffRevenue(database, timeline, bounds) }),
    ...(sections.includes('referrers') && { referrers: await compareReferrerRevenue(database, bounds) }),
  };
}

async function listMonthFigures(
  database: ReadModelDatabase,
  timeline: Timeline,
  months: readonly ReportPeriod[],
  nowMs: number,
): Promise<MonthFigures[]> {
  const figures: MonthFigures[] = [];
  for (const month of months)
    figures.push({
      month: toYearMonth(month.from).toString(),
      revenue: await sumNetRevenue(database, month),
      mrr: summarizeRecurringRevenue(timeline, month, nowMs),
    });
  return figures;
}

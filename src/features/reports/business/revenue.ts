import { partition, sortBy, sumBy } from 'es-toolkit';
import { sql } from 'kysely';
import { computePercentage, fromCents, sumAmounts } from '../../../common/money.js';
import { getCurrentTime } from '../../../common/time.js';
import type { ReadModelDatabase, TableRow } from '../../../read-model/index.js';
import type { BusinessReport, PaymentTotal, Revenue } from './business-report.schema.js';
import { type Comparison, isListedByDay, type ReportPeriod } from './report-period.js';

interface PaymentGroup extends Pick<TableRow<'payments'>, 'paid_on' | 'pay_system_id' | 'kind'> {
  cents: number;
  row_count: number;
}

export async function compareRevenue(
  database: ReadModelDatabase,
  periods: Comparison<ReportPeriod>,
): Promise<BusinessReport['revenue']> {
  const current = await summarizeRevenue(database, periods.current);
  const previous = await summarizeRevenue(database, periods.previous);
  return {
    changePercent: computePercentage(sumAmounts([current.total, -previous.total]), previous.total),
    current,
    previous,
  };
}

export async function sumNetRevenue(database: ReadModelDatabase, period: ReportPeriod): Promise<number> {
  const groups = await listPaymentGroups(database, period);
  return sumRevenue(groups.filter(({ kind }) => kind !== 'adjustment')).total;
}

async function summarizeRevenue(database: ReadModelDatabase, period: ReportPeriod): Promise<Revenue> {
  const groups = await listPaymentGroups(database, period);
  const [corrections, revenue] = partition(groups, ({ kind }) => kind === 'adjustment');
  const byPaySystem = [...Map.groupBy(revenue, ({ pay_system_id }) => pay_system_id)].map(
    ([paySystem, rows]) => ({ paySystem, ...sumRevenue(rows) }),
  );
  return {
    ...sumRevenue(revenue),
    refunds: sumRevenue(revenue.filter(({ kind }) => kind !== 'payment')).total,
    refunds_to_balance: sumRevenue(revenue.filter(({ kind }) => kind === 'service_refund')).total,
    payers: await countPayers(database, period),
    corrections: {
      total: fromCents(sumBy(corrections, ({ cents }) => cents)),
      payments: sumBy(corrections, ({ row_count }) => row_count),
    },
    byPaySystem: sortBy(byPaySystem, [({ total }) => -total]),
    ...(isListedByDay(period)
      ? { byDay: groupByDate(revenue, period, 'day') }
      : { byMonth: groupByDate(revenue, period, 'month') }),
  };
}

/** Clients with both kinds of refund in `period`, where one may be the payout of the other. */
export async function countTwiceRefundedClients(
  database: ReadModelDatabase,
  { from, to }: ReportPeriod,
): Promise<number> {
  const { rows } = await sql<{ client_count: number }>`
    SELECT count(DISTINCT credit.user_id) AS client_count FROM hq_read_payments credit
    WHERE credit.kind = 'service_refund' AND credit.paid_at BETWEEN ${from.epochMilliseconds} AND ${to.epochMilliseconds}
      AND EXISTS (
        SELECT 1 FROM hq_read_payments payout WHERE payout.user_id = credit.user_id AND payout.kind = 'refund'
          AND payout.paid_at BETWEEN credit.paid_at AND ${to.epochMilliseconds})`.execute(database);
  return rows[0]?.client_count ?? 0;
}

/** Selects by day, so that the rows come from the covering index in group order. `+ 0` rules out the other index. */
async function listPaymentGroups(
  database: ReadModelDatabase,
  { from, to }: ReportPeriod,
): Promise<PaymentGroup[]> {
  const { rows } = await sql<PaymentGroup>`
    SELECT paid_on, pay_system_id, kind, CAST(sum(money_cents) AS bigint) AS cents, count(*) AS row_count
    FROM hq_read_payments
    WHERE paid_on BETWEEN ${from.toPlainDate().toString()} AND ${to.toPlainDate().toString()}
      AND paid_at + 0 BETWEEN ${from.epochMilliseconds} AND ${to.epochMilliseconds} AND money_cents <> 0
    GROUP BY paid_on, pay_system_id, kind`.execute(database);
  return rows;
}

/** Scans the index by client, which needs no sort and takes the same time for any period. */
async function countPayers(database: ReadModelDatabase, { from, to }: ReportPeriod): Promise<number> {
  const { rows } = await sql<{ payer_count: number }>`
    SELECT count(DISTINCT user_id) AS payer_count FROM hq_read_payments
    WHERE kind = 'payment' AND money_cents <> 0
      AND paid_at + 0 BETWEEN ${from.epochMilliseconds} AND ${to.epochMilliseconds}`.execute(database);
  return rows[0]?.payer_count ?? 0;
}

function groupByDate(
  rows: readonly PaymentGroup[],
  period: ReportPeriod,
  unit: 'day' | 'month',
): NonNullable<Revenue['byDay']> {
  const toBucket = (date: string): string => date.slice(0, unit === 'day' ? 10 : 7);
  const groups = Map.groupBy(rows, ({ paid_on }) => toBucket(paid_on));
  const firstDay = period.from.toPlainDate();
  const dayCount =
    Math.min(...[period.to, getCurrentTime(period.to.timeZoneId)].map((end) => firstDay.until(end).days)) + 1;
  const buckets = Array.from({ length: dayCount }, (_, days) => toBucket(firstDay.add({ days }).toString()));
  return [...new Set(buckets)].map((date) => ({ date, ...sumRevenue(groups.get(date) ?? []) }));
}

/** A refund to the balance is a positive row. */
function sumRevenue(rows: readonly PaymentGroup[]): PaymentTotal {
  return {
    total: fromCents(sumBy(rows, ({ kind, cents }) => (kind === 'service_refund' ? -cents : cents))),
    payments: sumBy(rows, ({ kind, row_count }) => (kind === 'payment' ? row_count : 0)),
  };
}

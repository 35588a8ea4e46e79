import { sortBy, sum, sumBy, union } from 'es-toolkit';
import { sql } from 'kysely';
import { fromCents } from '../../../common/money.js';
import type { ReadModelDatabase } from '../../../read-model/index.js';
import type { ActiveServiceCounts, TariffRevenue } from './business-report.schema.js';
import { type Comparison, mapComparison, type TimeBounds } from './report-period.js';
import { isRunningAt, type Timeline } from './timeline.js';

const MAX_TARIFFS_LISTED = 20;

/** SHM keeps no status history, so past counts come from charges, and only `activeNow` from statuses. */
export async function compareActiveServices(
  database: ReadModelDatabase,
  timeline: Timeline,
  bounds: Comparison<TimeBounds>,
): Promise<ActiveServiceCounts> {
  const names = await readTariffNames(database);
  const { current, previous } = mapComparison(bounds, ({ closingMs }) => sumRunning(timeline, closingMs));
  const rows = union([...current.keys()], [...previous.keys()]).map((id) => ({
    name: names.get(id) ?? null,
    service_id: id,
    current: current.get(id)?.serviceCount ?? 0,
    previous: previous.get(id)?.serviceCount ?? 0,
    activeNow: timeline.activeNow.get(id) ?? 0,
  }));
  const byTariff = sortBy(rows, [(row) => -row.current, (row) => -row.previous, 'service_id']).slice(
    0,
    MAX_TARIFFS_LISTED,
  );
  return {
    current: sumBy(rows, (row) => row.current),
    previous: sumBy(rows, (row) => row.previous),
    activeNow: sum([...timeline.activeNow.values()]),
    tariffsNotListed: rows.length - byTariff.length,
    byTariff,
  };
}

/** A payment goes to the balance and names no tariff, so a tariff's revenue comes from its charges. */
export async function compareTariffRevenue(
  database: ReadModelDatabase,
  timeline: Timeline,
  bounds: Comparison<TimeBounds>,
): Promise<TariffRevenue> {
  const names = await readTariffNames(database);
  const current = await sumChargedCents(database, bounds.current);
  const previous = await sumChargedCents(database, bounds.previous);
  const running = sumRunning(timeline, bounds.current.closingMs);
  const ids = sortBy(
    [...new Set([...current.keys(), ...previous.keys(), ...running.keys()])].map((id) => ({ id })),
    [({ id }) => -(current.get(id) ?? 0), ({ id }) => id ?? Infinity],
  ).map(({ id }) => id);
  const sumTariffs = (tariffIds: (number | null)[]): TariffRevenue['total'] => ({
    current: fromCents(sumBy(tariffIds, (id) => current.get(id) ?? 0)),
    previous: fromCents(sumBy(tariffIds, (id) => previous.get(id) ?? 0)),
    mrr: fromCents(sumBy(tariffIds, (id) => (id === null ? 0 : (running.get(id)?.mrrCents ?? 0)))),
  });
  const unlisted = ids.slice(MAX_TARIFFS_LISTED);
  return {
    total: sumTariffs(ids),
    data: ids.slice(0, MAX_TARIFFS_LISTED).map((id) => ({
      service_id: id,
      name: (id === null ? null : names.get(id)) ?? null,
      ...sumTariffs([id]),
    })),
    not_listed: { tariffs: unlisted.length, ...sumTariffs(unlisted) },
  };
}

function sumRunning(
  { charges }: Timeline,
  timeMs: number,
): Map<number, { serviceCount: number; mrrCents: number }> {
  const totals = new Map<number, { serviceCount: number; mrrCents: number }>();
  for (const charge of charges) {
    if (!isRunningAt(charge, timeMs)) continue;
    const total = totals.get(charge.tariffId) ?? { serviceCount: 0, mrrCents: 0 };
    if (total.serviceCount++ === 0) totals.set(charge.tariffId, total);
    total.mrrCents += charge.monthlyCents;
  }
  return totals;
}

/** The key is null for refunds of charges that were deleted. */
async function sumChargedCents(
  database: ReadModelDatabase,
  { fromMs, toMs }: TimeBounds,
): Promise<Map<number | null, number>> {
  const { rows } = await sql<{ service_id: number | null; cents: number }>`
    SELECT service_id, CAST(sum(cents) AS bigint) AS cents FROM (
      SELECT service_id, total_cents AS cents FROM hq_read_withdrawals WHERE starts_at BETWEEN ${fromMs} AND ${toMs}
      UNION ALL
      SELECT w.service_id, -p.money_cents FROM hq_read_payments p
      LEFT JOIN hq_read_withdrawals w ON w.withdraw_id = p.refunded_withdraw_id
      WHERE p.kind = 'service_refund' AND p.paid_at BETWEEN ${fromMs} AND ${toMs}
    ) entries GROUP BY service_id`.execute(database);
  return new Map(rows.map(({ service_id, cents }) => [service_id, cents]));
}

async function readTariffNames(database: ReadModelDatabase): Promise<Map<number, string>> {
  const rows = await database.selectFrom('hq_read_tariffs').select(['service_id', 'name']).execute();
  return new Map(rows.map(({ service_id, name }) => [service_id, name]));
}

import { sql } from 'kysely';
import type { ReadModelDatabase } from '../../../read-model/index.js';
import { getPeriodHours } from '../../../shm/domain/billing/model/calendar.js';
import { SECOND_MS } from './report-period.js';

const HOURS_PER_MONTH = 30 * 24;
/** Bounds the size of one query's result. */
const ID_RANGE_WIDTH = 20_000;

/** A withdrawal that was paid and has started a period. */
export interface Charge {
  /** Numbers the clients from 0, without gaps. */
  clientIndex: number;
  userServiceId: number;
  tariffId: number;
  start: number;
  /** Its last second, or the service's last one if that is earlier. */
  end: number;
  /** Granted days keep the tariff's `cost`, so they are not free. */
  free: boolean;
  paid: boolean;
  /** The price at which it renews, for 30 days. */
  monthlyCents: number;
  /** The last second at which it counts as running: unbounded until SHM's billing renews or blocks its service. */
  runsUntil: number;
}

export interface ChargeList {
  charges: Charge[];
  clientCount: number;
  /** Services that have a running charge but no row, so that their removal would go unseen. */
  missingServiceIds: number[];
}

type ChargeTuple = [
  withdrawId: number,
  userId: number,
  userServiceId: number,
  tariffId: number,
  start: number,
  end: number,
  priceCents: number,
  flags: number,
];

const FLAGS = { free: 1, paid: 2, awaitsBilling: 4, removed: 8, serviceMissing: 16 };

/** In billing order. `nowMs` ends a removed service whose expiry is missing or in the future. */
export async function listCharges(database: ReadModelDatabase, nowMs: number): Promise<ChargeList> {
  const tariffs = await database.selectFrom('hq_read_tariffs').select(['service_id', 'period']).execute();
  const periodHours = new Map(tariffs.map(({ service_id, period }) => [service_id, getPeriodHours(period)]));
  const charges: Charge[] = [];
  const missingServiceIds: number[] = [];
  const clientIndexes = new Map<number, number>();
  for (let firstId = await findNextId(database, 0); firstId !== null;) {
    const tuples = await selectTuples(database, firstId, firstId + ID_RANGE_WIDTH - 1);
    for (const [, userId, userServiceId, tariffId, start, end, priceCents, flags] of tuples) {
      const hours = periodHours.get(tariffId);
      // SHM counts the second of removal as past.
      const lastSecond = flags & FLAGS.removed ? Math.min(end, nowMs) - SECOND_MS : end;
      if (flags & FLAGS.serviceMissing && end > nowMs) missingServiceIds.push(userServiceId);
      charges.push({
        clientIndex: clientIndexes.getOrInsert(userId, clientIndexes.size),
        userServiceId,
        tariffId,
        start,
        end: lastSecond,
        free: Boolean(flags & FLAGS.free),
        paid: Boolean(flags & FLAGS.paid),
        monthlyCents: hours ? Math.round((priceCents * HOURS_PER_MONTH) / hours) : 0,
        runsUntil: flags & FLAGS.awaitsBilling ? Infinity : lastSecond,
      });
    }
    firstId = await findNextId(database, firstId + ID_RANGE_WIDTH - 1);
  }
  return { charges, clientCount: clientIndexes.size, missingServiceIds };
}

async function findNextId(database: ReadModelDatabase, afterId: number): Promise<number | null> {
  const { rows } = await sql<{ id: number | null }>`
    SELECT min(withdraw_id) AS id FROM hq_read_withdrawals WHERE withdraw_id > CAST(${afterId} AS bigint)`.execute(
    database,
  );
  return rows[0]?.id ?? null;
}

/** As one JSON text, because the drivers take several times longer to build an object for each row. */
async function selectTuples(
  database: ReadModelDatabase,
  firstId: number,
  lastId: number,
): Promise<ChargeTuple[]> {
  const flag = (name: keyof typeof FLAGS): unknown => sql.lit(FLAGS[name]);
  const { rows } = await sql<{ tuples: string | null }>`
    SELECT string_agg(concat_ws(',',
      w.withdraw_id, w.user_id, w.user_service_id, w.service_id, w.starts_at,
      CASE WHEN s.expires_at < w.ends_at THEN s.expires_at ELSE w.ends_at END,
      CAST(round(w.cost_cents * CASE WHEN w.qnt > 1 THEN w.qnt ELSE 1 END * (100 - w.discount) / 100.0) AS bigint),
      CASE WHEN w.cost_cents = 0 THEN ${flag('free')} ELSE 0 END
        + CASE WHEN w.total_cents > 0 OR w.bonus_cents > 0 THEN ${flag('paid')} ELSE 0 END
        + CASE WHEN s.withdraw_id = w.withdraw_id AND s.status = 'ACTIVE' AND s.auto_bill = 1
            AND s.expires_at <= w.ends_at THEN ${flag('awaitsBilling')} ELSE 0 END
        + CASE WHEN s.status = 'REMOVED' AND (s.withdraw_id = w.withdraw_id OR s.expires_at <= w.ends_at OR s.expires_at IS NULL)
            THEN ${flag('removed')} ELSE 0 END
        + CASE WHEN s.user_service_id IS NULL THEN ${flag('serviceMissing')} ELSE 0 END
    ), '],[') AS tuples
    FROM hq_read_withdrawals w LEFT JOIN hq_read_services s ON s.user_service_id = w.user_service_id
    WHERE w.withdraw_id BETWEEN ${firstId} AND CAST(${lastId} AS bigint)
      AND w.user_service_id IS NOT NULL AND w.starts_at IS NOT NULL AND w.ends_at IS NOT NULL`.execute(
    database,
  );
  const text = rows[0]?.tuples;
  return text ? (JSON.parse(`[[${text}]]`) as ChargeTuple[]).sort(([left], [right]) => left - right) : [];
}

import { partition, sortBy, sumBy } from 'es-toolkit';
import { sql } from 'kysely';
import { fromCents } from '../../../common/money.js';
import type { ReadModelDatabase } from '../../../read-model/index.js';
import type { ReferrerRevenue } from './business-report.schema.js';
import type { Comparison, TimeBounds } from './report-period.js';

const MAX_REFERRERS_LISTED = 20;

interface ReferrerRow {
  partner_id: number | null;
  current_cents: number;
  previous_cents: number;
  payer_count: number;
}

export async function compareReferrerRevenue(
  database: ReadModelDatabase,
  { current, previous }: Comparison<TimeBounds>,
): Promise<ReferrerRevenue> {
  const isCurrent = sql`p.paid_at >= ${current.fromMs}`;
  const revenue = sql`CASE WHEN p.kind = 'service_refund' THEN -p.money_cents ELSE p.money_cents END`;
  const { rows } = await sql<ReferrerRow>`
    SELECT c.partner_id,
      CAST(sum(CASE WHEN ${isCurrent} THEN ${revenue} ELSE 0 END) AS bigint) AS current_cents,
      CAST(sum(CASE WHEN p.paid_at <= ${previous.toMs} THEN ${revenue} ELSE 0 END) AS bigint) AS previous_cents,
      count(DISTINCT CASE WHEN ${isCurrent} AND p.kind = 'payment' THEN p.user_id END) AS payer_count
    FROM hq_read_payments p LEFT JOIN hq_read_clients c ON c.user_id = p.user_id
    WHERE p.paid_at BETWEEN ${previous.fromMs} AND ${current.toMs} AND (${isCurrent} OR p.paid_at <= ${previous.toMs})
      AND p.kind <> 'adjustment' AND p.money_cents <> 0
    GROUP BY c.partner_id`.execute(database);

  const [direct, referred] = partition(rows, ({ partner_id }) => partner_id === null);
  const ranked = sortBy(referred, [(row) => -row.current_cents, 'partner_id']);
  const unlisted = ranked.slice(MAX_REFERRERS_LISTED);
  return {
    data: ranked
      .slice(0, MAX_REFERRERS_LISTED)
      .map((row) => ({ shm_user_id: Number(row.partner_id), ...sumRows([row]) })),
    not_listed: { referrers: unlisted.length, ...sumRows(unlisted) },
    no_referrer: sumRows(direct),
  };
}

function sumRows(rows: readonly ReferrerRow[]): ReferrerRevenue['no_referrer'] {
  return {
    current: fromCents(sumBy(rows, (row) => row.current_cents)),
    previous: fromCents(sumBy(rows, (row) => row.previous_cents)),
    payers: sumBy(rows, (row) => row.payer_count),
  };
}

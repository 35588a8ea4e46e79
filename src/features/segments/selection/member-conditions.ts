import { Decimal } from 'decimal.js';
import { compact } from 'es-toolkit';
import { type RawBuilder, sql } from 'kysely';
import { DAY_MS } from '../../../common/time.js';
import type { DateRange } from '../../../toolkit/index.js';
import { parseFilterRange } from '../filter/filter-rules.js';
import { hasAnyKey, type SegmentFilter } from '../filter/segment-filter.js';

export type Condition = RawBuilder<unknown>;

/** What a filter's names and dates refer to. */
export interface FilterLookups {
  tariffId: number | undefined;
  squadUuid: string | undefined;
  tag: string | undefined;
  zone: string;
}

/** Granted days keep the tariff's cost, so only a free tariff makes a period a trial. */
const TRIAL_WITHOUT_PAYMENT = sql`
  client.user_id IN (SELECT user_id FROM hq_read_withdrawals WHERE cost_cents = 0 AND starts_at IS NOT NULL)
  AND NOT EXISTS (
    SELECT 1 FROM hq_read_withdrawals AS priced
    WHERE priced.user_id = client.user_id AND priced.cost_cents > 0 AND priced.starts_at IS NOT NULL)
  AND NOT EXISTS (
    SELECT 1 FROM hq_read_payments AS payment WHERE payment.user_id = client.user_id AND payment.kind = 'payment')`;

const NEVER_CONNECTED = sql`
  account.first_connected_at IS NULL AND account.online_at IS NULL AND account.lifetime_traffic_bytes = 0`;

/** Conditions on `client`, `service` and `account`. Each is false for a member without the record that it tests. */
export function listConditions(
  filter: SegmentFilter,
  { tariffId, squadUuid, tag, zone }: FilterLookups,
): Condition[] {
  const { balance_min, balance_max, expiring_within_days: days } = filter;
  const now = Date.now();
  return compact([
    filter.shm_user_ids && matchAny('client.user_id', filter.shm_user_ids),
    filter.user_service_ids && matchAny('service.user_service_id', filter.user_service_ids),
    filter.remna_user_ids && matchAny('account.id', filter.remna_user_ids),
    filter.service_status && matchAny('service.status', filter.service_status),
    tariffId !== undefined && sql`service.service_id = ${tariffId}`,
    days && sql`service.status = 'ACTIVE' AND service.expires_at BETWEEN ${now} AND ${now + days * DAY_MS}`,
    hasAnyKey(filter, ['lapsed_from', 'lapsed_to']) &&
      matchLapsed(parseFilterRange(filter, 'lapsed', zone), now),
    filter.trial_without_payment && TRIAL_WITHOUT_PAYMENT,
    balance_min !== undefined &&
      sql`client.balance_cents >= ${Decimal.mul(balance_min, 100).ceil().toNumber()}`,
    balance_max !== undefined &&
      sql`client.balance_cents <= ${Decimal.mul(balance_max, 100).floor().toNumber()}`,
    hasAnyKey(filter, ['registered_from', 'registered_to']) &&
      matchRange('client.created_at', parseFilterRange(filter, 'registered', zone)),
    squadUuid &&
      sql`account.squad_uuids LIKE ${`%${squadUuid}%`} OR account.external_squad_uuid = ${squadUuid}`,
    tag && sql`account.tag = ${tag}`,
    filter.never_connected && NEVER_CONNECTED,
  ]);
}

/** Ids are literals, because PostgreSQL refuses a parameter that is too large for an `integer` column. */
export function matchAny(column: string, values: readonly (string | number)[]): Condition {
  const toOperand = (value: string | number): Condition =>
    typeof value === 'number' ? sql.lit(value) : sql`${value}`;
  return values.length > 0 ? sql`${sql.ref(column)} IN (${sql.join(values.map(toOperand))})` : sql`false`;
}

function matchRange(column: string, { from, to }: DateRange): Condition {
  return sql`${sql.ref(column)} BETWEEN ${from?.epochMilliseconds ?? 0} AND ${to?.epochMilliseconds ?? Number.MAX_SAFE_INTEGER}`;
}

/** The service that ran the client's last priced period, unless SHM is still about to renew it. */
function matchLapsed(range: DateRange, now: number): Condition {
  return sql`
    service.status IN ('BLOCK', 'NOT PAID', 'REMOVED') AND EXISTS (
      SELECT 1 FROM hq_read_withdrawals AS ended
      WHERE ended.user_id = service.user_id AND ended.user_service_id = service.user_service_id
        AND ${matchRange('ended.ends_at', range)} AND ended.ends_at <= ${now}
        AND ended.cost_cents > 0 AND ended.starts_at IS NOT NULL
        AND NOT EXISTS (
          SELECT 1 FROM hq_read_withdrawals AS later
          WHERE later.user_id = ended.user_id AND later.starts_at IS NOT NULL
            AND later.cost_cents > 0 AND later.ends_at > ended.ends_at))`;
}

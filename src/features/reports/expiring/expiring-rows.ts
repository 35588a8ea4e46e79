import { fromCents } from '../../../common/money.js';
import { HOUR_MS } from '../../../common/time.js';
import type { ReadModelDatabase, TableRow } from '../../../read-model/index.js';
import type { BillingTariff } from '../../../shm/api/tariff.repository.js';
import {
  type BilledService,
  formatLocalTime,
  type Period,
} from '../../../shm/domain/billing/model/snapshot.js';
import { UpstreamError } from '../../../upstream/upstream-error.js';

export type NamedService = BilledService & { name: string; isDue: boolean };

/** A client with every service that draws on its funds, soonest first. */
export interface ExpiringAccount {
  client: TableRow<'clients'>;
  services: NamedService[];
}

export interface ExpiringRows {
  tariffs: Map<number, BillingTariff>;
  /** In the order of each client's first due service. */
  accounts: ExpiringAccount[];
}

/** A row refers to one that a later read of another table would have. */
export class MissingRowError extends UpstreamError {
  constructor(reference: string) {
    super({
      system: 'shm',
      endpoint: 'GET /admin/user/service',
      reason: 'incomplete',
      detail: `a service refers to ${reference}, which was not found`,
    });
  }
}

/** The billing model's input for the clients with a top-level ACTIVE service that expires from `from` to `to`. */
export async function readExpiringRows(
  database: ReadModelDatabase,
  from: Temporal.ZonedDateTime,
  to: Temporal.ZonedDateTime,
): Promise<ExpiringRows> {
  const fromMs = from.round({ smallestUnit: 'second', roundingMode: 'floor' }).epochMilliseconds;
  const due = database
    .selectFrom('hq_read_services')
    .where((row) => row.between('expires_at', fromMs, to.epochMilliseconds))
    .where('status', '=', 'ACTIVE')
    .where('parent', 'is', null);
  const dueRows = await due
    .select(['user_service_id', 'user_id'])
    .orderBy('expires_at')
    .orderBy('user_service_id')
    .execute();
  const userIds = due.select('user_id');
  const clientRows = await database
    .selectFrom('hq_read_clients')
    .selectAll()
    .where('user_id', 'in', userIds)
    .execute();
  const services = database
    .selectFrom('hq_read_services')
    .where('user_id', 'in', userIds)
    .where('status', '<>', 'REMOVED');
  const serviceRows = await services
    .select([
      'user_service_id',
      'user_id',
      'service_id',
      'status',
      'parent',
      'next',
      'auto_bill',
      'withdraw_id',
      'expires_at',
    ])
    .orderBy('expires_at', (order) => order.asc().nullsLast())
    .orderBy('user_service_id')
    .execute();
  const withdrawalRows = await database
    .selectFrom('hq_read_withdrawals as w')
    .innerJoin(services.select(['user_id', 'user_service_id', 'withdraw_id']).as('s'), (join) =>
      join.onRef('s.user_id', '=', 'w.user_id').onRef('s.user_service_id', '=', 'w.user_service_id'),
    )
    .selectAll('w')
    .whereRef('w.withdraw_id', '>=', 's.withdraw_id')
    .orderBy('w.withdraw_id')
    .execute();
  const tariffRows = await database
    .selectFrom('hq_read_tariffs')
    .select(['service_id', 'document'])
    .execute();

  const tariffs = new Map(
    tariffRows.map((row) => [row.service_id, JSON.parse(row.document) as BillingTariff]),
  );
  const dueIds = new Set(dueRows.map((row) => row.user_service_id));
  const clients = new Map(clientRows.map((row) => [row.user_id, row]));
  const servicesByClient = Map.groupBy(serviceRows, (row) => row.user_id);
  const withdrawalsByService = Map.groupBy(withdrawalRows, (row) => row.user_service_id);
  const formatTime = createTimeFormatter(from.timeZoneId);

  const toService = (row: (typeof serviceRows)[number]): NamedService => {
    const tariff = tariffs.get(row.service_id);
    if (!tariff) throw new MissingRowError(`service_id=${row.service_id}`);
    const [current, ...later] = row.withdraw_id ? (withdrawalsByService.get(row.user_service_id) ?? []) : [];
    if (row.withdraw_id && current?.withdraw_id !== row.withdraw_id)
      throw new MissingRowError(`withdraw_id=${row.withdraw_id}`);
    return {
      ...tariff,
      user_service_id: row.user_service_id,
      status: row.status as BilledService['status'],
      parent: row.parent,
      next: row.next,
      auto_bill: row.auto_bill === 1,
      expire: formatTime(row.expires_at),
      current: current ? toPeriod(current, formatTime) : null,
      queued: later
        .filter(({ ends_at }) => ends_at === null || ends_at >= fromMs)
        .map((each) => toPeriod(each, formatTime)),
      isDue: dueIds.has(row.user_service_id),
    };
  };
  const accounts = [...new Set(dueRows.map((row) => row.user_id))].map((userId) => {
    const client = clients.get(userId);
    if (!client) throw new MissingRowError(`user_id=${userId}`);
    return { client, services: (servicesByClient.get(userId) ?? []).map(toService) };
  });
  return { tariffs, accounts };
}

type TimeFormatter = (timeMs: number | null) => string | null;

/** Formats as SHM's API is read. A time zone lookup is slow, so an offset is kept for a quarter of an hour. */
function createTimeFormatter(zone: string): TimeFormatter {
  const offsets = new Map<number, { text: string; ms: number }>();
  return (timeMs) => {
    if (timeMs === null) return null;
    const offset = offsets.getOrInsertComputed(Math.floor(timeMs / (HOUR_MS / 4)), () => {
      const time = Temporal.Instant.fromEpochMilliseconds(timeMs).toZonedDateTimeISO(zone);
      return { text: time.offset, ms: time.offsetNanoseconds / 1e6 };
    });
    return formatLocalTime(timeMs + offset.ms) + offset.text;
  };
}

function toPeriod(row: TableRow<'withdrawals'>, formatTime: TimeFormatter): Period {
  return {
    cost: fromCents(row.cost_cents),
    discount: row.discount,
    qnt: row.qnt,
    months: row.months,
    total: fromCents(row.total_cents),
    bonus: fromCents(row.bonus_cents),
    withdraw_date: formatTime(row.starts_at),
    end_date: formatTime(row.ends_at),
  };
}

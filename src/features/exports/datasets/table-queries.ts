import { type RawBuilder, sql } from 'kysely';
import type { ReadModelDatabase, TableName } from '../../../read-model/index.js';
import type { DateRange } from '../../../toolkit/index.js';
import type { Row, TableDatasetName } from './dataset.js';

export interface TableQuery {
  tables: TableName[];
  source: string;
  /** SQL by column name. The first is the key. */
  columns: Record<string, string>;
  /** The time that `from` and `to` apply to. */
  rangeColumn: string;
  condition?: string;
}

/** Dividing a float by 100 gives the number whose shortest form has at most two decimals. */
function selectAmount(centsColumn: string): string {
  return `CAST(${centsColumn} AS double precision) / 100`;
}

export const TABLE_QUERIES: Record<TableDatasetName, TableQuery> = {
  payments: {
    tables: ['payments'],
    source: 'hq_read_payments',
    columns: {
      payment_id: 'id',
      paid_at: 'paid_at',
      shm_user_id: 'user_id',
      amount: selectAmount('money_cents'),
      kind: 'kind',
      pay_system: 'pay_system_id',
    },
    rangeColumn: 'paid_at',
  },
  charges: {
    tables: ['withdrawals', 'tariffs'],
    source:
      'hq_read_withdrawals AS charge LEFT JOIN hq_read_tariffs AS tariff ON tariff.service_id = charge.service_id',
    columns: {
      withdraw_id: 'withdraw_id',
      charged_at: 'starts_at',
      ends_at: 'ends_at',
      shm_user_id: 'user_id',
      user_service_id: 'user_service_id',
      tariff_id: 'charge.service_id',
      tariff: 'tariff.name',
      price: selectAmount('charge.cost_cents'),
      quantity: 'qnt',
      discount_percent: 'discount',
      paid_cash: selectAmount('total_cents'),
      paid_bonus: selectAmount('bonus_cents'),
    },
    rangeColumn: 'starts_at',
    condition: 'starts_at IS NOT NULL',
  },
  services: {
    tables: ['services', 'tariffs'],
    source:
      'hq_read_services AS service LEFT JOIN hq_read_tariffs AS tariff ON tariff.service_id = service.service_id',
    columns: {
      user_service_id: 'user_service_id',
      shm_user_id: 'user_id',
      tariff_id: 'service.service_id',
      tariff: 'tariff.name',
      category: 'service.category',
      status: 'status',
      created_at: 'created_at',
      expires_at: 'expires_at',
      auto_bill: 'auto_bill',
      parent_user_service_id: 'parent',
    },
    rangeColumn: 'created_at',
  },
};

/** The rows whose key follows `afterKey`, in key order. */
export async function selectRows(
  database: ReadModelDatabase,
  { source, columns, rangeColumn, condition = 'true' }: TableQuery,
  { range, afterKey, limit }: { range: DateRange; afterKey: number; limit: number },
): Promise<Row[]> {
  const key = sql.raw(Object.values(columns)[0] ?? '');
  const selections = Object.entries(columns).map(([name, expression]) => `${expression} AS ${name}`);
  // Adding 0 keeps the planner on the key's index: by the time's index, each batch would sort the whole range.
  const matchTime = (operator: string, time: Temporal.ZonedDateTime | undefined): RawBuilder<unknown> =>
    time ? sql`${sql.raw(`${rangeColumn} + 0 ${operator}`)} ${time.epochMilliseconds}` : sql`true`;
  const { rows } = await sql<Row>`
    SELECT ${sql.raw(selections.join())} FROM ${sql.raw(source)}
    WHERE ${key} > ${afterKey} AND ${sql.raw(condition)}
      AND ${matchTime('>=', range.from)} AND ${matchTime('<=', range.to)}
    ORDER BY ${key} LIMIT ${limit}`.execute(database);
  return rows;
}

import type { Kysely } from 'kysely';
import type { ReadModelTables } from '../store/table-groups/read-model-tables.js';

/** In the order of loading: what a row refers to is read after it, and so is not missing. */
export const TABLES = {
  services: { system: 'shm', key: 'user_service_id' },
  withdrawals: { system: 'shm', key: 'withdraw_id' },
  payments: { system: 'shm', key: 'id' },
  clients: { system: 'shm', key: 'user_id' },
  tariffs: { system: 'shm', key: 'service_id' },
  accounts: { system: 'remna', key: 'id' },
} as const;

export type TableName = keyof typeof TABLES;
export type SystemName = (typeof TABLES)[TableName]['system'];
export type TableRow<Name extends TableName> = ReadModelTables[`hq_read_${Name}`];

/** A row of any table, for the code that treats all tables alike. */
export type Row = Record<string, string | number | null>;

/** SQLite or PostgreSQL. PostgreSQL returns `sum()` and `avg()` as text unless they are cast. */
export type ReadModelDatabase = Kysely<ReadModelTables>;

export const TABLE_NAMES = Object.keys(TABLES) as TableName[];

/** The highest key that the tables can hold. */
export const MAX_ID = 2 ** 31 - 1;

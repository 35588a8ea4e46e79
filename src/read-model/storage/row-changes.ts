import { chunk } from 'es-toolkit';
import { CompiledQuery, type RawBuilder, sql } from 'kysely';
import type { IdRange } from '../../shm/api/id-scan.js';
import { INSERT_BATCH_SIZE } from '../../store/columns.js';
import type { Database } from '../../store/tables.js';
import { type Row, type TableName, TABLES } from '../tables.js';

/** A range of keys, or the rows in which any of the named columns has one of its values. */
export type RowScope = IdRange | Record<string, readonly number[]>;

export interface RowChanges {
  upserts: Row[];
  deletedIds: number[];
}

function matchScope(table: TableName, scope: RowScope): RawBuilder<unknown> {
  if (Array.isArray(scope)) return sql`${sql.ref(TABLES[table].key)} BETWEEN ${scope[0]} AND ${scope[1]}`;
  const conditions = Object.entries(scope)
    .filter(([, values]) => values.length > 0)
    .map(([column, values]) => sql`${sql.ref(column)} IN (${sql.join(values)})`);
  return conditions.length > 0 ? sql.join(conditions, sql` OR `) : sql`false`;
}

function selectFrom(table: TableName, scope: RowScope): RawBuilder<unknown> {
  return sql`FROM ${sql.table(`hq_read_${table}`)} WHERE ${matchScope(table, scope)}`;
}

export async function countRows(
  database: Database,
  table: TableName,
  scope: RowScope,
): Promise<{ rowCount: number; highestId: number }> {
  const { rows } = await sql<{ row_count: number; highest_id: number | null }>`
    SELECT count(*) AS row_count, max(${sql.ref(TABLES[table].key)}) AS highest_id
    ${selectFrom(table, scope)}`.execute(database);
  return { rowCount: rows[0]?.row_count ?? 0, highestId: rows[0]?.highest_id ?? 0 };
}

export async function findRowChanges(
  database: Database,
  table: TableName,
  scope: RowScope,
  rows: Row[],
): Promise<RowChanges> {
  const { key } = TABLES[table];
  const stored = await sql<Row>`SELECT * ${selectFrom(table, scope)}`.execute(database);
  const storedById = new Map(stored.rows.map((row) => [row[key], row]));
  const columns = Object.keys(rows[0] ?? {});
  const upserts = rows.filter((row) => {
    const storedRow = storedById.get(row[key]);
    storedById.delete(row[key]);
    return !storedRow || columns.some((column) => storedRow[column] !== row[column]);
  });
  return { upserts, deletedIds: [...storedById.keys()].map(Number) };
}

export async function applyRowChanges(
  database: Database,
  table: TableName,
  { upserts, deletedIds }: RowChanges,
  hasNumberedParameters: boolean,
): Promise<void> {
  const { key } = TABLES[table];
  for (const ids of chunk(deletedIds, INSERT_BATCH_SIZE))
    await sql`DELETE ${selectFrom(table, { [key]: ids })}`.execute(database);

  // Written as text, because building a syntax tree for each batch takes longer than the insert.
  const columns = Object.keys(upserts[0] ?? {});
  const assignments = columns.filter((name) => name !== key).map((name) => `${name} = excluded.${name}`);
  for (const rows of chunk(upserts, INSERT_BATCH_SIZE)) {
    const parameters: unknown[] = [];
    for (const row of rows) for (const column of columns) parameters.push(row[column]);
    const tuples = Array.from(rows, () => `(${'?,'.repeat(columns.length - 1)}?)`).join();
    let parameterCount = 0;
    const values = hasNumberedParameters ? tuples.replaceAll('?', () => `$${++parameterCount}`) : tuples;
    await database.executeQuery(
      CompiledQuery.raw(
        `INSERT INTO hq_read_${table} (${columns.join()}) VALUES ${values}
         ON CONFLICT (${key}) DO UPDATE SET ${assignments.join()}`,
        parameters,
      ),
    );
  }
}

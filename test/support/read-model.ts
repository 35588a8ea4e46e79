import { type QueryOptions, ReadModel, type TableName } from '../../src/read-model/index.js';
import { TABLE_NAMES, TABLES } from '../../src/read-model/tables.js';
import { ReadContext } from '../../src/toolkit/read-context.js';
import { CallScope } from '../../src/upstream/call-scope.js';
import type { Hq } from './hq.js';

interface ReadOptions extends Partial<QueryOptions> {
  timeoutMs?: number;
  context?: ReadContext;
}

/** All rows of `tables`, by key, read as a report reads them. */
export async function readTables(
  hq: Pick<Hq, 'app'>,
  { tables = TABLE_NAMES, timeoutMs = 120_000, context = new ReadContext(), ...options }: ReadOptions = {},
) {
  const { value, as_of } = await CallScope.runInScope({ timeoutMs }, () =>
    hq.app.get(ReadModel).runQuery({ tables, ...options }, context, async (database: any) => {
      const rows = {} as Record<TableName, any[]>;
      for (const table of tables) {
        const query = database.selectFrom(`hq_read_${table}`).selectAll().orderBy(TABLES[table].key);
        rows[table] = (await query.execute()).map((row) => ({ ...row }));
      }
      return rows;
    }),
  );
  return { ...value, as_of };
}

export function getTableStatus(hq: Pick<Hq, 'app'>, table: TableName) {
  return hq.app.get(ReadModel).getStatus(table);
}

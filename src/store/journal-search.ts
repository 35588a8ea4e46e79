import type { Expression, ExpressionBuilder, SelectQueryBuilder, SqlBool } from 'kysely';
import { toIndexKey } from './columns.js';
import type { JournalQuery } from './journal-records.js';
import { toTimeColumn } from './journal-rows.js';
import type { Database, Tables } from './tables.js';

type JournalTable = 'hq_journal' | 'hq_journal_subjects';
type Builder = ExpressionBuilder<Tables, JournalTable>;

/** Most selective first. The first that a query gives chooses the index. */
const FILTERS = [
  { name: 'plan_id', table: 'hq_journal', column: 'hq_journal.plan_id' },
  { name: 'target_id', table: 'hq_journal_subjects', column: 'hq_journal_subjects.id' },
  { name: 'tool', table: 'hq_journal', column: 'hq_journal.tool' },
  { name: 'target_type', table: 'hq_journal_subjects', column: 'hq_journal_subjects.type' },
  { name: 'target_system', table: 'hq_journal_subjects', column: 'hq_journal_subjects.system' },
] as const;

/** Selects the index keys of the matching records, newest first. */
export function selectJournalPositions(
  database: Database,
  query: Omit<JournalQuery, 'limit' | 'offset'>,
): SelectQueryBuilder<Tables, 'hq_journal', { at: string; position: number }> {
  const { since, until } = query;
  const filters = FILTERS.filter(({ name }) => query[name] !== undefined);
  const indexedTable = filters[0]?.table ?? 'hq_journal';
  const otherTable = indexedTable === 'hq_journal' ? 'hq_journal_subjects' : 'hq_journal';

  const matchFilters = (builder: Builder, table: JournalTable): Expression<SqlBool> =>
    builder.and(
      filters
        .filter((filter) => filter.table === table)
        .map(({ name, column }) =>
          // The cast keeps SQLite, which has no statistics, off a less selective index. PostgreSQL ignores it.
          builder(
            name === filters[0]?.name ? builder.ref(column) : builder.cast<string>(column, 'text'),
            '=',
            toIndexKey(query[name] ?? ''),
          ),
        ),
    );

  // Typed as one of the two tables, which share the columns that are named here.
  const table = indexedTable as 'hq_journal';
  let page = database
    .selectFrom(table)
    .select([`${table}.at`, `${table}.position`])
    .distinct()
    .where((builder) => matchFilters(builder as Builder, indexedTable));
  if (filters.some((filter) => filter.table === otherTable)) {
    page = page.where((builder) =>
      builder.exists(
        builder
          .selectFrom(otherTable as 'hq_journal_subjects')
          .select('hq_journal_subjects.position')
          .whereRef('hq_journal_subjects.position', '=', 'hq_journal.position')
          .where((builder) => matchFilters(builder, otherTable)),
      ),
    );
  }
  if (since !== undefined) page = page.where('at', '>=', toTimeColumn(since));
  if (until !== undefined) page = page.where('at', '<=', toTimeColumn(until));
  return page.orderBy('at', 'desc').orderBy('position', 'desc');
}

/** Returns the JSON of up to `limit + 1` matching records, newest first. */
export async function selectJournalPage(database: Database, query: JournalQuery): Promise<string[]> {
  const orderedPage = selectJournalPositions(database, query)
    .limit(query.limit + 1)
    .offset(query.offset ?? 0);
  const rows = await database
    .selectFrom(orderedPage.as('page'))
    .innerJoin('hq_journal', 'hq_journal.position', 'page.position')
    .select('record')
    .orderBy('page.at', 'desc')
    .orderBy('page.position', 'desc')
    .execute();
  return rows.map(({ record }) => record);
}

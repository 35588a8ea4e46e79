import { uniq } from 'es-toolkit';
import { toIndexKey } from './columns.js';
import type { JournalKeys, JournalQuery } from './journal-records.js';
import { parseJournalLine } from './journal-rows.js';
import { selectJournalPositions } from './journal-search.js';
import type { Database } from './tables.js';

const MAX_RECORDS = 120;
/** How many records one query tests for a text. */
const WINDOW_SIZE = 10_000;

export interface JournalCursor {
  at: string;
  position: number;
}

/**
 * One bounded step of a search, newest first, from below `cursor`. `texts` (lower case) only discard records
 * early: a record that contains none of them may still be returned. `next` is undefined at the end.
 */
export async function scanJournal<Entry extends JournalKeys>(
  database: Database,
  filters: Omit<JournalQuery, 'limit' | 'offset'>,
  texts: string[],
  cursor?: JournalCursor,
): Promise<{ records: Entry[]; next?: JournalCursor }> {
  let positions = selectJournalPositions(database, filters);
  if (cursor)
    positions = positions.where((row) =>
      row(row.refTuple('at', 'position'), '<', row.tuple(cursor.at, cursor.position)),
    );
  // SQLite's `lower` changes only ASCII, and a backslash is an escape in JSON and in PostgreSQL's patterns.
  const canFilter = texts.length > 0 && texts.every((text) => /^[ -[\]-~]+$/.test(text));
  const windowSize = canFilter ? WINDOW_SIZE : MAX_RECORDS;
  let query = database
    .selectFrom(positions.limit(windowSize).as('page'))
    .innerJoin('hq_journal', 'hq_journal.position', 'page.position')
    .select(['page.at', 'page.position', 'record']);
  if (canFilter)
    query = query.where((row) =>
      row.or(texts.map((text) => row(row.fn('lower', [row.cast('record', 'text')]), 'like', `%${text}%`))),
    );
  const rows = await query
    .orderBy('page.at', 'desc')
    .orderBy('page.position', 'desc')
    .limit(MAX_RECORDS)
    .execute();
  const next =
    rows[MAX_RECORDS - 1] ??
    (await positions
      .limit(1)
      .offset(windowSize - 1)
      .executeTakeFirst());
  return { records: parseRecords(rows), next };
}

/** Every record of the plans, oldest first. */
export async function selectPlanRecords<Entry extends JournalKeys>(
  database: Database,
  planIds: string[],
): Promise<Entry[]> {
  if (planIds.length === 0) return [];
  const rows = await database
    .selectFrom('hq_journal')
    .select('record')
    .where('plan_id', 'in', uniq(planIds).map(toIndexKey))
    .orderBy('plan_id')
    .orderBy('at')
    .orderBy('position')
    .execute();
  return parseRecords(rows);
}

function parseRecords<Entry extends JournalKeys>(rows: { record: string }[]): Entry[] {
  return rows.flatMap(({ record }): JournalKeys | [] => parseJournalLine(record)?.record ?? []) as Entry[];
}

import { attempt, chunk, clamp } from 'es-toolkit';
import { computeHash } from '../common/hash.js';
import { INSERT_BATCH_SIZE, toIndexKey } from './columns.js';
import type { NewRecord } from './journal-records.js';
import type { Database, Tables } from './tables.js';

export interface JournalLine {
  record: NewRecord;
  text: string;
}

const MAX_TIME_MS = Date.UTC(9999, 11, 31, 23, 59, 59, 999);

/** Undefined for a line that is not a record, such as one torn by a crash. */
export function parseJournalLine(text: string): JournalLine | undefined {
  const [, record] = attempt(() => JSON.parse(text) as NewRecord | null);
  const isRecord = typeof record?.tool === 'string' && Number.isFinite(Date.parse(record.at));
  return isRecord ? { record, text } : undefined;
}

/** Within the years that PostgreSQL parses and that sort correctly as text. */
export function toTimeColumn(dateTime: string): string {
  return new Date(clamp(Date.parse(dateTime), 0, MAX_TIME_MS)).toISOString();
}

/** Inserts at most `INSERT_BATCH_SIZE` records with their subjects, and skips those whose id exists. */
export async function insertJournalRecords(transaction: Database, lines: JournalLine[]): Promise<void> {
  if (lines.length === 0) return;
  // A line that was added to a format 1 file by hand may have no id.
  const linesById = new Map(
    lines.map((line) => [toIndexKey(line.record.id ?? computeHash(line.text)), line]),
  );
  const insertedRows = await transaction
    .insertInto('hq_journal')
    .values(
      Array.from(linesById, ([id, { record, text }]) => ({
        id,
        at: toTimeColumn(record.at),
        tool: toIndexKey(record.tool),
        plan_id: record.plan_id === undefined ? null : toIndexKey(record.plan_id),
        record: text,
      })),
    )
    .onConflict((conflict) => conflict.column('id').doNothing())
    .returning(['id', 'position', 'at'])
    .execute();
  const subjectRows = insertedRows.flatMap(({ id, position, at }) =>
    listSubjectColumns(linesById.get(id)?.record).map((columns) => ({ position, at, ...columns })),
  );
  for (const rows of chunk(subjectRows, INSERT_BATCH_SIZE)) {
    await transaction
      .insertInto('hq_journal_subjects')
      .values(rows)
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }
}

function listSubjectColumns({ target, subjects = [] }: Partial<NewRecord> = {}): Pick<
  Tables['hq_journal_subjects'],
  'system' | 'type' | 'id'
>[] {
  return [...(target ? [{ ...target, type: '' }] : []), ...subjects].map(({ system, type, id = '' }) => ({
    system: toIndexKey(system),
    type: toIndexKey(type),
    id: toIndexKey(String(id)),
  }));
}

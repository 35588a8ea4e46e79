import { setImmediate } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { compact, uniqBy } from 'es-toolkit';
import * as z from 'zod';
import { journalQuery } from '../../audit/journal-query.js';
import { oneOf } from '../../settings/value-types.js';
import { type JournalCursor, scanJournal, selectPlanRecords } from '../../store/journal-scan.js';
import { Store } from '../../store/store.js';
import type { Database } from '../../store/tables.js';
import {
  toWriteRow,
  WRITE_STATUSES,
  type WriteRecord,
  type WriteRow,
  type WriteStatus,
} from './write-row.js';

const PAGE_SIZE = 30;
/** `person` and `status` have no index. A search that takes longer returns its cursor. */
const SCAN_TIMEOUT_MS = 1000;

/** A write with the status has a record that contains one of its texts. */
const TEXTS_BY_STATUS: Record<WriteStatus, string[]> = {
  planned: ['"outcome":"planned"'],
  approved: ['"outcome":"approved"'],
  rejected: ['"rejection":'],
  cancelled: ['"cancelled"'],
  refused: ['"outcome":"rejected"'],
  applying: ['"outcome":"applying"', '"outcome":"job"'],
  paused: ['"status":"paused"'],
  applied: ['"outcome":"applied"', '"outcome":"verified"', '"status":"completed"'],
  partial: ['"outcome":"partial"', '"status":"completed_with_errors"'],
  failed: ['"failed"', '"outcome":"not_applied"'],
  unknown: ['"outcome":"unknown"'],
};

export const writeQuery = journalQuery.omit({ limit: true, offset: true }).extend({
  person: z.string().trim().toLowerCase().max(300).optional(),
  status: oneOf(...WRITE_STATUSES).optional(),
  cursor: z
    .string()
    .transform((text) => ({ at: text.split('_')[0], position: Number(text.split('_')[1]) }))
    .pipe(z.object({ at: z.iso.datetime(), position: z.int() }))
    .optional(),
});

export type WriteQuery = z.output<typeof writeQuery>;

export interface WritePage {
  /** Newest first. A write whose records span two pages is in both. */
  writes: WriteRow[];
  /** Null at the end of the journal. */
  next: { cursor: string; searched_until: string } | null;
}

/** The journal as one row for each write. */
@Injectable()
export class WriteHistory {
  constructor(private readonly store: Store) {}

  async searchWrites({ person, status, cursor, ...filters }: WriteQuery): Promise<WritePage> {
    const database = await this.store.getDatabase();
    const deadline = performance.now() + SCAN_TIMEOUT_MS;
    const texts = status ? TEXTS_BY_STATUS[status] : compact([person]);
    const isMatch = (row: WriteRow): boolean =>
      (!status || row.status === status) &&
      (!person || row.events.some(({ by }) => by.toLowerCase().includes(person)));

    const writes: WriteRow[] = [];
    let next: JournalCursor | undefined = cursor;
    do {
      const scan = await scanJournal<WriteRecord>(database, filters, texts, next);
      writes.push(...(await loadWrites(database, scan.records)).filter(isMatch));
      next = scan.next;
      // SQLite's queries are synchronous, so other requests get a turn here.
      await setImmediate();
    } while (next && writes.length < PAGE_SIZE && performance.now() < deadline);
    return {
      writes: uniqBy(writes, ({ id }) => id),
      next: next ? { cursor: `${next.at}_${next.position}`, searched_until: next.at } : null,
    };
  }
}

async function loadWrites(database: Database, records: WriteRecord[]): Promise<WriteRow[]> {
  const planIds = compact(records.flatMap(({ plan_id, job_id }) => [plan_id, job_id]));
  const related = await selectPlanRecords<WriteRecord>(database, planIds);
  const recordsByPlan = Map.groupBy(related, ({ plan_id }) => plan_id);
  return uniqBy(records, ({ plan_id, id }) => plan_id ?? id).map((record) => {
    const [first = record, ...rest] = recordsByPlan.get(record.plan_id) ?? [];
    return toWriteRow([first, ...rest], recordsByPlan.get(record.job_id) ?? []);
  });
}

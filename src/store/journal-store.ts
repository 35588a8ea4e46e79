import { INSERT_BATCH_SIZE } from './columns.js';
import type { JournalFile } from './journal-file.js';
import type { JournalKeys, JournalPage, JournalQuery, NewRecord } from './journal-records.js';
import { insertJournalRecords, parseJournalLine } from './journal-rows.js';
import { selectJournalPage } from './journal-search.js';
import type { Store } from './store.js';
import type { Database } from './tables.js';

/** Append-only. Searches and exports read the database; `file` only receives a copy. */
export class JournalStore {
  constructor(
    private readonly store: Store,
    private readonly file?: JournalFile,
  ) {}

  /** Durable when it resolves. A retry with the same `id` stores the record once. */
  appendRecord(record: NewRecord): Promise<void> {
    return this.appendRecords([record]);
  }

  /** At most `INSERT_BATCH_SIZE` records, with one write to the file and one transaction. */
  async appendRecords(records: NewRecord[]): Promise<void> {
    const lines = records.map((record) => ({ record, text: JSON.stringify(record) }));
    await this.file?.appendLines(lines);
    await this.store.runTransaction((transaction) => insertJournalRecords(transaction, lines));
  }

  async searchRecords<Entry extends JournalKeys>(query: JournalQuery): Promise<JournalPage<Entry>> {
    const texts = await selectJournalPage(await this.store.getDatabase(), query);
    const pageTexts = texts.slice(0, query.limit);
    const records = pageTexts.flatMap((text): JournalKeys | [] => parseJournalLine(text)?.record ?? []);
    return {
      records: records as Entry[],
      hasMore: texts.length > query.limit,
      scanned: texts.length,
      unreadable: pageTexts.length - records.length,
    };
  }

  /** Every record as it is stored, oldest first. */
  async *readLines(): AsyncIterable<string> {
    for await (const batch of readJournalBatches(await this.store.getDatabase())) yield* batch;
  }
}

/** In batches, so that a slow reader holds no connection and no snapshot. */
export async function* readJournalBatches(database: Database): AsyncIterable<string[]> {
  const firstBatch = database
    .selectFrom('hq_journal')
    .select(['at', 'position', 'record'])
    .orderBy('at')
    .orderBy('position')
    .limit(INSERT_BATCH_SIZE);
  for (let batch = firstBatch; ;) {
    const rows = await batch.execute();
    const lastRow = rows.at(-1);
    if (!lastRow) return;
    yield rows.map(({ record }) => record);
    batch = firstBatch.where((builder) =>
      builder(builder.refTuple('at', 'position'), '>', builder.tuple(lastRow.at, lastRow.position)),
    );
  }
}

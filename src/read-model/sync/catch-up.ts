import type { IdRange } from '../../shm/api/id-scan.js';
import type { LedgerReader, OnRows } from '../sources/table-source.js';
import type { TableStorage } from '../storage/table-storage.js';
import { MAX_ID, type TableName, TABLES } from '../tables.js';

/** A range of this many ids is read in one request, which is cheaper than halving it again. */
const MIN_RANGE_WIDTH = 2000;

/**
 * Brings a loaded ledger up to date without reading all of it: new rows, those that billing rewrote since `sinceMs`,
 * and deletions, which are located by halving the ranges whose counts differ. It misses other edits to old rows.
 */
export async function catchUpLedger(
  storage: TableStorage,
  table: TableName,
  ledger: LedgerReader,
  sinceMs: number,
): Promise<void> {
  const saveRows: OnRows = (rows, range) => storage.replaceRows(table, range, rows).then(() => true);
  const reconcileRange = async ([first, last]: IdRange, upstreamCount: number): Promise<void> => {
    const { rowCount } = await storage.countRows(table, [first, last]);
    if (rowCount === upstreamCount) return;
    if (last - first < MIN_RANGE_WIDTH) return ledger.readRange([first, last], saveRows);
    const middle = Math.floor((first + last) / 2);
    for (const half of [
      [first, middle],
      [middle + 1, last],
    ] satisfies IdRange[])
      await reconcileRange(half, (await ledger.countRows(half)).rowCount);
  };

  const { rowCount, highestId } = await ledger.countRows();
  await saveRows([], [highestId + 1, MAX_ID]);
  const stored = await storage.countRows(table, [1, MAX_ID]);
  if (stored.highestId < highestId) await ledger.readRange([stored.highestId + 1, highestId], saveRows);
  await reconcileRange([1, highestId], rowCount);
  const { key } = TABLES[table];
  await ledger.readRewrittenRows(sinceMs, (rows) =>
    storage.replaceRows(table, { [key]: rows.map((row) => Number(row[key])) }, rows),
  );
}

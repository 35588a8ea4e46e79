import type { IdRange } from '../../shm/api/id-scan.js';
import type { TargetName } from '../../sql/domain/targets.js';
import type { RowScope } from '../storage/row-changes.js';
import type { ScanPosition } from '../storage/table-state.js';
import type { Row } from '../tables.js';

/** Receives all rows of `range`, and returns whether to go on. */
export type OnRows = (rows: Row[], range: IdRange) => Promise<boolean>;

/** A resumable read of a whole table. The ranges of a complete scan cover every possible key. */
export interface RowScan<Position extends ScanPosition = ScanPosition> {
  startScan(): Promise<Position>;
  /** Advances `position` after each call of `onRows`. Returns whether the scan is complete. */
  resumeScan(position: Position, onRows: OnRows): Promise<boolean>;
}

/** What a read-only role selects to get the same rows as the API. */
export interface DatabaseQuery {
  target: TargetName;
  columns: string;
  from: string;
  key: string;
  /** A column of the read model that never changes, by which the database is matched with the API. */
  stableColumn: string;
  readNewestApiRow(): Promise<Row | undefined>;
  toRows(records: Record<string, unknown>[]): Promise<Row[]>;
}

/** For a large table that mostly grows, so that a refresh need not read all of it. */
export interface LedgerReader {
  countRows(range?: IdRange): Promise<{ rowCount: number; highestId: number }>;
  readRange(range: IdRange, onRows: OnRows): Promise<void>;
  /** The existing rows that SHM's billing may have rewritten since `sinceMs`. */
  readRewrittenRows(sinceMs: number, onRows: (rows: Row[]) => Promise<void>): Promise<void>;
}

/** The records that this server's writes concerned. */
export interface ChangedRecords {
  clientIds: number[];
  serviceIds: number[];
  accountIds: number[];
}

/** One table's upstream. An instance serves one refresh, and may cache facts for it. */
export interface TableSource {
  apiScan: RowScan;
  databaseQuery?: DatabaseQuery;
  ledger?: LedgerReader;
  readChangedRows?(changed: ChangedRecords): Promise<{ scope: RowScope; rows: Row[] }>;
}

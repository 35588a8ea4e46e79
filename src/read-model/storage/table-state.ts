export type SourceKind = 'api' | 'database';

/** A source's own cursor. It is plain data, so that any process can resume from it. */
export interface ScanPosition {
  total: number;
  read: number;
  /** The most rows that the source has served at once, where that is not fixed. */
  pageSize?: number;
}

/** A read of a whole table. */
export interface Pass {
  source: SourceKind;
  /** The table's generation when it started. */
  generation: number;
  startedAt: number;
  updatedAt: number;
  /** Includes the latest page, which `position` passes only after it has been stored. */
  rowCount: number;
  position: ScanPosition;
}

/** Rows are replaced in place, so once a table has been loaded it stays complete during every later pass. */
export interface LoadedState {
  /** Every change before this time is included, except edits that only a pass finds. */
  asOf: number;
  finishedAt: number;
  /** This server's writes were last read back at this time. */
  patchedAt: number;
  lastPass: Pass;
}

export interface StateDocument {
  /** A hash of the settings that decide the rows. */
  installation: string;
  loaded?: LoadedState;
  /** The unfinished pass. */
  pass?: Pass;
}

export interface TableState extends StateDocument {
  /** Incremented to demand a new pass. */
  generation: number;
  usedAt: number;
  /** When a query with `isPolling` last needed it. */
  polledAt: number;
}

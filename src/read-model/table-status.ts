import type { SourceKind, TableState } from './storage/table-state.js';
import type { TableName } from './tables.js';

export interface TableStatus {
  table: TableName;
  /** Of the unfinished pass, or else of the last one. */
  source: SourceKind | null;
  read: number;
  total: number | null;
  pageSize: number | null;
  /** Whether it has been loaded, and no pass is unfinished or demanded. */
  isComplete: boolean;
}

export function toStatus(table: TableName, state: TableState, generation = state.generation): TableStatus {
  const { loaded, pass } = state;
  const isCurrent = !!loaded && loaded.lastPass.generation >= generation;
  const shownPass = pass ?? (isCurrent ? loaded.lastPass : undefined);
  return {
    table,
    source: shownPass?.source ?? null,
    read: shownPass?.rowCount ?? 0,
    total: shownPass?.position.total ?? null,
    pageSize: shownPass?.position.pageSize ?? null,
    isComplete: isCurrent && !pass,
  };
}

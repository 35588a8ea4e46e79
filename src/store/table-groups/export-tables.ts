import type { TableGroup } from './table-group.js';

/** The files that callers over HTTP download, from any replica. */
export interface ExportTables {
  hq_exports: {
    id: string;
    author: string;
    file_name: string;
    /** Null until the last chunk is stored. */
    byte_count: number | null;
    expires_at: number;
  };
  hq_export_chunks: { export_id: string; chunk_index: number; content: string };
}

export const EXPORT_TABLES: TableGroup<ExportTables> = {
  statements: [
    `CREATE TABLE hq_exports (
      id text PRIMARY KEY, author text NOT NULL, file_name text NOT NULL, byte_count bigint, expires_at bigint NOT NULL)`,
    `CREATE TABLE hq_export_chunks (
      export_id text NOT NULL REFERENCES hq_exports ON DELETE CASCADE, chunk_index integer NOT NULL,
      content text NOT NULL, PRIMARY KEY (export_id, chunk_index))`,
  ],
  copiedTables: [],
};

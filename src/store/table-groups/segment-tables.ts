import type { TableGroup } from './table-group.js';

export interface SegmentTables {
  hq_segments: {
    id: string;
    installation: string;
    member_count: number;
    expires_at: number;
    document: string;
  };
  /** Members are stored in batches, because a row for each would take seconds to insert. */
  hq_segment_batches: { segment_id: string; batch_index: number; document: string };
}

export const SEGMENT_TABLES: TableGroup<SegmentTables> = {
  statements: [
    `CREATE TABLE hq_segments (
      id text PRIMARY KEY, installation text NOT NULL, member_count integer NOT NULL,
      expires_at bigint NOT NULL, document text NOT NULL)`,
    `CREATE TABLE hq_segment_batches (
      segment_id text NOT NULL REFERENCES hq_segments ON DELETE CASCADE, batch_index integer NOT NULL,
      document text NOT NULL, PRIMARY KEY (segment_id, batch_index))`,
  ],
  copiedTables: ['hq_segments', 'hq_segment_batches'],
};

export const DATASET_NAMES = ['payments', 'charges', 'services', 'segment', 'audit_bucket', 'job'] as const;

export type DatasetName = (typeof DATASET_NAMES)[number];

export type TableDatasetName = Extract<DatasetName, 'payments' | 'charges' | 'services'>;

export type Row = Record<string, unknown>;

export interface Dataset {
  /** A column named `*_at` holds times: milliseconds since the epoch, or ISO 8601. */
  columns: string[];
  batches: AsyncIterable<Row[]> | Iterable<Row[]>;
  /** When its oldest source was read. */
  asOf: string;
}

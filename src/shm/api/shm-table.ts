import { memoize } from 'es-toolkit';
import * as z from 'zod';
import type { Operation } from '../../upstream/route.js';
import { createTimeSchema, type ShmTime } from './shm-time.js';

/** A route that lists a database table, with filters, paging and an accurate row count. */
export interface ShmTable<Row> extends Operation {
  /** Returns the row's key, which is used to detect duplicates. */
  identify(row: Row): unknown;
  getRowsSchema(zone: string): z.ZodType<Row[]>;
}

export type RowOf<Table> = Table extends ShmTable<infer Row> ? Row : never;

const getTimeSchema = memoize(createTimeSchema);

/** `row` builds the row schema. It receives the date schema, because the time zone comes with each response. */
export function defineTable<Row>(
  endpoint: `GET /${string}`,
  row: (time: ShmTime) => z.ZodType<Row>,
  identify: (row: Row) => unknown,
): ShmTable<Row> {
  return {
    endpoint,
    effect: 'reads',
    identify,
    getRowsSchema: memoize((zone: string) => z.array(row(getTimeSchema(zone)))),
  };
}

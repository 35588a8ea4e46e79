import * as z from 'zod';
import type { Page, PageRequest } from '../upstream/page.js';
import { markPageable } from './output/output-marks.js';

export const PAGING = z.lazy(() =>
  z.object({
    items: z.number().describe('The total at the source'),
    limit: z.number(),
    offset: z.number(),
    next_offset: z.number().nullable().describe('Null on the last page'),
  }),
);

export type Paging = z.infer<typeof PAGING>;

export interface Listing<Row> extends Paging {
  data: Row[];
}

export function createListingSchema<Row>(row: z.ZodType<Row>): z.ZodType<Listing<Row>> {
  return PAGING.unwrap().extend({ data: markPageable(z.array(row)) });
}

/** Spread these beside the rows that they describe, so that the output budget can adjust them after truncation. */
export function toPaging({ rows, total }: Page<unknown>, { limit, offset = 0 }: PageRequest): Paging {
  const end = offset + rows.length;
  return { items: total, limit, offset, next_offset: end < total ? end : null };
}

export function toListing<Row>(page: Page<Row>, pageRequest: PageRequest): Listing<Row> {
  return { ...toPaging(page, pageRequest), data: page.rows };
}

/** Pages rows that are already in memory. */
export function paginateRows<Row>(all: readonly Row[], { limit, offset = 0 }: PageRequest): Page<Row> {
  return { rows: all.slice(offset, offset + limit), total: all.length };
}

import * as z from 'zod';
import { createJsonParameter } from './request-fields.js';

/** The query of every offset-paged list. */
export const tableQuery = z.object({
  start: z.coerce.number().default(0),
  size: z.coerce
    .number()
    .min(1, 'Size (limit) must be greater than 0')
    .max(1000, 'Size (limit) must be less than 1000')
    .default(25),
  filters: createJsonParameter(z.array(z.object({ id: z.string(), value: z.unknown() }))),
  filterModes: createJsonParameter(z.record(z.string(), z.string())),
  sorting: createJsonParameter(z.array(z.object({ id: z.string(), desc: z.boolean() }))),
});

export type TableQuery = z.infer<typeof tableQuery>;

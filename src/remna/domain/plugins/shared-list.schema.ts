import * as z from 'zod';
import { markPageable } from '../../../toolkit/index.js';
import { NODE_PLUGIN } from '../../api/node-plugin.repository.js';
import { ITEM_PAGING, LABEL, UNREAD_SECTION } from '../selection.js';

const LIST_ENTRY = z.lazy(() =>
  z.object({
    name: z.string(),
    exists: z.boolean(),
    type: z.string().nullable(),
    itemsCount: z.number().nullable(),
  }),
);

const LIST_USAGE = z.lazy(() =>
  z.object({
    reference: z.string(),
    pluginsUsing: z.array(LABEL).nullable(),
    nodesUsing: z.array(LABEL).nullable(),
  }),
);

const LIST_DETAIL = z.lazy(() =>
  z.object({
    detailRead: z.boolean(),
    detail: z
      .object({ items: markPageable(z.array(z.union([z.string(), z.number()]))), truncated: z.boolean() })
      .nullable(),
  }),
);

export const SHARED_LIST_REPORT = z.lazy(() => {
  const row = LIST_ENTRY.unwrap().extend({ ...LIST_USAGE.unwrap().shape, ...LIST_DETAIL.unwrap().shape });
  const section = z.object({
    read: z.literal(true),
    complete: z.boolean(),
    declaredTotal: z.number(),
    ...ITEM_PAGING.unwrap().shape,
    items: markPageable(z.array(row)),
  });
  return z.object({
    lists: z.union([section, UNREAD_SECTION]),
    plugins: z.array(NODE_PLUGIN.unwrap().omit({ enabledSections: true })).nullable(),
    nodesRead: z.boolean(),
    nodeCoverageComplete: z.boolean(),
  });
});

export type SharedListEntry = z.infer<typeof LIST_ENTRY>;
export type SharedListUsage = z.infer<typeof LIST_USAGE>;
export type SharedListDetail = z.infer<typeof LIST_DETAIL>;
export type SharedListReport = z.infer<typeof SHARED_LIST_REPORT>;

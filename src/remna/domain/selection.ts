import * as z from 'zod';
import { paginateRows, PAGING, ToolError, toPaging } from '../../toolkit/index.js';
import type { PageRequest } from '../../upstream/page.js';

export const LABEL = z.lazy(() => z.object({ uuid: z.string(), name: z.string() }));

/** A section of a result whose source failed. */
export const UNREAD_SECTION = z.lazy(() =>
  z.object({ read: z.literal(false), complete: z.literal(false), items: z.null() }),
);

/** Paging fields for results whose `items` holds the rows instead of their total. */
export const ITEM_PAGING = z.lazy(() =>
  PAGING.unwrap()
    .pick({ offset: true, next_offset: true })
    .extend({ matched: z.number(), returned: z.number() }),
);

export type Label = z.infer<typeof LABEL>;

export function toLabel({ uuid, name }: Label): Label {
  return { uuid, name };
}

/** All `rows` if `uuid` is undefined, else the row with that uuid, which must exist. */
export function filterByUuid<Row extends { uuid: string }>(
  rows: Row[],
  uuid: string | undefined,
  resourceName: string,
): Row[] {
  const matching = rows.filter((row) => row.uuid === (uuid ?? row.uuid));
  if (uuid && matching.length === 0)
    throw new ToolError('not_found', `There is no such ${resourceName}: ${resourceName}_uuid=${uuid}`);
  return matching;
}

export function paginateItems<Row>(
  rows: Row[],
  pageRequest: PageRequest,
): z.infer<typeof ITEM_PAGING> & { items: Row[] } {
  const page = paginateRows(rows, pageRequest);
  const { offset, next_offset } = toPaging(page, pageRequest);
  return { matched: page.total, returned: page.rows.length, offset, next_offset, items: page.rows };
}

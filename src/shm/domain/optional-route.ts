import * as z from 'zod';
import { PAGING, type Read, type ReadContext } from '../../toolkit/index.js';
import { mapNotFoundToNull } from '../../upstream/upstream-error.js';

export interface OptionalRouteResult<T> {
  /** Null when the read failed. */
  available: boolean | null;
  value: T | null;
}

/** Reads a route that SHM gained in 3.0.36. On an older version it returns `available: false` instead of failing. */
export async function readOptionalRoute<T>(
  context: ReadContext,
  subject: string,
  source: Promise<T>,
): Promise<OptionalRouteResult<T>> {
  const read: Read<T | null> = await context.readSource(subject, mapNotFoundToNull(source, 'route_absent'));
  if (read.value === null)
    context.addWarning('shm_route_absent', `This SHM has no ${subject}: that needs 3.0.36 or later.`);
  return { available: read.ok ? read.value !== null : null, value: read.value ?? null };
}

/** The paging for a list that was not read. */
export const UNKNOWN_PAGING = { items: null };

export const OPTIONAL_ROUTE_PAGING = z.lazy(() =>
  PAGING.unwrap()
    .partial()
    .extend({
      available: z.boolean().nullable().describe('False before SHM 3.0.36; null when the read failed'),
      items: PAGING.unwrap().shape.items.nullable(),
    }),
);

import { orderBy } from 'es-toolkit';
import type { TableQuery } from '../http/table-query.js';

/** Filters, sorts and paginates `allRows`. Filters match substrings, even on ids; an unknown column is ignored. */
export function paginateTable<Row extends object>(
  allRows: readonly Row[],
  { start, size, filters = [], sorting }: TableQuery,
  timeColumn: keyof Row & string,
  maxPageSize: number,
): { total: number; rows: Row[] } {
  const toLowerCaseText = (value: unknown): string => String(value).toLowerCase();
  const matching = allRows.filter((row) =>
    filters.every(
      ({ id, value }) =>
        !(id in row) || toLowerCaseText(row[id as keyof Row]).includes(toLowerCaseText(value)),
    ),
  );
  const order = sorting ?? [{ id: timeColumn, desc: true }];
  const sorted = orderBy(
    matching,
    order.map(({ id }) => id as keyof Row),
    order.map(({ desc }) => (desc ? 'desc' : 'asc')),
  );
  return { total: sorted.length, rows: sorted.slice(start, start + Math.min(size, maxPageSize)) };
}

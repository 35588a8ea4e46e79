import { get, orderBy } from 'es-toolkit/compat';
import * as z from 'zod';
import { parseSelector } from '../project/label-selector.js';
import type { Labels } from '../project/records.js';
import type { NamedRow } from '../project/table.js';
import { createRepeatedParameter } from './request-fields.js';

const MAX_PER_PAGE = 50;

const listQuery = z.object({
  page: z.coerce.number().int().min(1).default(1),
  per_page: z.coerce.number().int().min(1).default(25),
  label_selector: z.string().optional(),
  sort: createRepeatedParameter(z.string().regex(/^(id|name|created)(:(asc|desc))?$/)),
});

export type ListableRow = Pick<NamedRow, 'name'> & { labels?: Labels };

/** `filters` names the parameters that must equal the row's field of the same name. */
export function listPage<Row extends ListableRow>(
  allRows: readonly Row[],
  query: Record<string, unknown>,
  filters: string[],
  maxPageSize: number,
): { rows: Row[]; pagination: object } {
  const { page, per_page, label_selector, sort } = listQuery.parse(query);
  const hasLabels = label_selector ? parseSelector(label_selector) : (): boolean => true;
  const matchesFilter = (row: Row, field: string): boolean =>
    query[field] === undefined || [query[field]].flat().includes(String(get(row, field)));
  const matching = orderBy(
    allRows.filter(
      (row) => hasLabels(row.labels ?? {}) && filters.every((field) => matchesFilter(row, field)),
    ),
    sort.map((order) => order.replace(/:.*/, '')),
    sort.map((order) => (order.endsWith(':desc') ? 'desc' : 'asc')),
  );

  const size = Math.min(per_page, MAX_PER_PAGE, maxPageSize);
  const lastPage = Math.max(1, Math.ceil(matching.length / size));
  return {
    rows: matching.slice((page - 1) * size, page * size),
    pagination: {
      page,
      per_page: size,
      previous_page: page > 1 ? page - 1 : null,
      next_page: page < lastPage ? page + 1 : null,
      last_page: lastPage,
      total_entries: matching.length,
    },
  };
}

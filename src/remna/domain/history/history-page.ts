import { formatDateTime } from '../../../common/time.js';
import { type DateRange, isWithinRange, paginateRows, ToolError } from '../../../toolkit/index.js';
import type { Page, PageRequest } from '../../../upstream/page.js';
import { MAX_RECENT_ROWS, type RecentRows } from '../../api/recent-rows.js';

export interface PagedHistory<Row> {
  listPage(pageRequest: PageRequest): Promise<Page<Row>>;
  listSince(sinceMs: number): Promise<RecentRows<Row>>;
  getTimestamp(row: Row): string;
}

/** Filters by date a history that the panel cannot filter. Null if `dateRange` starts beyond the row limit. */
export async function findHistoryPage<Row>(
  history: PagedHistory<Row>,
  dateRange: DateRange,
  pageRequest: PageRequest,
): Promise<Page<Row> | null> {
  if (!dateRange.from && !dateRange.to) return history.listPage(pageRequest);
  const { rows, complete } = await history.listSince(dateRange.from?.epochMilliseconds ?? 0);
  if (!complete) return null;
  return paginateRows(
    rows.filter((row) => isWithinRange(history.getTimestamp(row), dateRange)),
    pageRequest,
  );
}

/** Like `findHistoryPage`, but throws instead of returning null. */
export async function readHistoryPage<Row>(
  history: PagedHistory<Row>,
  dateRange: DateRange,
  pageRequest: PageRequest,
): Promise<Page<Row>> {
  const page = await findHistoryPage(history, dateRange, pageRequest);
  if (page) return page;
  throw new ToolError(
    'invalid_input',
    `from=${dateRange.from ? formatDateTime(dateRange.from) : '(unset)'} is too far back: over ${MAX_RECENT_ROWS} rows are newer. Pass a later from, or use offset without dates`,
  );
}

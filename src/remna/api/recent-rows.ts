import { uniqBy } from 'es-toolkit';
import type { Page, PageRequest } from '../../upstream/page.js';

export interface RecentRows<Row> {
  rows: Row[];
  /** False when older rows of the period were left unread. */
  complete: boolean;
}

interface HistorySource<Row> {
  listPage(pageRequest: PageRequest): Promise<Page<Row>>;
  getRowId(row: Row): unknown;
  getTimestamp(row: Row): string;
}

const PAGE_SIZE = 500;
export const MAX_RECENT_ROWS = 10_000;

/** The panel cannot filter by date, so this pages a newest-first history until it passes `sinceMs`. */
export async function readRecentRows<Row>(
  history: HistorySource<Row>,
  sinceMs: number,
): Promise<RecentRows<Row>> {
  const rows: Row[] = [];
  let complete = false;
  for (let offset = 0; !complete && offset < MAX_RECENT_ROWS; offset += PAGE_SIZE) {
    const page = await history.listPage({ limit: PAGE_SIZE, offset });
    const recentRows = page.rows.filter((row) => Date.parse(history.getTimestamp(row)) >= sinceMs);
    rows.push(...recentRows);
    complete = recentRows.length < page.rows.length || offset + PAGE_SIZE >= page.total;
  }
  // A row inserted between two requests shifts the offsets and duplicates another.
  return { rows: uniqBy(rows, (row) => history.getRowId(row)), complete };
}

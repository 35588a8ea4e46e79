import type { Page } from '../../upstream/page.js';
import { type Condition, matchBetween, matchGreaterThan, type Where } from './shm-filter.js';
import type { ShmTable } from './shm-table.js';
import type { ShmClient } from './shm.client.js';

export type IdRange = [first: number, last: number];

/** The progress of a scan. It is serialisable, so that a later call can resume it. */
export interface IdScanPosition {
  highestId: number;
  total: number;
  read: number;
  unread: IdRange[];
}

/** A range is sized to hold fewer rows than a page, so that uneven ids rarely cost a second request. */
const PAGE_SIZE = 2000;
export const ROWS_PER_RANGE = 1400;

/**
 * Reads a whole table by ranges of its numeric key. Unlike offsets, ranges cannot skip or repeat rows
 * while the table changes, and SHM counts only the range instead of the table for each page.
 */
export class IdScan<Row> {
  constructor(
    private readonly shm: ShmClient,
    private readonly table: ShmTable<Row>,
    private readonly key: string,
    private readonly where: Where = {},
    /** The only columns that SHM needs to send. It ignores this for services, and from version 3. */
    private readonly fields?: readonly string[],
  ) {}

  async startScan(): Promise<IdScanPosition> {
    const {
      rows: [last],
      total,
    } = await this.fetchLastRow();
    const highestId = last ? this.getRowId(last) : 0;
    const width = Math.ceil((ROWS_PER_RANGE * highestId) / Math.max(total, 1));
    const unread: IdRange[] = [];
    for (let first = 1; first <= highestId; first += width)
      unread.push([first, Math.min(first + width - 1, highestId)]);
    return { highestId, total, read: 0, unread };
  }

  /** The row with the highest id, and the number of rows: in `range`, or in the table. */
  fetchLastRow(range?: IdRange): Promise<Page<Row>> {
    return this.fetchRows(range ? matchBetween(...range) : matchGreaterThan(0), 1, 'desc');
  }

  /**
   * Reads from `position` until `onRows` returns false, and returns whether the scan is complete. `onRows` receives
   * all rows of a range, and `position` passes that range only after it has returned.
   */
  async resumeScan(
    position: IdScanPosition,
    onRows: (rows: Row[], range: IdRange) => boolean | Promise<boolean>,
    concurrency = 2,
  ): Promise<boolean> {
    const pendingRanges = [...position.unread];
    const runWorker = async (): Promise<void> => {
      try {
        for (let range = pendingRanges.shift(); range; range = pendingRanges.shift()) {
          const { rows, lastId } = await this.readRange(range);
          const shouldContinue = await onRows(rows, [range[0], lastId]);
          range[0] = lastId + 1;
          position.read += rows.length;
          position.unread = position.unread.filter(([first, last]) => first <= last);
          if (!shouldContinue) pendingRanges.length = 0;
          else if (range[0] <= range[1]) pendingRanges.unshift(range);
        }
      } finally {
        pendingRanges.length = 0;
      }
    };
    // All workers settle first, so that `position` no longer changes when a failure is thrown.
    const failure = (await Promise.allSettled(Array.from({ length: concurrency }, runWorker))).find(
      (result) => result.status === 'rejected',
    );
    if (failure) throw failure.reason;
    if (position.unread.length > 0) return false;
    await this.verifyCount(position);
    return true;
  }

  /** Reads one page from the start of `range`, which covers the ids up to `lastId`. */
  private async readRange(range: IdRange): Promise<{ rows: Row[]; lastId: number }> {
    const { rows, total } = await this.fetchRows(matchBetween(...range), PAGE_SIZE, 'asc');
    const ids = rows.map((row) => this.getRowId(row));
    if (ids.some((id, index) => id <= (ids[index - 1] ?? 0))) {
      throw this.shm.createError(this.table, 'filter_ignored', `the rows are not sorted by ${this.key}`);
    }
    return { rows, lastId: rows.length < total ? (ids.at(-1) ?? range[1]) : range[1] };
  }

  private async verifyCount({ read, total, highestId }: IdScanPosition): Promise<void> {
    if (read >= total) return;
    // Rows may have left the table since it was first counted.
    const recount = await this.fetchLastRow([1, highestId]);
    if (read < recount.total)
      throw this.shm.createError(
        this.table,
        'incomplete',
        `it returned ${read} rows, but items=${recount.total}`,
      );
  }

  private fetchRows(ids: Condition, limit: number, direction: 'asc' | 'desc'): Promise<Page<Row>> {
    const sort = { field: this.key, direction };
    return this.shm.fetchPage(this.table, {
      where: { ...this.where, [this.key]: ids },
      limit,
      sort,
      query: { fields: this.fields?.join() },
      fresh: true,
    });
  }

  private getRowId(row: Row): number {
    return Number(this.table.identify(row));
  }
}

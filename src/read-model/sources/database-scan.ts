import { noop } from 'es-toolkit';
import type { SelectRows } from '../../sql/domain/bulk-reader.js';
import { TARGETS } from '../../sql/domain/targets.js';
import { ToolError } from '../../toolkit/index.js';
import type { ScanPosition } from '../storage/table-state.js';
import { MAX_ID, type Row } from '../tables.js';
import type { DatabaseQuery, OnRows, RowScan } from './table-source.js';

interface KeysetPosition extends ScanPosition {
  lastId: number;
}

const PAGE_SIZE = 4000;

/** Reads a table from the backend's own database, in pages by key. */
export class DatabaseScan implements RowScan<KeysetPosition> {
  constructor(
    private readonly query: DatabaseQuery,
    private readonly rowKey: string,
    private readonly selectRows: SelectRows,
  ) {}

  /** Throws `ToolError` for a database of another installation, and for an old copy. */
  async assertMatchesApi(apiRow: Row): Promise<void> {
    const { target, stableColumn, key } = this.query;
    const id = Number(apiRow[this.rowKey]);
    const [row] = await this.query.toRows(await this.selectPage(`${key} = ${id}`));
    if (row?.[stableColumn] === apiRow[stableColumn]) return;
    const { title, urlVariable, apiVariable } = TARGETS[target];
    throw new ToolError('handler_failed', `${title} lacks the API's newest row, ${key}=${id}`, {
      remedy: `Check that ${urlVariable} names the live database of ${apiVariable}.`,
    });
  }

  async startScan(): Promise<KeysetPosition> {
    const [counted] = await this.selectRows(
      `SELECT count(${this.query.key}) AS total FROM ${this.query.from}`,
    );
    return { total: Number(counted?.total), read: 0, lastId: 0 };
  }

  async resumeScan(position: KeysetPosition, onRows: OnRows): Promise<boolean> {
    const selectAfter = (id: number): ReturnType<SelectRows> => this.selectPage(`${this.query.key} > ${id}`);
    for (let page = selectAfter(position.lastId); ;) {
      const records = await page;
      const isLast = records.length < PAGE_SIZE;
      const lastId = isLast ? MAX_ID : Number(records.at(-1)?.[this.rowKey]);
      // The server prepares the next page while this one is stored. Its failure is thrown where it is awaited.
      if (!isLast) (page = selectAfter(lastId)).catch(noop);
      const shouldContinue = await onRows(await this.query.toRows(records), [position.lastId + 1, lastId]);
      position.read += records.length;
      position.lastId = lastId;
      if (isLast) position.total = position.read;
      if (isLast || !shouldContinue) return isLast;
    }
  }

  private selectPage(condition: string): ReturnType<SelectRows> {
    const { columns, from, key } = this.query;
    return this.selectRows(
      `SELECT ${columns} FROM ${from} WHERE ${condition} ORDER BY ${key} LIMIT ${PAGE_SIZE}`,
    );
  }
}

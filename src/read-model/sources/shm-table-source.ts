import { memoize } from 'es-toolkit';
import * as z from 'zod';
import { readInBatches } from '../../shm/api/bulk-reads.js';
import { type IdRange, IdScan, type IdScanPosition } from '../../shm/api/id-scan.js';
import { matchGreaterThan, type Where } from '../../shm/api/shm-filter.js';
import type { ShmTable } from '../../shm/api/shm-table.js';
import type { ShmClient } from '../../shm/api/shm.client.js';
import type { RowScope } from '../storage/row-changes.js';
import { MAX_ID, type Row } from '../tables.js';
import type {
  ChangedRecords,
  DatabaseQuery,
  LedgerReader,
  OnRows,
  RowScan,
  TableSource,
} from './table-source.js';

export interface ShmTableDefinition<ApiRow> {
  table: ShmTable<ApiRow>;
  key: string;
  /** Without `key`. */
  columns: readonly string[];
  /** Reveals the rows that SHM's list hides by default. */
  where?: Where;
  sql: Pick<DatabaseQuery, 'from' | 'stableColumn'> & { qualifiedColumns?: Record<string, string> };
  /** For a ledger: filters that together match the rows which billing may have rewritten since `sinceMs`. */
  listRewriteFilters?(sinceMs: number): Promise<Where[]>;
  /** `userIds` is given when the rows are those of a few clients. */
  toRows(rows: ApiRow[], userIds?: number[]): Row[] | Promise<Row[]>;
}

/** An SHM table. Rows from the API and from MySQL pass through the same schema and the same mapping. */
export class ShmTableSource<ApiRow> implements TableSource {
  private readonly scan: IdScan<ApiRow>;
  /** With a compiled schema, which validates large pages several times faster. */
  private readonly table: ShmTable<ApiRow>;

  constructor(
    private readonly shm: ShmClient,
    private readonly definition: ShmTableDefinition<ApiRow>,
    private readonly concurrency: number,
  ) {
    const { table } = definition;
    this.table = { ...table, getRowsSchema: memoize((zone: string) => z.compile(table.getRowsSchema(zone))) };
    this.scan = this.createScan(definition.where);
  }

  get apiScan(): RowScan<IdScanPosition> {
    return {
      startScan: () => this.scan.startScan(),
      resumeScan: async (position, onRows) => {
        const isComplete = await this.readRanges(this.scan, position, onRows);
        if (isComplete) await onRows([], [position.highestId + 1, MAX_ID]);
        return isComplete;
      },
    };
  }

  get databaseQuery(): DatabaseQuery {
    const { key, columns, sql } = this.definition;
    return {
      target: 'mysql',
      columns: [key, ...columns].map((name) => sql.qualifiedColumns?.[name] ?? name).join(),
      from: sql.from,
      key,
      stableColumn: sql.stableColumn,
      readNewestApiRow: async () => (await this.definition.toRows((await this.scan.fetchLastRow()).rows))[0],
      toRows: async (records) =>
        this.definition.toRows(this.table.getRowsSchema(await this.shm.resolveZone()).parse(records)),
    };
  }

  get ledger(): LedgerReader | undefined {
    const { definition } = this;
    if (!definition.listRewriteFilters) return undefined;
    return {
      countRows: async (range) => {
        const { rows, total } = await this.scan.fetchLastRow(range);
        return { rowCount: total, highestId: rows[0] ? Number(definition.table.identify(rows[0])) : 0 };
      },
      readRange: async (range, onRows) => {
        const position = { highestId: range[1], total: 0, read: 0, unread: [[...range] as IdRange] };
        await this.readRanges(this.scan, position, onRows);
      },
      readRewrittenRows: async (sinceMs, onRows) => {
        for (const where of (await definition.listRewriteFilters?.(sinceMs)) ?? []) {
          const scan = this.createScan(where);
          await this.readRanges(scan, await scan.startScan(), (rows) => onRows(rows).then(() => true));
        }
      },
    };
  }

  async readChangedRows({ clientIds }: ChangedRecords): Promise<{ scope: RowScope; rows: Row[] }> {
    const { table, key, where } = this.definition;
    const rows = await readInBatches(clientIds, async (user_id) => {
      const request = { where: { [key]: matchGreaterThan(0), ...where, user_id }, fresh: true };
      return this.definition.toRows(await this.shm.listAllRows(table, request), user_id);
    });
    return { scope: { user_id: clientIds }, rows };
  }

  private createScan(where?: Where): IdScan<ApiRow> {
    const { key, columns } = this.definition;
    return new IdScan(this.shm, this.table, key, where, [key, ...columns]);
  }

  private readRanges(scan: IdScan<ApiRow>, position: IdScanPosition, onRows: OnRows): Promise<boolean> {
    return scan.resumeScan(
      position,
      async (rows, range) => onRows(await this.definition.toRows(rows), range),
      this.concurrency,
    );
  }
}

import { setImmediate } from 'node:timers/promises';
import { Injectable, Logger } from '@nestjs/common';
import * as z from 'zod';
import { MINUTE_MS } from '../../common/time.js';
import { BulkReader } from '../../sql/domain/bulk-reader.js';
import { ToolError } from '../../toolkit/index.js';
import { CallScope } from '../../upstream/call-scope.js';
import { hasFailureReason } from '../../upstream/upstream-error.js';
import { DatabaseScan } from '../sources/database-scan.js';
import type { DatabaseQuery, RowScan } from '../sources/table-source.js';
import { TableSources } from '../sources/table-sources.js';
import { StorageProvider } from '../storage/storage-provider.js';
import type { Pass, SourceKind } from '../storage/table-state.js';
import { type TableName, TABLES } from '../tables.js';
import { catchUpLedger } from './catch-up.js';
import { isRecent, MAX_PASS_INTERVAL_MS } from './freshness.js';

export interface LoadOptions {
  /** Of requests to SHM. */
  concurrency?: number;
  /** Pauses a pass after about this many rows. */
  rowLimit?: number;
}

/** The rows of an older unfinished pass are too stale to continue from. */
const MAX_PAUSE_MS = 15 * MINUTE_MS;

/** Refreshes one table by the cheapest method that is available. The caller holds its system's lock. */
@Injectable()
export class TableLoader {
  private readonly logger = new Logger('ReadModel');

  constructor(
    private readonly storageProvider: StorageProvider,
    private readonly sources: TableSources,
    private readonly bulkReader: BulkReader,
  ) {}

  /** Resumes a pass after a timeout for as long as it advances, with one request at a time: SHM may be overloaded. */
  async refreshTable(table: TableName, options: LoadOptions): Promise<void> {
    const storage = await this.storageProvider.getStorage();
    const getReadCount = async (): Promise<number> =>
      (await storage.getState(table)).pass?.position.read ?? 0;
    const previousReadCount = await getReadCount();
    try {
      await this.attemptRefresh(table, options);
    } catch (error) {
      if (!hasFailureReason(error, 'timeout') || (await getReadCount()) <= previousReadCount) throw error;
      await this.refreshTable(table, { ...options, concurrency: 1 });
    }
  }

  private async attemptRefresh(table: TableName, { concurrency, rowLimit }: LoadOptions): Promise<void> {
    const { apiScan, databaseQuery, ledger } = this.sources.createSource(table, concurrency);
    if (databaseQuery && (await this.tryDatabasePass(table, databaseQuery, rowLimit))) return;

    const storage = await this.storageProvider.getStorage();
    const { loaded, pass, generation } = await storage.getState(table);
    const startedAt = Date.now();
    const isPassDue =
      !loaded ||
      loaded.lastPass.generation < generation ||
      !isRecent(loaded.lastPass.startedAt, startedAt - MAX_PASS_INTERVAL_MS);
    if (!ledger || pass || isPassDue) return this.runPass(table, 'api', apiScan, rowLimit);
    await catchUpLedger(storage, table, ledger, loaded.asOf);
    // A catch-up can miss what a write changed, so `patchedAt` stays.
    await storage.updateState(table, (state) => ({
      loaded: state.loaded && { ...state.loaded, asOf: startedAt, finishedAt: Date.now() },
    }));
  }

  /** Runs `work` on a scan of the backend's database, once that is shown to hold the API's data. */
  async runWithDatabaseScan(
    table: TableName,
    query: DatabaseQuery,
    work: (scan: RowScan) => Promise<unknown>,
  ): Promise<boolean> {
    const apiRow = await query.readNewestApiRow();
    if (!apiRow) return false;
    await this.bulkReader.runSession(query.target, async (selectRows) => {
      const scan = new DatabaseScan(query, TABLES[table].key, selectRows);
      await scan.assertMatchesApi(apiRow);
      await work(scan);
    });
    return true;
  }

  private async tryDatabasePass(table: TableName, query: DatabaseQuery, rowLimit?: number): Promise<boolean> {
    if (!this.bulkReader.isConfigured(query.target)) return false;
    // The session's snapshot is taken before its pass starts.
    const startedAt = Date.now();
    const { generation } = await (await this.storageProvider.getStorage()).getState(table);
    try {
      return await this.runWithDatabaseScan(table, query, (scan) =>
        this.runPass(table, 'database', scan, rowLimit, { startedAt, generation }),
      );
    } catch (error) {
      const isDatabaseFault = error instanceof ToolError || error instanceof z.ZodError;
      if (!isDatabaseFault || CallScope.getCurrent().signal?.aborted) throw error;
      const reason = error instanceof ToolError ? error.message : 'a row has an unexpected form';
      this.logger.warn({ msg: 'loading through the API instead of the database', table, reason });
      return false;
    }
  }

  private async runPass(
    table: TableName,
    source: SourceKind,
    scan: RowScan,
    rowLimit = Infinity,
    start?: Pick<Pass, 'startedAt' | 'generation'>,
  ): Promise<void> {
    const storage = await this.storageProvider.getStorage();
    const state = await storage.getState(table);
    const now = Date.now();
    const pass: Pass =
      state.pass?.source === source && isRecent(state.pass.updatedAt, now - MAX_PAUSE_MS)
        ? state.pass
        : {
            source,
            generation: state.generation,
            startedAt: now,
            ...start,
            updatedAt: now,
            rowCount: 0,
            position: await scan.startScan(),
          };
    await storage.updateState(table, () => ({ pass }));

    pass.rowCount = pass.position.read;
    const maxRowCount = pass.rowCount + rowLimit;
    let isComplete: boolean;
    try {
      isComplete = await scan.resumeScan(pass.position, async (rows, range) => {
        pass.updatedAt = Date.now();
        pass.rowCount += rows.length;
        await storage.replaceRows(table, range, rows, { pass });
        // SQLite is synchronous, and other calls must get their turn.
        await setImmediate();
        return pass.rowCount < maxRowCount;
      });
    } catch (error) {
      // The position of the missing rows is unknown, so such a pass cannot be resumed.
      const isResumable = !hasFailureReason(error, 'incomplete');
      await storage.updateState(table, (current) => ({
        pass: isResumable && current.pass ? pass : undefined,
      }));
      throw error;
    }
    if (isComplete && !state.loaded) await storage.updateStatistics(table);
    const { startedAt } = pass;
    const loaded = { asOf: startedAt, patchedAt: startedAt, finishedAt: Date.now(), lastPass: pass };
    // Without a pass of its own in the state, another installation has taken the table over.
    await storage.updateState(table, (current) =>
      !current.pass ? {} : isComplete ? { loaded, pass: undefined } : { pass },
    );
  }
}

import { Injectable } from '@nestjs/common';
import { HOUR_MS } from '../common/time.js';
import { Settings } from '../settings/settings.js';
import { type ReadContext, ToolError } from '../toolkit/index.js';
import { LoadingError } from './loading-error.js';
import { StorageProvider } from './storage/storage-provider.js';
import { getPollingMaxAgeMs, meetsRequirement, type Requirement } from './sync/freshness.js';
import { OwnWrites } from './sync/own-writes.js';
import { TableWaiter } from './sync/table-waiter.js';
import { type TableStatus, toStatus } from './table-status.js';
import { type ReadModelDatabase, type TableName, TABLES } from './tables.js';

export interface QueryOptions {
  /** Every table that the query reads. Their systems must be configured. */
  tables: readonly TableName[];
  /** Reads the tables whole first. */
  fresh?: boolean;
  /** By default `HQ_MCP_READ_MODEL_MAX_AGE_MS`. */
  maxAgeMs?: number;
  /** The end of the period in question. Once it has passed, tables that were read before it are refreshed. */
  periodEnd?: Temporal.ZonedDateTime;
  /** The query repeats on a schedule, so it accepts an older copy of a table that is slow to load. */
  isPolling?: boolean;
  /** Pauses each table's load after about this many rows. */
  rowLimit?: number;
}

export interface QueryResult<T> {
  value: T;
  /** UTC, in ISO 8601: when the oldest of the tables was read. */
  as_of: string;
}

/** Local copies of the business's tables, for questions about all customers. See docs/read-model.md. */
@Injectable()
export class ReadModel {
  constructor(
    private readonly settings: Settings,
    private readonly storageProvider: StorageProvider,
    private readonly waiter: TableWaiter,
    private readonly ownWrites: OwnWrites,
  ) {}

  /**
   * Runs `query` on one snapshot of complete, recent tables. It throws `UpstreamError` if they cannot be loaded before
   * the deadline, so pass it to `context.readSource`. Queries take turns: `query` must await only `database`.
   */
  async runQuery<T>(
    options: QueryOptions,
    context: ReadContext,
    query: (database: ReadModelDatabase) => Promise<T>,
  ): Promise<QueryResult<T>> {
    await this.storageProvider.leaveFallbackIfPossible();
    return this.storageProvider.runWithFallback(() => this.refreshAndQuery(options, context, query));
  }

  getStatus(table: TableName): Promise<TableStatus> {
    return this.storageProvider.runWithFallback(async () =>
      toStatus(table, await (await this.storageProvider.getStorage()).getState(table)),
    );
  }

  private async refreshAndQuery<T>(
    options: QueryOptions,
    context: ReadContext,
    query: (database: ReadModelDatabase) => Promise<T>,
  ): Promise<QueryResult<T>> {
    const { tables } = options;
    const startedAt = Date.now();
    const requirements = new Map<TableName, Requirement>();
    for (const table of tables) requirements.set(table, await this.requestTable(table, options));
    await this.waiter.waitForTables(requirements, context, options.rowLimit);
    for (const table of tables) await this.ownWrites.patchTable(table, startedAt);

    const storage = await this.storageProvider.getStorage();
    return storage.runInSnapshot(async (database) => {
      let asOf = Infinity;
      for (const [table, requirement] of requirements) {
        const state = await storage.getState(table, database);
        if (!state.loaded || !meetsRequirement(state, requirement))
          throw new LoadingError([toStatus(table, state)]);
        asOf = Math.min(asOf, state.loaded.asOf);
      }
      return { value: await query(database), as_of: new Date(asOf).toISOString() };
    });
  }

  private async requestTable(table: TableName, options: QueryOptions): Promise<Requirement> {
    const {
      fresh = false,
      isPolling = false,
      maxAgeMs = this.settings.values.HQ_MCP_READ_MODEL_MAX_AGE_MS,
    } = options;
    const { system } = TABLES[table];
    if (!this.settings.hasBackend(system))
      throw new ToolError('invalid_input', `The ${table} table requires ${system}, which is not configured`);
    const storage = await this.storageProvider.getStorage();
    const state = await storage.getState(table);
    // A demanded pass that has not finished may cover the writes, and demanding another could repeat forever.
    const isPassDemanded = state.generation > (state.loaded?.lastPass.generation ?? 0);
    const invalidate = fresh || (!isPassDemanded && (await this.ownWrites.needsPass(table)));
    if (invalidate || Math.abs(Date.now() - (isPolling ? state.polledAt : state.usedAt)) > HOUR_MS)
      await storage.markUsed(table, invalidate, isPolling);
    const { generation } = invalidate ? await storage.getState(table) : state;
    const periodEndMs = options.periodEnd?.epochMilliseconds ?? Infinity;
    return {
      generation,
      readSince: periodEndMs < Date.now() ? periodEndMs : undefined,
      finishedSince: Date.now() - (isPolling ? getPollingMaxAgeMs(state, maxAgeMs) : maxAgeMs),
    };
  }
}

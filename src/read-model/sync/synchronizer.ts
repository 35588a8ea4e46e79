import { setTimeout } from 'node:timers/promises';
import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import PQueue from 'p-queue';
import { HOUR_MS } from '../../common/time.js';
import { Store } from '../../store/store.js';
import { CallScope } from '../../upstream/call-scope.js';
import { StorageProvider } from '../storage/storage-provider.js';
import { type TableName, TABLE_NAMES, TABLES } from '../tables.js';
import { meetsRequirement, type Requirement } from './freshness.js';
import { type LoadOptions, TableLoader } from './table-loader.js';

export type Requirements = ReadonlyMap<TableName, Requirement>;

interface SyncOptions extends LoadOptions {
  /** A refresh stops when all of its callers have cancelled. */
  signal?: AbortSignal;
}

interface Refresh {
  finished: Promise<void>;
  cancellation: AbortController;
  waiterCount: number;
}

const REFRESH_TIMEOUT_MS = 2 * HOUR_MS;
const LOCK_POLL_INTERVAL_MS = 200;

/**
 * Runs one refresh at a time against each system, across all processes. A refresh does not belong to the call that
 * started it: concurrent callers share it, and it goes on after their deadlines.
 */
@Injectable()
export class Synchronizer implements OnModuleDestroy {
  private readonly shutdown = new AbortController();
  private readonly queues = { shm: new PQueue({ concurrency: 1 }), remna: new PQueue({ concurrency: 1 }) };
  private readonly refreshes = new Map<TableName, Refresh>();

  constructor(
    private readonly store: Store,
    private readonly storageProvider: StorageProvider,
    private readonly loader: TableLoader,
  ) {}

  /** Resolves when every table meets its requirement, or has read `rowLimit` rows. */
  async synchronizeTables(requirements: Requirements, options: SyncOptions): Promise<void> {
    const tablesBySystem = Map.groupBy(TABLE_NAMES, (table) => TABLES[table].system);
    const outcomes = await Promise.allSettled(
      tablesBySystem.values().map(async (tables) => {
        for (const table of tables) {
          const requirement = requirements.get(table);
          if (requirement) await this.synchronizeTable(table, requirement, options);
        }
      }),
    );
    for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
  }

  /** An interrupted pass saves its position, from which the next process resumes. */
  async onModuleDestroy(): Promise<void> {
    this.shutdown.abort();
    await Promise.allSettled(this.refreshes.values().map(({ finished }) => finished));
  }

  private async synchronizeTable(
    table: TableName,
    requirement: Requirement,
    options: SyncOptions,
  ): Promise<void> {
    for (let isFirstAttempt = true; !(await this.isMet(table, requirement)); isFirstAttempt = false) {
      options.signal?.throwIfAborted();
      const running = this.refreshes.get(table);
      const refresh = running ?? this.startRefresh(table, requirement, options);
      const leave = (): void => {
        if (--refresh.waiterCount === 0) refresh.cancellation.abort();
      };
      refresh.waiterCount++;
      options.signal?.addEventListener('abort', leave);
      try {
        await refresh.finished;
      } catch (error) {
        // The cause of an earlier caller's failure may have passed.
        if (running && isFirstAttempt) continue;
        throw error;
      } finally {
        options.signal?.removeEventListener('abort', leave);
      }
      if (options.rowLimit !== undefined) return;
    }
  }

  private startRefresh(table: TableName, requirement: Requirement, options: LoadOptions): Refresh {
    const cancellation = new AbortController();
    const signal = AbortSignal.any([this.shutdown.signal, cancellation.signal]);
    const finished = this.queues[TABLES[table].system]
      .add(() => this.refreshWithLock(table, requirement, { ...options, signal }))
      .finally(() => this.refreshes.delete(table));
    const refresh = { finished, cancellation, waiterCount: 0 };
    this.refreshes.set(table, refresh);
    return refresh;
  }

  private async refreshWithLock(
    table: TableName,
    requirement: Requirement,
    options: SyncOptions,
  ): Promise<void> {
    const { signal } = options;
    const refreshIfDue = async (): Promise<true> => {
      if (await this.isMet(table, requirement)) return true;
      await CallScope.runInScope({ timeoutMs: REFRESH_TIMEOUT_MS, signal }, () =>
        this.loader.refreshTable(table, options),
      );
      return true;
    };
    const { connections } = await this.storageProvider.getStorage();
    if (connections.kind === 'memory') {
      await refreshIfDue();
      return;
    }
    const lockName = `read-model:${TABLES[table].system}`;
    while (!(await this.store.tryRunWithLock(lockName, refreshIfDue))) {
      await setTimeout(LOCK_POLL_INTERVAL_MS, undefined, { signal });
      if (await this.isMet(table, requirement)) return;
    }
  }

  private async isMet(table: TableName, requirement: Requirement): Promise<boolean> {
    this.shutdown.signal.throwIfAborted();
    return meetsRequirement(await (await this.storageProvider.getStorage()).getState(table), requirement);
  }
}

import { Injectable, Logger, type OnApplicationShutdown } from '@nestjs/common';
import { noop } from 'es-toolkit';
import { Settings } from '../../settings/settings.js';
import { StoreError } from '../../store/store-errors.js';
import { Store } from '../../store/store.js';
import type { TableStorage } from './table-storage.js';

/** Opens the storage on first use, so that start-up does not load Kysely. While the store is down, it is in memory. */
@Injectable()
export class StorageProvider implements OnApplicationShutdown {
  private readonly logger = new Logger('ReadModel');
  private sharedStorage: Promise<TableStorage> | undefined;
  private memoryStorage: Promise<TableStorage> | undefined;

  constructor(
    private readonly settings: Settings,
    private readonly store: Store,
  ) {}

  getStorage(): Promise<TableStorage> {
    if (this.memoryStorage) return this.memoryStorage;
    return (this.sharedStorage ??= import('./open-storage.js')
      .then(({ openSharedStorage }) => openSharedStorage(this.settings, this.store))
      .catch((error: unknown) => {
        this.sharedStorage = undefined;
        throw error;
      }));
  }

  /** Runs `work` again on tables in memory if it failed because the store is down. */
  async runWithFallback<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof StoreError) || (await this.isStoreAvailable())) throw error;
      if (!this.memoryStorage)
        this.logger.warn({ msg: 'keeping the read model in memory', reason: error.message });
      this.memoryStorage ??= import('./open-storage.js').then(({ openMemoryStorage }) => openMemoryStorage());
      return work();
    }
  }

  /** Once the store is back, writes can be confirmed, which only the shared tables follow. */
  async leaveFallbackIfPossible(): Promise<void> {
    // Not closed, because other calls may be using it. The garbage collector frees it.
    if (this.memoryStorage && (await this.isStoreAvailable())) this.memoryStorage = undefined;
  }

  async onApplicationShutdown(): Promise<void> {
    for (const storage of [this.sharedStorage, this.memoryStorage])
      await storage?.then(({ connections }) => connections.close(), noop);
  }

  private isStoreAvailable(): Promise<boolean> {
    return this.store.assertWritable().then(
      () => true,
      () => false,
    );
  }
}

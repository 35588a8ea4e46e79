import { AsyncLocalStorage } from 'node:async_hooks';
import { randomUUID } from 'node:crypto';
import { noop } from 'es-toolkit';
import type { Variables } from '../settings/variables.js';
import { Lease } from './locks/lease.js';
import { LockQueue } from './locks/lock-queue.js';
import { getStatePaths, type PathSettings } from './state-paths.js';
import type { Database } from './tables.js';

type StoreSettings = PathSettings & Pick<Variables, 'HQ_MCP_DATABASE_URL'>;

/** The database and the locks that all processes of an installation share. */
export class Store {
  private database: Promise<Database> | undefined;
  private readonly lockQueue = new LockQueue();
  private readonly heldLeases = new AsyncLocalStorage<Lease[]>();
  /** Kept between attempts, since a lease frees an abandoned lock only after observing it for a while. */
  private readonly waitingLeases = new Map<string, Lease>();

  constructor(private readonly settings: StoreSettings) {}

  /** Connects and migrates on first use and again after a failure, so that a process starts without its database. */
  getDatabase(): Promise<Database> {
    return (this.database ??= this.openDatabase().catch((error: unknown) => {
      this.database = undefined;
      throw error;
    }));
  }

  /** Durable when it resolves. `work` must query only `transaction`: SQLite has one connection. */
  async runTransaction<T>(work: (transaction: Database) => Promise<T>): Promise<T> {
    return (await this.getDatabase()).transaction().execute(work);
  }

  /** Like `runTransaction`, but it commits only while the caller still holds the locks that it runs under. */
  runFencedTransaction<T>(work: (transaction: Database) => Promise<T>): Promise<T> {
    const leases = this.heldLeases.getStore() ?? [];
    return this.runTransaction(async (transaction) => {
      for (const lease of leases) await lease.assertHeld(transaction);
      return work(transaction);
    });
  }

  /** Runs `work` while holding every named lock, or throws `LockTimeoutError`. */
  async runWithLocks<T>(lockNames: readonly string[], work: () => Promise<T>): Promise<T> {
    const lease = new Lease(await this.getDatabase());
    return this.lockQueue.runWithLocks(lockNames, lease, () => this.runWithLease(lease, work));
  }

  /** Like `runWithLocks`, but returns undefined at once while another holder has the lock. */
  async tryRunWithLock<T>(lockName: string, work: () => Promise<T>): Promise<T | undefined> {
    const lease = this.waitingLeases.get(lockName) ?? new Lease(await this.getDatabase());
    this.waitingLeases.delete(lockName);
    if (!(await lease.tryAcquire(lockName))) return void this.waitingLeases.set(lockName, lease);
    return this.runWithLease(lease, work).finally(() => lease.releaseAll());
  }

  /** Takes and releases a lock, which writes a row. */
  assertWritable(): Promise<void> {
    return this.runWithLocks([`probe:${randomUUID()}`], () =>
      this.runFencedTransaction(() => Promise.resolve()),
    );
  }

  async close(): Promise<void> {
    await this.database?.then((database) => database.destroy(), noop);
  }

  /** The last of Nest's hooks, so that applies in flight have been journalled. */
  onApplicationShutdown(): Promise<void> {
    return this.close();
  }

  private async runWithLease<T>(lease: Lease, work: () => Promise<T>): Promise<T> {
    return this.heldLeases.run([...(this.heldLeases.getStore() ?? []), lease], work);
  }

  /** Imported here, so that start-up loads neither Kysely nor a driver. */
  private async openDatabase(): Promise<Database> {
    const url = this.settings.HQ_MCP_DATABASE_URL;
    return url
      ? (await import('./postgres/open-postgres.js')).openPostgres(url)
      : (await import('./sqlite/open-sqlite.js')).openSqlite(getStatePaths(this.settings));
  }
}

import { randomUUID } from 'node:crypto';
import { noop } from 'es-toolkit';
import pRetry from 'p-retry';
import { INSERT_BATCH_SIZE, toIndexKey } from '../columns.js';
import { StoreError } from '../store-errors.js';
import type { Database, Tables } from '../tables.js';
import type { LockHolder } from './lock-queue.js';

const HEARTBEAT_INTERVAL_MS = 2000;
/** How long a waiter must see the same heartbeat before it frees the lease. */
const LEASE_TIMEOUT_MS = 10_000;
const RELEASE_RETRY_OPTIONS = { retries: 8, minTimeout: 100, maxTimeout: 2000, unref: true };

/**
 * Locks as rows of `hq_locks`. The holder increments a counter, and waiters time it on their own monotonic
 * clocks, so a lease depends on neither a database session nor any wall clock.
 */
export class Lease implements LockHolder {
  private readonly id = randomUUID();
  private readonly lockNames: string[] = [];
  private heartbeatTimer: NodeJS.Timeout | undefined;
  private observed: (Tables['hq_locks'] & { since: number }) | undefined;

  constructor(private readonly database: Database) {}

  async tryAcquire(lockName: string): Promise<boolean> {
    const name = toIndexKey(lockName);
    const inserted = await this.database
      .insertInto('hq_locks')
      .values({ name, lease_id: this.id, heartbeat: 0 })
      .onConflict((conflict) => conflict.doNothing())
      .returning('name')
      .executeTakeFirst();
    if (!inserted) {
      await this.freeIfAbandoned(name);
      return false;
    }
    this.addHeldLocks([lockName]);
    return true;
  }

  async tryAcquireAll(lockNames: string[]): Promise<boolean> {
    if (lockNames.length > INSERT_BATCH_SIZE) return false;
    const inserted = await this.database
      .insertInto('hq_locks')
      .values(lockNames.map((name) => ({ name: toIndexKey(name), lease_id: this.id, heartbeat: 0 })))
      .onConflict((conflict) => conflict.doNothing())
      .returning('name')
      .execute();
    const isAcquired = inserted.length === lockNames.length;
    if (isAcquired) this.addHeldLocks(lockNames);
    else await this.deleteRows();
    return isAcquired;
  }

  /** The update also keeps waiters from freeing the lease until `transaction` ends. */
  async assertHeld(transaction: Database): Promise<void> {
    if ((await this.sendHeartbeat(transaction)) === this.lockNames.length) return;
    throw new StoreError(
      `The lease on ${this.lockNames.join(', ')} was not renewed for ${LEASE_TIMEOUT_MS} ms. Nothing was sent; try again.`,
      { code: 'lock lost' },
    );
  }

  /** Never throws. Rows that it cannot delete time out like those of a killed process. */
  async releaseAll(): Promise<void> {
    clearInterval(this.heartbeatTimer);
    await this.deleteRows().catch(
      () => void pRetry(() => this.deleteRows(), RELEASE_RETRY_OPTIONS).catch(noop),
    );
  }

  private addHeldLocks(lockNames: string[]): void {
    this.lockNames.push(...lockNames);
    this.heartbeatTimer ??= setInterval(
      () => void this.sendHeartbeat(this.database).catch(noop),
      HEARTBEAT_INTERVAL_MS,
    ).unref();
  }

  private deleteRows(): Promise<unknown> {
    return this.database.deleteFrom('hq_locks').where('lease_id', '=', this.id).execute();
  }

  private async sendHeartbeat(database: Database): Promise<number> {
    const { numUpdatedRows } = await database
      .updateTable('hq_locks')
      .set((row) => ({ heartbeat: row('heartbeat', '+', 1) }))
      .where('lease_id', '=', this.id)
      .executeTakeFirstOrThrow();
    return Number(numUpdatedRows);
  }

  private async freeIfAbandoned(name: string): Promise<void> {
    const row = await this.database
      .selectFrom('hq_locks')
      .selectAll()
      .where('name', '=', name)
      .executeTakeFirst();
    const { observed } = this;
    if (!row || row.lease_id !== observed?.lease_id || row.heartbeat !== observed.heartbeat) {
      this.observed = row && { ...row, since: performance.now() };
    } else if (performance.now() - observed.since >= LEASE_TIMEOUT_MS) {
      // The locks that it took later have lower counters, and are freed with this one.
      await this.database
        .deleteFrom('hq_locks')
        .where('lease_id', '=', row.lease_id)
        .where('heartbeat', '<=', row.heartbeat)
        .where((builder) =>
          builder.exists(
            builder
              .selectFrom('hq_locks')
              .select('name')
              .where((candidate) => candidate.and(row)),
          ),
        )
        .execute();
    }
  }
}

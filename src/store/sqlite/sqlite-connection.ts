import type { DatabaseSync, SQLInputValue, StatementSync } from 'node:sqlite';
import { delay, random, zipObject } from 'es-toolkit';
import type { QueryResult } from 'kysely';
import { LRUCache } from 'lru-cache';
import type { Connection } from '../create-database.js';
import { StoreError } from '../store-errors.js';

const SQLITE_BUSY = 5;
const SQLITE_CONSTRAINT_TRIGGER = 1811;
const MAX_RETRY_INTERVAL_MS = 25;

interface SqliteError extends Error {
  errcode?: number;
  errstr?: string;
}

/** Waits for other processes by retrying, because SQLite's own busy timeout would block the event loop. */
export class SqliteConnection implements Connection {
  private readonly statements = new LRUCache<string, StatementSync>({ max: 100 });

  constructor(
    private readonly handle: DatabaseSync,
    public busyTimeoutMs: number,
  ) {}

  async runStatement(sql: string, parameters: readonly unknown[] = []): Promise<QueryResult<unknown>> {
    const deadline = performance.now() + this.busyTimeoutMs;
    for (let intervalMs = 2; ; intervalMs = Math.min(2 * intervalMs, MAX_RETRY_INTERVAL_MS)) {
      try {
        return this.executeStatement(sql, parameters as SQLInputValue[]);
      } catch (error) {
        const isBusy = (((error as SqliteError).errcode ?? 0) & 0xff) === SQLITE_BUSY;
        if (!isBusy || performance.now() >= deadline) throw toStoreError(error);
      }
      await delay(random(intervalMs / 2, intervalMs));
    }
  }

  release(): void {}

  private executeStatement(sql: string, parameters: SQLInputValue[]): QueryResult<unknown> {
    const statement = this.statements.get(sql) ?? this.handle.prepare(sql);
    this.statements.set(sql, statement);
    const names = statement.columns().map(({ name }) => name);
    if (names.length === 0)
      return { rows: [], numAffectedRows: BigInt(statement.run(...parameters).changes) };
    // The driver's own row objects are hash tables, which take twice the time to build.
    statement.setReturnArrays(true);
    return {
      rows: (statement.all(...parameters) as unknown as unknown[][]).map((values) =>
        zipObject(names, values),
      ),
    };
  }
}

export function toStoreError(error: unknown): StoreError {
  const { errcode, errstr, message } = error as SqliteError;
  // Our triggers state their own remedy.
  const remedy =
    errcode === SQLITE_CONSTRAINT_TRIGGER
      ? message
      : 'Check the permissions and free space of the SQLite files in HQ_MCP_STATE_DIR and HQ_MCP_SNAPSHOT_DIR.';
  return new StoreError(remedy, Object.assign(new Error(message, { cause: error }), { code: errstr }));
}

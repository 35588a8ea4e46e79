import { closeSync, existsSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { SqliteAdapter, SqliteIntrospector, SqliteQueryCompiler } from 'kysely';
import { createPrivateDirectory, PRIVATE_FILE_MODE, syncDirectory } from '../../common/private-files.js';
import { createDatabase } from '../create-database.js';
import { Format1Files } from '../migrations/format-1-files.js';
import { MIGRATION_TIMEOUT_MS, runMigrations } from '../migrations/migrate.js';
import { createPlanTable } from '../migrations/schema.js';
import { listSqliteMigrations } from '../migrations/sqlite-migrations.js';
import type { StatePaths } from '../state-paths.js';
import { wrapFilesystemErrors } from '../store-errors.js';
import type { Database } from '../tables.js';
import { SqliteConnection, toStoreError } from './sqlite-connection.js';

const BUSY_TIMEOUT_MS = 15_000;

/** `hq_plans` is in an attached file, which `HQ_MCP_SNAPSHOT_DIR` locates. At-most-once does not rest on that file. */
export async function openSqlite(paths: StatePaths): Promise<Database> {
  await wrapFilesystemErrors('HQ_MCP_STATE_DIR', () => createPrivateFile(paths.databaseFile));
  await wrapFilesystemErrors('HQ_MCP_SNAPSHOT_DIR or HQ_MCP_STATE_DIR', () =>
    createPrivateFile(paths.planDatabaseFile),
  );
  const handle = openHandle(paths.databaseFile);
  // Another process may be migrating.
  const connection = new SqliteConnection(handle, MIGRATION_TIMEOUT_MS);
  const database = createSqliteDatabase(handle, connection);
  try {
    await connection.runStatement('ATTACH DATABASE ? AS plans', [paths.planDatabaseFile]);
    for (const schema of ['main', 'plans']) {
      await connection.runStatement(`PRAGMA ${schema}.journal_mode = WAL`);
      await connection.runStatement(`PRAGMA ${schema}.synchronous = FULL`);
      await connection.runStatement(`PRAGMA ${schema}.journal_size_limit = ${2 ** 26}`);
    }
    await createPlanTable(database, 'plans.');
    const format1Files = new Format1Files(paths);
    await wrapFilesystemErrors('HQ_MCP_STATE_DIR', async () => {
      await runMigrations(database, listSqliteMigrations(format1Files));
      // The transaction excludes other processes.
      if (format1Files.isStaged()) await database.transaction().execute(() => format1Files.archiveFiles());
    });
  } catch (error) {
    handle.close();
    throw error;
  }
  connection.busyTimeoutMs = BUSY_TIMEOUT_MS;
  return database;
}

/** A transaction that writes must not be deferred, because it could fail when it upgrades to a write lock. */
export function createSqliteDatabase(
  handle: DatabaseSync,
  connection: SqliteConnection,
  beginStatement = 'BEGIN IMMEDIATE',
): Database {
  return createDatabase(
    {
      createAdapter: () => new SqliteAdapter(),
      createQueryCompiler: () => new SqliteQueryCompiler(),
      createIntrospector: (instance) => new SqliteIntrospector(instance),
    },
    {
      beginStatement,
      connect: () => Promise.resolve(connection),
      close: () => Promise.resolve(handle.close()),
    },
  );
}

export function openHandle(path: string): DatabaseSync {
  try {
    return new DatabaseSync(path);
  } catch (error) {
    throw toStoreError(error);
  }
}

/** SQLite gives its `-wal` and `-shm` files the same mode. */
export async function createPrivateFile(path: string): Promise<void> {
  await createPrivateDirectory(dirname(path));
  // Closing a descriptor of a file that is in use would drop this process's POSIX locks on it.
  if (existsSync(path)) return;
  closeSync(openSync(path, 'a', PRIVATE_FILE_MODE));
  await syncDirectory(dirname(path));
}

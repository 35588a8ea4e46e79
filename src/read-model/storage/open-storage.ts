import { readdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { noop } from 'es-toolkit';
import { computeHash } from '../../common/hash.js';
import { DAY_MS } from '../../common/time.js';
import type { Settings } from '../../settings/settings.js';
import { runStatements } from '../../store/migrations/migrate.js';
import { createPrivateFile, createSqliteDatabase, openHandle } from '../../store/sqlite/open-sqlite.js';
import { SqliteConnection } from '../../store/sqlite/sqlite-connection.js';
import { StoreError } from '../../store/store-errors.js';
import type { Store } from '../../store/store.js';
import { READ_MODEL_TABLES } from '../../store/table-groups/read-model-tables.js';
import type { Database } from '../../store/tables.js';
import { type Connections, TableStorage } from './table-storage.js';

const BUSY_TIMEOUT_MS = 15_000;
const UNUSED_FILE_LIFETIME_MS = 30 * DAY_MS;
const SCHEMA_STATEMENTS = READ_MODEL_TABLES.statements.map((statement) =>
  statement.replace(/^CREATE \w+/, '$& IF NOT EXISTS'),
);

/** Beside SQLite the tables have a file of their own, so that a load never holds up a plan or the journal. */
export async function openSharedStorage(settings: Settings, store: Store): Promise<TableStorage> {
  const { values } = settings;
  const [shmId, panelId] = [settings.getInstallationId('shm'), settings.getInstallationId('remna')];
  const installations = {
    shm: computeHash([shmId, values.HQ_MCP_SHM_TZ ?? null]),
    remna: computeHash([panelId, shmId, values.HQ_MCP_PANEL_PREFIXES ?? null, values.HQ_MCP_PANEL_NAMING]),
  };
  if (values.HQ_MCP_DATABASE_URL) {
    const database = await store.getDatabase();
    const close = (): Promise<void> => Promise.resolve();
    return new TableStorage({ kind: 'postgres', writer: database, reader: database, close }, installations);
  }
  const directory = join(values.HQ_MCP_STATE_DIR, 'read-model');
  const name = computeHash([installations, SCHEMA_STATEMENTS]).slice(0, 16);
  const connections = await openFile(directory, name).catch((error: unknown) => {
    throw new StoreError(
      `Check the permissions and free space of ${directory}, or delete it: it is rebuilt on demand.`,
      error instanceof StoreError ? error.cause : error,
    );
  });
  return new TableStorage(connections, installations);
}

export async function openMemoryStorage(): Promise<TableStorage> {
  const database = await openWriter(':memory:');
  const close = (): Promise<void> => database.destroy();
  return new TableStorage(
    { kind: 'memory', writer: database, reader: database, close },
    { shm: 'shm', remna: 'remna' },
  );
}

async function openFile(directory: string, name: string): Promise<Connections> {
  const path = join(directory, `${name}.sqlite`);
  await createPrivateFile(path);
  await deleteUnusedFiles(directory, name).catch(noop);
  const writer = await openWriter(path);
  const reader = connect(path, 'BEGIN');
  const close = async (): Promise<void> => {
    await reader.destroy();
    await writer.destroy();
  };
  return { kind: 'sqlite', writer, reader, close };
}

async function openWriter(path: string): Promise<Database> {
  const database = connect(path);
  try {
    // A power cut can lose the last transactions, but cannot corrupt the file.
    await runStatements(
      database,
      'PRAGMA journal_mode = WAL',
      'PRAGMA synchronous = NORMAL',
      `PRAGMA journal_size_limit = ${2 ** 26}`,
      'PRAGMA wal_autocheckpoint = 8000',
      'PRAGMA cache_size = -16000',
      'PRAGMA temp_store = MEMORY',
      'PRAGMA analysis_limit = 1000',
      ...SCHEMA_STATEMENTS,
    );
    return database;
  } catch (error) {
    await database.destroy();
    throw error;
  }
}

function connect(path: string, beginStatement?: string): Database {
  const handle = openHandle(path);
  return createSqliteDatabase(handle, new SqliteConnection(handle, BUSY_TIMEOUT_MS), beginStatement);
}

/** The files of earlier installations and releases. */
async function deleteUnusedFiles(directory: string, currentName: string): Promise<void> {
  const fileNames = (await readdir(directory)).filter((each) => /^[\da-f]{16}\.sqlite/.test(each));
  for (const [name, group] of Map.groupBy(fileNames, (fileName) => fileName.slice(0, 16))) {
    if (name === currentName) continue;
    const paths = group.map((fileName) => join(directory, fileName));
    const stats = await Promise.all(paths.map((path) => stat(path)));
    if (stats.every(({ mtimeMs }) => mtimeMs < Date.now() - UNUSED_FILE_LIFETIME_MS))
      await Promise.all(paths.map((path) => rm(path)));
  }
}

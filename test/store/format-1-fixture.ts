import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Kysely, PostgresDialect, sql } from 'kysely';
import pg from 'pg';
import { computeHash } from '../../src/common/hash.js';
import { buildClientRow } from '../../src/sandbox/shm/db/defaults.js';
import { startSandbox } from '../../src/sandbox/sandbox.js';
import { runMigrations } from '../../src/store/migrations/migrate.js';
import { POSTGRES_MIGRATIONS } from '../../src/store/migrations/postgres-migrations.js';
import type { Database } from '../../src/store/tables.js';
import { type Env, registerCleanup } from '../support/hq.js';

type PlanName = 'credited' | 'edited' | 'undone' | 'unclosed' | 'ready' | 'approved' | 'waiting';

/**
 * The caller `anna` credited client 9001 with 70, edited the template `greeting`, undid an edit of client 9001, and
 * lost the response to a credit of 30 for 9002. Plans are open for 9003 (ready), 9004 (approved) and 9005 (waiting).
 */
export interface Format1Fixture {
  planIds: Record<PlanName, string>;
  scanId: string;
  files: Record<string, string>;
  tables: Record<string, object[]>;
}

const ISO_TIME = /\d{4}-\d\d-\d\dT[\d:.]+(Z|\+00:00)/g;

/** A sandbox with the clients and the template that the fixtures concern. */
export async function startFixtureSandbox() {
  const sandbox = registerCleanup(await startSandbox({ clients: 0 }));
  while (sandbox.shm.clients.skipId() < 9000);
  const clients = [1, 2, 3, 4, 5].map((index) =>
    sandbox.shm.clients.insertRow(buildClientRow(`fixture${index}`)),
  );
  sandbox.shm.templates.set('greeting', { id: 'greeting', data: 'Bye\n', settings: null });
  return {
    ...sandbox,
    listBalances: () => clients.map(({ balance }) => balance),
    setBalance: (userId: number, balance: number) =>
      sandbox.shm.clients.updateRow(clients[userId - 9001], { balance }),
  };
}

/** Writes the fixture to the store that `env` names, as if it had just been made against `env`'s backends. */
export async function installFixture(env: Env): Promise<Format1Fixture> {
  const fixture = readFixture(env.HQ_MCP_DATABASE_URL ? 'postgres' : 'files', env);
  if (env.HQ_MCP_DATABASE_URL) await insertTables(env.HQ_MCP_DATABASE_URL, fixture.tables);
  else writeFiles(env, fixture.files);
  return fixture;
}

function writeFiles(env: Env, files: Record<string, string>) {
  const stateDirectory = env.HQ_MCP_STATE_DIR!;
  const directories = { plans: env.HQ_MCP_SNAPSHOT_DIR, backups: env.HQ_MCP_BACKUP_DIR };
  for (const [name, content] of Object.entries(files)) {
    const [directory, fileName] = name.split('/');
    const path = fileName
      ? join(directories[directory] ?? join(stateDirectory, directory), fileName)
      : (env.HQ_MCP_AUDIT_PATH ?? join(stateDirectory, name));
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    writeFileSync(path, content, { mode: 0o600 });
  }
}

function readFixture(kind: string, env: Env): Format1Fixture {
  const text = readFileSync(new URL(`fixtures/format-1-${kind}.json`, import.meta.url), 'utf8');
  const { writtenAt, shmUrl, remnaUrl } = JSON.parse(text);
  const shiftMs = Date.now() - Date.parse(writtenAt);
  const getScanPrefix = (...urls: unknown[]) => computeHash(urls.join(' ')).slice(0, 12);
  return JSON.parse(
    text
      .replace(ISO_TIME, (time) => new Date(Date.parse(time) + shiftMs).toISOString())
      .replace(/(?<=expiresAt\\":)\d+/g, (timeMs) => String(Number(timeMs) + shiftMs))
      .replaceAll(shmUrl, env.SHM_BASE_URL ?? shmUrl)
      .replaceAll(getScanPrefix(shmUrl, remnaUrl), getScanPrefix(env.SHM_BASE_URL, env.REMNA_BASE_URL)),
  );
}

async function insertTables(
  url: string,
  { hq_migrations: _migrations, ...tables }: Format1Fixture['tables'],
) {
  const pool = new pg.Pool({ connectionString: url });
  const database: Database = new Kysely({ dialect: new PostgresDialect({ pool }) });
  await runMigrations(database, POSTGRES_MIGRATIONS.slice(0, 1));
  for (const [name, rows] of Object.entries(tables)) {
    const table = sql.table(name);
    await sql`INSERT INTO ${table} OVERRIDING USER VALUE
      SELECT * FROM json_populate_recordset(NULL::${table}, ${JSON.stringify(rows)})`.execute(database);
  }
  await database.destroy();
}

import { noop } from 'es-toolkit';
import { sql as storeSql } from 'kysely';
import { BackendPostgres } from 'openworkflow/postgres';
import postgres from 'postgres';
import type { StoreUrl } from '../../settings/store-url.js';
import { runStatements } from '../../store/migrations/migrate.js';
import { TLS_OPTIONS } from '../../store/postgres/postgres-pool.js';
import type { Store } from '../../store/store.js';
import type { Database } from '../../store/tables.js';
import type { EngineStorage } from './engine-storage.js';

const OWN_SCHEMA = 'hq_workflows';
/** Without prepared statements, it works through a pooler in transaction mode. */
const CONNECTION_OPTIONS = {
  prepare: false,
  max: 2,
  connect_timeout: 5,
  idle_timeout: 20,
  fetch_types: false,
};

export async function openPostgresStorage(
  url: StoreUrl,
  store: Store,
  namespaceId: string,
): Promise<EngineStorage> {
  const { address, login, password, sslMode } = url;
  const connectionUrl = new URL(`postgres://${address.host}${address.pathname}`);
  Object.assign(connectionUrl, {
    username: encodeURIComponent(login),
    password: encodeURIComponent(password),
  });
  // The driver has no mode that skips only the host name, and verifies everything for any other value.
  const driverSslMode = sslMode === 'allow' ? 'prefer' : sslMode;
  connectionUrl.search = String(new URLSearchParams({ sslmode: driverSslMode, prepare: 'false' }));

  // The engine's migrations take no lock, and only `connect` runs them.
  const schema = await store.runWithLocks(['job-engine:migration'], async () => {
    const name = await prepareSchema(await store.getDatabase());
    await (await BackendPostgres.connect(connectionUrl.href, { schema: name })).stop();
    return name;
  });
  const sql = postgres(connectionUrl.href, {
    ...CONNECTION_OPTIONS,
    ...(sslMode === 'verify-ca' && { ssl: TLS_OPTIONS[sslMode] }),
    transform: { column: { from: postgres.toCamel } },
    // The default prints to stdout, which is the transport under stdio.
    onnotice: noop,
  });
  return {
    backend: BackendPostgres.fromPool(sql, { namespaceId, schema }),
    deleteRuns: (updatedBefore) =>
      sql`DELETE FROM ${sql(schema)}.workflow_runs WHERE updated_at < ${updatedBefore}`,
  };
}

/** The store requires only the right to create tables, so without CREATE on the database its schema is shared. */
async function prepareSchema(database: Database): Promise<string> {
  const { rows } = await storeSql<{ name: string }>`
    SELECT current_schema() AS name WHERE NOT has_database_privilege(current_database(), 'CREATE')
  `.execute(database);
  if (!rows[0]) return OWN_SCHEMA;
  // This replaces the engine's migration 0, whose CREATE SCHEMA IF NOT EXISTS needs that privilege regardless.
  await runStatements(
    database,
    'CREATE TABLE IF NOT EXISTS openworkflow_migrations (version bigint PRIMARY KEY)',
    'INSERT INTO openworkflow_migrations VALUES (0) ON CONFLICT DO NOTHING',
  );
  return rows[0].name;
}

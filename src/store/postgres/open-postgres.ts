import { PostgresAdapter, PostgresIntrospector, PostgresQueryCompiler } from 'kysely';
import type { StoreUrl } from '../../settings/store-url.js';
import { createDatabase } from '../create-database.js';
import { MIGRATION_TIMEOUT_MS, runMigrations } from '../migrations/migrate.js';
import { lockPostgresSchema, POSTGRES_MIGRATIONS } from '../migrations/postgres-migrations.js';
import type { Database } from '../tables.js';
import { PostgresPool } from './postgres-pool.js';

const MAX_CONNECTIONS = 10;
const QUERY_TIMEOUT_MS = 15_000;

export async function openPostgres(url: StoreUrl): Promise<Database> {
  const migrationDatabase = createPostgresDatabase(new PostgresPool(url, 1, MIGRATION_TIMEOUT_MS));
  await runMigrations(migrationDatabase, POSTGRES_MIGRATIONS, lockPostgresSchema).finally(() =>
    migrationDatabase.destroy(),
  );
  return createPostgresDatabase(new PostgresPool(url, MAX_CONNECTIONS, QUERY_TIMEOUT_MS));
}

function createPostgresDatabase(pool: PostgresPool): Database {
  return createDatabase(
    {
      createAdapter: () => new PostgresAdapter(),
      createQueryCompiler: () => new PostgresQueryCompiler(),
      createIntrospector: (instance) => new PostgresIntrospector(instance),
    },
    pool,
  );
}

import { sql } from 'kysely';
import { StoreError } from '../store-errors.js';
import type { Database } from '../tables.js';

export const MIGRATION_TIMEOUT_MS = 10 * 60_000;

type Step = (transaction: Database) => Promise<void>;

/** A released migration never changes. */
export interface Migration {
  name: string;
  /** Each runs in a transaction. The last also records `name`, so the others must be idempotent. */
  steps: Step[];
}

/**
 * Applies the pending `migrations`, one process at a time. Kysely's migrator is not used, because it locks a
 * PostgreSQL session, and takes neither a lock nor a transaction in SQLite.
 */
export async function runMigrations(
  database: Database,
  migrations: Migration[],
  lockSchema?: Step,
): Promise<void> {
  // Without a lock, for the usual case. It fails if the table does not exist yet.
  const appliedNames = await listAppliedNames(database).catch((): string[] => []);
  assertKnownMigrations(appliedNames, migrations);
  for (const { name, steps } of migrations.filter((each) => !appliedNames.includes(each.name))) {
    for (const step of steps) {
      await database.transaction().execute(async (transaction) => {
        await lockSchema?.(transaction);
        await runStatements(
          transaction,
          'CREATE TABLE IF NOT EXISTS hq_migrations (name varchar(255) PRIMARY KEY, "timestamp" varchar(255) NOT NULL)',
        );
        const currentNames = await listAppliedNames(transaction);
        assertKnownMigrations(currentNames, migrations);
        if (currentNames.includes(name)) return;
        await step(transaction);
        if (step !== steps.at(-1)) return;
        await transaction
          .insertInto('hq_migrations')
          .values({ name, timestamp: new Date().toISOString() })
          .execute();
      });
    }
  }
}

export async function runStatements(database: Database, ...statements: string[]): Promise<void> {
  for (const statement of statements) await sql.raw(statement).execute(database);
}

async function listAppliedNames(database: Database): Promise<string[]> {
  return (await database.selectFrom('hq_migrations').select('name').execute()).map(({ name }) => name);
}

function assertKnownMigrations(appliedNames: string[], migrations: Migration[]): void {
  const unknownName = appliedNames.find((applied) => !migrations.some(({ name }) => name === applied));
  if (unknownName === undefined) return;
  throw new StoreError(`A later version of hq-mcp has applied migration ${unknownName}; run that version.`, {
    code: 'unknown schema',
  });
}

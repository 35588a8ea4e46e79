import { sql } from 'kysely';
import type { Database } from '../tables.js';
import { type Format1Entry, Format1Importer } from './format-1-importer.js';
import { FORMAT_3_MIGRATION } from './format-3.js';
import { type Migration, runStatements } from './migrate.js';
import { createPlanTable, createSharedTables, createSubjectIndexes } from './schema.js';

const ENTRY_BATCH_SIZE = 200;

const FORMAT_1_SCHEMA = `
  CREATE TABLE hq_entries (
    shelf text NOT NULL,
    id text NOT NULL,
    value json NOT NULL,
    expires_at timestamptz NOT NULL DEFAULT 'infinity',
    PRIMARY KEY (shelf, id)
  );
  CREATE INDEX ON hq_entries (expires_at);

  CREATE TABLE hq_journal (
    position bigint GENERATED ALWAYS AS IDENTITY,
    id text PRIMARY KEY,
    at timestamptz(3) NOT NULL,
    tool text NOT NULL,
    plan_id text,
    target_system text,
    target_id text,
    record json NOT NULL
  );
  CREATE INDEX ON hq_journal (at, position);
  CREATE INDEX ON hq_journal (tool, at, position);
  CREATE INDEX ON hq_journal (plan_id);
  CREATE INDEX ON hq_journal (target_system, at, position);
  CREATE INDEX ON hq_journal (target_id, at, position);

  CREATE FUNCTION hq_refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN RAISE insufficient_privilege USING MESSAGE = TG_TABLE_NAME || ' is append-only'; END
  $$;
  CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON hq_journal
    FOR EACH STATEMENT EXECUTE FUNCTION hq_refuse_change();
  ALTER TABLE hq_journal ENABLE ALWAYS TRIGGER append_only;

  CREATE TABLE hq_vault (
    name text PRIMARY KEY,
    saved_at timestamptz NOT NULL DEFAULT now(),
    key_id bytea NOT NULL,
    nonce bytea NOT NULL,
    ciphertext bytea NOT NULL,
    tag bytea NOT NULL
  );
`;

const JOURNAL_SUBJECTS_SCHEMA = `
  CREATE TABLE hq_journal_subjects (
    position bigint NOT NULL, at timestamptz(3) NOT NULL, system text NOT NULL, type text NOT NULL, id text NOT NULL,
    PRIMARY KEY (position, system, type, id)
  );
  INSERT INTO hq_journal_subjects
    SELECT position, at, target_system, '', coalesce(target_id, '') FROM hq_journal WHERE target_system IS NOT NULL;
  ALTER TABLE hq_journal DROP COLUMN target_system, DROP COLUMN target_id, ADD UNIQUE (position);
  CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON hq_journal_subjects
    FOR EACH STATEMENT EXECUTE FUNCTION hq_refuse_change();
  ALTER TABLE hq_journal_subjects ENABLE ALWAYS TRIGGER append_only;
`;

export const POSTGRES_MIGRATIONS: Migration[] = [
  {
    name: '0001-entries-journal-vault',
    steps: [(transaction) => runStatements(transaction, FORMAT_1_SCHEMA)],
  },
  { name: '0002-format-2', steps: [migrateToFormat2] },
  FORMAT_3_MIGRATION,
];

/** Held until the transaction ends. The number is that of Kysely's migrator, which version 1.0 runs. */
export function lockPostgresSchema(transaction: Database): Promise<void> {
  return runStatements(transaction, 'SELECT pg_advisory_xact_lock(3853314791062309107)');
}

/** A running format 1 process claims plans in `hq_entries`, so it first waits for the lock and then fails. */
async function migrateToFormat2(transaction: Database): Promise<void> {
  await runStatements(transaction, 'LOCK TABLE hq_entries, hq_journal');
  await createPlanTable(transaction);
  await createSharedTables(transaction);
  const importer = new Format1Importer(transaction);
  for (const collection of Format1Importer.COLLECTIONS)
    for await (const entry of readEntries(transaction, collection)) await importer.importEntry(entry);
  await importer.finishImport();
  await runStatements(transaction, JOURNAL_SUBJECTS_SCHEMA);
  await createSubjectIndexes(transaction);
  await runStatements(transaction, 'DROP TABLE hq_entries', 'ANALYZE hq_journal_subjects, hq_attempts');
}

async function* readEntries(
  transaction: Database,
  collection: Format1Entry['collection'],
): AsyncIterable<Format1Entry> {
  for (let lastId: string | undefined = ''; lastId !== undefined;) {
    const { rows }: { rows: { id: string; value: string; expires_at: number | null }[] } = await sql<never>`
      SELECT id, value, (extract(epoch FROM nullif(expires_at, 'infinity')) * 1000)::bigint AS expires_at
      FROM hq_entries WHERE shelf = ${collection} AND id > ${lastId} ORDER BY id LIMIT ${ENTRY_BATCH_SIZE}
    `.execute(transaction);
    for (const { id, value, expires_at } of rows)
      yield {
        collection,
        id,
        value: JSON.parse(value),
        expiresAt: expires_at,
        source: `hq_entries ${collection}/${id}`,
      };
    lastId = rows.at(-1)?.id;
  }
}

import type { Database } from '../tables.js';
import { runStatements } from './migrate.js';

const USAGE_COLUMNS = 'amount bigint NOT NULL, users bigint NOT NULL, monthly_cost bigint NOT NULL';

/** `schemaPrefix` is for SQLite's attached file, which may be replaced while the main file stays. */
export function createPlanTable(database: Database, schemaPrefix = ''): Promise<void> {
  return runStatements(
    database,
    `CREATE TABLE IF NOT EXISTS ${schemaPrefix}hq_plans (
      id text PRIMARY KEY, installation text NOT NULL, author text NOT NULL, state text NOT NULL,
      expires_at bigint NOT NULL, document text NOT NULL)`,
    `CREATE INDEX IF NOT EXISTS ${schemaPrefix}hq_plans_expiry ON hq_plans (expires_at)`,
  );
}

/** The format 2 tables that are the same in both databases. Documents are text: `jsonb` refuses NUL and reorders keys. */
export function createSharedTables(database: Database): Promise<void> {
  return runStatements(
    database,
    'CREATE TABLE hq_locks (name text PRIMARY KEY, lease_id text NOT NULL, heartbeat integer NOT NULL)',

    `CREATE TABLE hq_attempts (
      plan_id text PRIMARY KEY, id text NOT NULL, installation text NOT NULL, author text NOT NULL,
      request_hash text NOT NULL, undoes text, outcome text, ${USAGE_COLUMNS},
      counted_until bigint NOT NULL, updated_at bigint NOT NULL, document text NOT NULL)`,
    'CREATE INDEX hq_attempts_window ON hq_attempts (counted_until, request_hash)',
    'CREATE INDEX hq_attempts_update ON hq_attempts (updated_at)',
    'CREATE INDEX hq_attempts_undo ON hq_attempts (undoes) WHERE undoes IS NOT NULL',

    `CREATE TABLE hq_attempt_keys (
      plan_id text NOT NULL REFERENCES hq_attempts ON DELETE CASCADE, kind text NOT NULL, key text NOT NULL,
      days double precision, installation text NOT NULL, counted_until bigint NOT NULL,
      PRIMARY KEY (plan_id, kind, key))`,
    'CREATE INDEX hq_attempt_keys_key ON hq_attempt_keys (key, kind, counted_until, installation)',
    'CREATE INDEX hq_attempt_keys_window ON hq_attempt_keys (kind, counted_until, installation, key)',

    `CREATE TABLE hq_usage_totals (
      bucket bigint NOT NULL, installation text NOT NULL, author text NOT NULL, ${USAGE_COLUMNS},
      PRIMARY KEY (bucket, installation, author))`,

    `CREATE TABLE hq_rejections (
      plan_id text PRIMARY KEY, installation text NOT NULL, request_hash text,
      expires_at bigint NOT NULL, document text NOT NULL)`,
    'CREATE INDEX hq_rejections_request ON hq_rejections (request_hash)',
    'CREATE INDEX hq_rejections_expiry ON hq_rejections (expires_at)',

    'CREATE TABLE hq_scans (id text PRIMARY KEY, expires_at bigint NOT NULL, document text NOT NULL)',
    'CREATE TABLE hq_sign_in_failures (id text PRIMARY KEY, failure_count integer NOT NULL, expires_at bigint NOT NULL)',

    `CREATE TABLE hq_account_statuses (
      installation text NOT NULL, account_id bigint NOT NULL, at text NOT NULL, is_manual_disable integer NOT NULL,
      pending_until text, PRIMARY KEY (installation, account_id))`,
    'CREATE INDEX hq_account_statuses_disabled ON hq_account_statuses (installation, is_manual_disable)',
    'CREATE TABLE hq_sync_cursors (name text PRIMARY KEY, synced_at bigint NOT NULL)',
  );
}

/** Run after the import, since building an index is faster than maintaining it. */
export function createSubjectIndexes(database: Database): Promise<void> {
  return runStatements(
    database,
    ...['id', 'type', 'system'].map(
      (column) =>
        `CREATE INDEX hq_journal_subjects_${column} ON hq_journal_subjects (${column}, at, position)`,
    ),
  );
}

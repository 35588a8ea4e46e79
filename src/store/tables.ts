import type { Generated, Kysely } from 'kysely';
import type { AlertTables } from './table-groups/alert-tables.js';
import type { ExportTables } from './table-groups/export-tables.js';
import type { JobTables } from './table-groups/job-tables.js';
import type { MessageTables } from './table-groups/message-tables.js';
import type { MonitoringTables } from './table-groups/monitoring-tables.js';
import type { ScheduleTables } from './table-groups/schedule-tables.js';
import type { SegmentTables } from './table-groups/segment-tables.js';
import type { SessionTables } from './table-groups/session-tables.js';

/** Times are milliseconds since the epoch, and `document` is JSON text, unless a column says otherwise. */
export interface Tables
  extends
    AlertTables,
    JobTables,
    ExportTables,
    MessageTables,
    SegmentTables,
    SessionTables,
    MonitoringTables,
    ScheduleTables {
  hq_migrations: { name: string; timestamp: string };
  hq_locks: { name: string; lease_id: string; heartbeat: number };
  hq_plans: {
    id: string;
    installation: string;
    author: string;
    state: 'waiting' | 'ready';
    expires_at: number;
    document: string;
  };
  /** The primary key, `plan_id`, is what makes a plan apply at most once. */
  hq_attempts: UsageColumns & {
    plan_id: string;
    id: string;
    installation: string;
    author: string;
    request_hash: string;
    undoes: string | null;
    outcome: string | null;
    /** When it leaves the 24-hour window: `UNSETTLED` while its outcome is unknown, and 0 if it was not applied. */
    counted_until: number;
    updated_at: number;
    document: string;
  };
  /** What the policy looks up about an attempt. `counted_until` repeats the attempt's. */
  hq_attempt_keys: {
    plan_id: string;
    kind: 'deduplication' | 'paid_cutoff' | 'unpaid_cutoff' | 'unpriced_time' | 'recipient';
    key: string;
    /** For `unpriced_time`; null is unlimited. */
    days: number | null;
    installation: string;
    counted_until: number;
  };
  /** Sums of `hq_attempts` by `getUsageBucket(counted_until)`. */
  hq_usage_totals: UsageColumns & { bucket: number; installation: string; author: string };
  hq_rejections: {
    plan_id: string;
    installation: string;
    /** Null once a later rejection or an approval of an equal plan has superseded it. */
    request_hash: string | null;
    expires_at: number;
    document: string;
  };
  hq_scans: { id: string; expires_at: number; document: string };
  hq_sign_in_failures: { id: string; failure_count: number; expires_at: number };
  /** Each panel account's latest status change by this server. Times are UTC, in ISO 8601. */
  hq_account_statuses: {
    installation: string;
    account_id: number;
    at: string;
    is_manual_disable: 0 | 1;
    pending_until: string | null;
  };
  /** Up to when a derived table has been brought up to date. */
  hq_sync_cursors: { name: string; synced_at: number };
  /** `at` is UTC, in ISO 8601. */
  hq_journal: {
    position: Generated<number>;
    id: string;
    at: string;
    tool: string;
    plan_id: string | null;
    record: string;
  };
  /** A record's subjects, and its target with an empty `type`. */
  hq_journal_subjects: { position: number; at: string; system: string; type: string; id: string };
  /** PostgreSQL only: beside SQLite the vault is a directory. */
  hq_vault: { name: string; key_id: Buffer; nonce: Buffer; ciphertext: Buffer; tag: Buffer };
}

/** In millionths, so that sums are exact in both databases. */
export interface UsageColumns {
  amount: number;
  users: number;
  monthly_cost: number;
}

/** A connection pool or a transaction. Every query can throw `StoreError`. */
export type Database = Kysely<Tables>;

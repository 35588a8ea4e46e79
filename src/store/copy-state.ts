import { omit } from 'es-toolkit';
import { sql } from 'kysely';
import { INSERT_BATCH_SIZE } from './columns.js';
import { insertJournalRecords, parseJournalLine } from './journal-rows.js';
import { readJournalBatches } from './journal-store.js';
import { FORMAT_3_TABLE_GROUPS } from './migrations/format-3.js';
import { runStatements } from './migrations/migrate.js';
import { StoreError } from './store-errors.js';
import type { Store } from './store.js';
import { JOB_TABLES } from './table-groups/job-tables.js';
import type { Database, Tables } from './tables.js';
import type { FileVault } from './vaults/file-vault.js';
import type { Keyring } from './vaults/keyring.js';

export interface CopyEndpoints {
  /** SQLite. */
  source: Store;
  sourceVault: FileVault;
  /** PostgreSQL. */
  target: Store;
  targetKeyring: Keyring;
}

export interface CopyResult {
  rowCounts: Record<string, number>;
  /** Files of the backup directory that are not vault items. */
  skippedFiles: string[];
}

/** In foreign-key order. `hq_sync_cursors` is left out, so that the target derives its tables again. */
const COPIED_TABLES = {
  hq_plans: INSERT_BATCH_SIZE,
  hq_attempts: INSERT_BATCH_SIZE,
  hq_attempt_keys: INSERT_BATCH_SIZE,
  hq_usage_totals: INSERT_BATCH_SIZE,
  hq_rejections: INSERT_BATCH_SIZE,
  hq_account_statuses: INSERT_BATCH_SIZE,
  hq_sign_in_failures: INSERT_BATCH_SIZE,
  // A scan can take many megabytes.
  hq_scans: 1,
} satisfies Partial<Record<keyof Tables, number>>;

/** Every change to a plan starts with an insert into one of these. */
const FENCED_TABLES = ['hq_locks', 'hq_attempts', 'hq_journal'];
const FENCE_MESSAGE = 'This state was copied to PostgreSQL by `hq-mcp state copy`; set HQ_MCP_DATABASE_URL.';
/** The row of the source's `hq_sync_cursors` that records a completed copy. */
const COPY_CURSOR = 'state_copy';

/**
 * Copies all state in one transaction. The source stops accepting writes first, so that no plan is ever open in
 * both stores. After an interruption it stays that way, and the copy can be repeated.
 */
export async function copyState(
  endpoints: CopyEndpoints,
  assertSourceIdle: () => Promise<void>,
): Promise<CopyResult> {
  const result = await endpoints.target.runTransaction(async (target) => {
    await runStatements(
      target,
      'SET LOCAL idle_in_transaction_session_timeout = 600000',
      'LOCK TABLE hq_attempts, hq_plans, hq_journal IN EXCLUSIVE MODE',
    );
    await assertTargetEmpty(target);
    const source = await endpoints.source.getDatabase();
    const wasFenced = await endpoints.source.runTransaction(fenceSource);
    try {
      await assertSourceIdle();
      const { copiedCount, skippedFiles } = await copyVault(endpoints, target);
      const rowCounts: Record<string, number> = { hq_vault: copiedCount };
      // The target of an earlier copy may have applied the plans and run the jobs.
      const isRepeated = await arePlansCopied(source);
      const tables = isRepeated ? omit(COPIED_TABLES, ['hq_plans']) : COPIED_TABLES;
      for (const [table, batchSize] of Object.entries(tables))
        rowCounts[table] = await copyTable(source, target, table as keyof Tables, batchSize);
      for (const table of FORMAT_3_TABLE_GROUPS.flatMap(({ copiedTables }): (keyof Tables)[] => copiedTables))
        if (!isRepeated || !JOB_TABLES.copiedTables.some((name) => name === table))
          rowCounts[table] = await copyTable(source, target, table, INSERT_BATCH_SIZE);
      rowCounts.hq_journal = await copyJournal(source, target);
      await runStatements(target, `ANALYZE hq_journal, hq_journal_subjects, hq_attempts, hq_attempt_keys`);
      return { rowCounts, skippedFiles };
    } catch (error) {
      // This target has committed nothing, but that of an earlier run may have.
      if (!wasFenced) await endpoints.source.runTransaction(unfenceSource);
      throw error;
    }
  });
  await endpoints.source.runTransaction(markPlansCopied);
  return result;
}

async function assertTargetEmpty(target: Database): Promise<void> {
  for (const table of ['hq_journal', 'hq_attempts', 'hq_plans'] as const) {
    if (
      !(await target
        .selectFrom(table)
        .select(sql`1`.as('found'))
        .limit(1)
        .executeTakeFirst())
    )
      continue;
    throw new StoreError(`${table} in HQ_MCP_DATABASE_URL has rows; copy into an empty database.`, {
      code: 'target not empty',
    });
  }
}

/** Returns whether it was fenced already. Current lock holders lose their locks, and so can commit nothing. */
async function fenceSource(source: Database): Promise<boolean> {
  const { rows } = await sql`SELECT name FROM sqlite_schema WHERE name = 'hq_locks_copied'`.execute(source);
  await runStatements(
    source,
    'DELETE FROM hq_locks',
    ...FENCED_TABLES.map(
      (table) => `CREATE TRIGGER IF NOT EXISTS ${table}_copied BEFORE INSERT ON ${table}
        BEGIN SELECT RAISE(ABORT, '${FENCE_MESSAGE}'); END`,
    ),
  );
  return rows.length > 0;
}

function unfenceSource(source: Database): Promise<void> {
  return runStatements(source, ...FENCED_TABLES.map((table) => `DROP TRIGGER IF EXISTS ${table}_copied`));
}

async function markPlansCopied(source: Database): Promise<void> {
  await source
    .insertInto('hq_sync_cursors')
    .values({ name: COPY_CURSOR, synced_at: Date.now() })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

async function arePlansCopied(source: Database): Promise<boolean> {
  const query = source.selectFrom('hq_sync_cursors').select('name').where('name', '=', COPY_CURSOR);
  return (await query.executeTakeFirst()) !== undefined;
}

async function copyTable(
  source: Database,
  target: Database,
  table: keyof Tables,
  batchSize: number,
): Promise<number> {
  let [rowCount, lastRowId] = [0, 0];
  for (;;) {
    const { rows } = await sql<{ row_id: number }>`
      SELECT rowid AS row_id, * FROM ${sql.table(table)} WHERE rowid > ${lastRowId} ORDER BY rowid LIMIT ${batchSize}
    `.execute(source);
    const lastRow = rows.at(-1);
    if (!lastRow) return rowCount;
    await target
      .insertInto(table)
      .values(rows.map(({ row_id: _rowId, ...columns }) => columns))
      .onConflict((conflict) => conflict.doNothing())
      .execute();
    [rowCount, lastRowId] = [rowCount + rows.length, lastRow.row_id];
  }
}

async function copyJournal(source: Database, target: Database): Promise<number> {
  let recordCount = 0;
  for await (const texts of readJournalBatches(source)) {
    const lines = texts.flatMap((text) => parseJournalLine(text) ?? []);
    await insertJournalRecords(target, lines);
    recordCount += lines.length;
  }
  return recordCount;
}

async function copyVault(
  { sourceVault, targetKeyring }: CopyEndpoints,
  target: Database,
): Promise<{ copiedCount: number; skippedFiles: string[] }> {
  const names = await sourceVault.listNames();
  const skippedFiles: string[] = [];
  for (const name of names) {
    const entry = await sourceVault.readEntry(name);
    if (typeof entry?.sha256 !== 'string') {
      skippedFiles.push(name);
      continue;
    }
    await target
      .insertInto('hq_vault')
      .values(targetKeyring.encryptRow(name, JSON.stringify(entry)))
      .execute();
  }
  return { copiedCount: names.length - skippedFiles.length, skippedFiles };
}

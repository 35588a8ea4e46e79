import { INSERT_BATCH_SIZE } from '../columns.js';
import { insertJournalRecords, type JournalLine } from '../journal-rows.js';
import type { Database } from '../tables.js';
import type { Format1Files } from './format-1-files.js';
import { Format1Importer } from './format-1-importer.js';
import { FORMAT_3_MIGRATION } from './format-3.js';
import { type Migration, runStatements } from './migrate.js';
import { createSharedTables, createSubjectIndexes } from './schema.js';

const JOURNAL_TABLES = [
  `CREATE TABLE hq_journal (
    position integer PRIMARY KEY, id text NOT NULL UNIQUE, at text NOT NULL, tool text NOT NULL, plan_id text,
    record text NOT NULL)`,
  `CREATE TABLE hq_journal_subjects (
    position integer NOT NULL, at text NOT NULL, system text NOT NULL, type text NOT NULL, id text NOT NULL,
    PRIMARY KEY (position, system, type, id)) WITHOUT ROWID`,
];

const JOURNAL_INDEXES_AND_TRIGGERS = [
  'CREATE INDEX hq_journal_at ON hq_journal (at)',
  'CREATE INDEX hq_journal_tool ON hq_journal (tool, at)',
  'CREATE INDEX hq_journal_plan ON hq_journal (plan_id, at)',
  ...['hq_journal', 'hq_journal_subjects'].flatMap((table) =>
    ['UPDATE', 'DELETE'].map(
      (operation) => `CREATE TRIGGER ${table}_${operation.toLowerCase()} BEFORE ${operation} ON ${table}
        BEGIN SELECT RAISE(ABORT, '${table} is append-only'); END`,
    ),
  ),
];

export function listSqliteMigrations(files: Format1Files): Migration[] {
  return [
    {
      name: '0002-format-2',
      // A commit is atomic only within one file, so the plans' file is complete before the main file says so.
      steps: [
        (transaction) => importPlans(transaction, files),
        (transaction) => importState(transaction, files),
      ],
    },
    FORMAT_3_MIGRATION,
  ];
}

async function importPlans(transaction: Database, files: Format1Files): Promise<void> {
  await files.stageFiles();
  const importer = new Format1Importer(transaction);
  for (const entry of files.readEntries('plans')) await importer.importEntry(entry);
}

async function importState(transaction: Database, files: Format1Files): Promise<void> {
  await runStatements(transaction, ...JOURNAL_TABLES);
  await createSharedTables(transaction);
  const importer = new Format1Importer(transaction);
  for (const collection of Format1Importer.COLLECTIONS)
    for (const entry of files.readEntries(collection)) await importer.importEntry(entry);
  const damageReports = await importer.finishImport();

  const batch: JournalLine[] = [];
  for await (const line of files.readJournal((report) => damageReports.push(report))) {
    if (batch.push(line) === INSERT_BATCH_SIZE) await insertJournalRecords(transaction, batch.splice(0));
  }
  await insertJournalRecords(transaction, batch);
  await runStatements(transaction, ...JOURNAL_INDEXES_AND_TRIGGERS);
  await createSubjectIndexes(transaction);
  await files.saveDamageReports(damageReports);
}

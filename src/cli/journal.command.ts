import { pipeline } from 'node:stream/promises';
import { mapKeys, snakeCase } from 'es-toolkit';
import { journalQuery } from '../audit/journal-query.js';
import { readEnvironment } from '../settings/environment.js';
import { Settings } from '../settings/settings.js';
import { SettingsModule } from '../settings/settings.module.js';
import { parseJournalLine } from '../store/journal-rows.js';
import { JournalStore } from '../store/journal-store.js';
import { StoreError } from '../store/store-errors.js';
import { StoreModule } from '../store/store.module.js';
import { CommandError } from './command-error.js';
import { createModuleContext } from './module-context.js';

export function exportJournal(): Promise<void> {
  return printLines((store) => filterValidRecords(store.readLines()));
}

export async function searchJournal(options: Record<string, string>): Promise<void> {
  const { data: query, error } = journalQuery.safeParse(mapKeys(options, (_, name) => snakeCase(name)));
  if (!query) {
    const problems = error.issues.map(
      ({ path, message }) => `--${path.join().replace('_', '-')}: ${message}`,
    );
    throw new CommandError(problems.join('\n'));
  }
  await printLines(async function* (store) {
    const { records, hasMore, unreadable } = await store.searchRecords(query);
    yield* records.map((record) => `${JSON.stringify(record)}\n`);
    if (hasMore)
      process.stderr.write(`hint: there are more; pass --offset ${query.offset + records.length}\n`);
    warnAboutUnreadableLines(unreadable);
  });
}

async function printLines(readLines: (store: JournalStore) => AsyncIterable<string>): Promise<void> {
  const settings = Settings.parseEnvironment({ ...readEnvironment(), LOG_LEVEL: 'warn' });
  const app = await createModuleContext(
    { module: StoreModule, imports: [SettingsModule.forRoot(settings)] },
    settings,
  );
  try {
    await pipeline(readLines(app.get(JournalStore)), process.stdout, { end: false });
  } catch (error) {
    if (error instanceof StoreError) throw new CommandError(`${error.message}. ${error.remedy}`);
    const { code, syscall } = error as NodeJS.ErrnoException;
    // The consumer closed the pipe, as `head` does.
    if (code === 'EPIPE') return;
    throw syscall ? new CommandError(`The export is incomplete: ${syscall} failed (${code}).`) : error;
  } finally {
    await app.close();
  }
}

/** A damaged row would stop whatever reads the export. */
async function* filterValidRecords(lines: AsyncIterable<string>): AsyncIterable<string> {
  let unreadable = 0;
  for await (const line of lines) {
    if (parseJournalLine(line)) yield `${line}\n`;
    else if (line.trim()) unreadable++;
  }
  warnAboutUnreadableLines(unreadable);
}

function warnAboutUnreadableLines(lineCount: number): void {
  if (lineCount > 0) process.stderr.write(`warning: unreadable lines left out: ${lineCount}\n`);
}

import { randomBytes } from 'node:crypto';
import { existsSync, lstatSync, readdirSync, readFileSync, renameSync } from 'node:fs';
import { open, rm, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { Logger } from '@nestjs/common';
import { attempt } from 'es-toolkit';
import {
  createPrivateDirectory,
  ignoreErrorCode,
  PRIVATE_FILE_MODE,
  syncDirectory,
  writePrivateFile,
} from '../../common/private-files.js';
import { type JournalLine, parseJournalLine } from '../journal-rows.js';
import { DAMAGE_REPORT_NAME, type StatePaths } from '../state-paths.js';
import type { Format1Entry } from './format-1-importer.js';

const FENCE_TEXT =
  'The state is in state.sqlite. This file keeps hq-mcp 1.0 from writing; do not delete it.\n';

/** The files of format 1. They are moved to a staging directory, imported from it, and then archived. */
export class Format1Files {
  private readonly stagingDirectory: string;

  constructor(private readonly paths: StatePaths) {
    this.stagingDirectory = `${paths.archiveDirectory}.pending`;
  }

  isStaged(): boolean {
    return existsSync(this.stagingDirectory);
  }

  /** Idempotent. Afterwards a format 1 process can neither take a lock nor claim a plan. */
  async stageFiles(): Promise<void> {
    // `locks` first: while `attempts` is absent, a format 1 process would see every plan as unused.
    for (const name of ['locks', 'attempts']) await this.replaceWithFence(name);
    for (const name of ['applied', 'scans', 'sign-ins']) await this.stageDirectory(name);
    // Copied, since HQ_MCP_SNAPSHOT_DIR may be on another filesystem and hold other files.
    for (const path of listFiles(this.paths.planDirectory, (name) => name.endsWith('.plans.json'))) {
      await writePrivateFile(
        join(this.stagingDirectory, 'plans', basename(path)),
        readFileSync(path, 'utf8'),
      );
      await rm(path);
    }
    if (this.isStaged()) await syncDirectory(this.stagingDirectory);
    await syncDirectory(this.paths.stateDirectory);
  }

  *readEntries(collection: Format1Entry['collection']): Iterable<Format1Entry> {
    const suffix = `.${collection}.json`;
    for (const directory of listFiles(this.stagingDirectory, (name) => name.startsWith(collection))) {
      for (const source of listFiles(directory, (name) => name.endsWith(suffix))) {
        const text = readFileSync(source, 'utf8');
        const [, entry] = attempt(() => JSON.parse(text) as Format1Entry & { format: number });
        const { value, expiresAt = null } = entry?.format === 1 ? entry : {};
        yield { collection, id: decodeURIComponent(basename(source, suffix)), value, expiresAt, source };
      }
    }
  }

  /** Oldest first. The files stay where they are, and `journalFile` goes on receiving records. */
  async *readJournal(reportDamage: (report: string) => void): AsyncIterable<JournalLine> {
    const { journalFile } = this.paths;
    const prefix = `${basename(journalFile)}.`;
    const rotatedPaths = listFiles(
      dirname(journalFile),
      (name) => name.startsWith(prefix) && /^\d/.test(name.slice(prefix.length)),
    );
    for (const path of [...rotatedPaths, journalFile]) {
      let unreadableCount = 0;
      for await (const text of (await ignoreErrorCode('ENOENT', open(path)))?.readLines() ?? []) {
        const line = parseJournalLine(text);
        if (line) yield line;
        else if (text.trim()) unreadableCount++;
      }
      if (unreadableCount > 0) reportDamage(`${path}: unreadable lines left out: ${unreadableCount}`);
    }
  }

  async saveDamageReports(reports: string[]): Promise<void> {
    if (reports.length === 0) return;
    const text = reports.join('\n').replaceAll(this.stagingDirectory, this.paths.archiveDirectory);
    await writePrivateFile(join(this.stagingDirectory, DAMAGE_REPORT_NAME), `${text}\n`);
    Logger.warn(`The migration to format 2 found damage: ${text}`, 'Store');
  }

  /** So that the files are not imported again if the database is deleted, which would reopen applied plans. */
  async archiveFiles(): Promise<void> {
    if (!this.isStaged()) return;
    renameSync(this.stagingDirectory, getUnusedPath(this.paths.archiveDirectory));
    await syncDirectory(this.paths.stateDirectory);
  }

  /** Repeats while a format 1 process creates the directory again between the two steps. */
  private async replaceWithFence(name: string): Promise<void> {
    const path = join(this.paths.stateDirectory, name);
    while (!lstatSync(path, { throwIfNoEntry: false })?.isFile()) {
      await this.stageDirectory(name);
      await ignoreErrorCode('EEXIST', writeFile(path, FENCE_TEXT, { flag: 'wx', mode: PRIVATE_FILE_MODE }));
    }
  }

  private async stageDirectory(name: string): Promise<void> {
    const path = join(this.paths.stateDirectory, name);
    if (!lstatSync(path, { throwIfNoEntry: false })) return;
    await createPrivateDirectory(this.stagingDirectory);
    renameSync(path, getUnusedPath(join(this.stagingDirectory, name)));
  }
}

function getUnusedPath(path: string): string {
  return existsSync(path) ? `${path}.${randomBytes(4).toString('hex')}` : path;
}

function listFiles(directory: string, isIncluded: (name: string) => boolean): string[] {
  const names = existsSync(directory) ? readdirSync(directory) : [];
  return names
    .filter(isIncluded)
    .sort()
    .map((name) => join(directory, name));
}

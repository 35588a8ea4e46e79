import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Variables } from '../settings/variables.js';

export type PathSettings = Pick<
  Variables,
  'HQ_MCP_STATE_DIR' | 'HQ_MCP_SNAPSHOT_DIR' | 'HQ_MCP_AUDIT_PATH' | 'HQ_MCP_BACKUP_DIR'
>;

export interface StatePaths {
  stateDirectory: string;
  planDirectory: string;
  backupDirectory: string;
  databaseFile: string;
  planDatabaseFile: string;
  journalFile: string;
  /** The format 1 files, once they have been migrated. */
  archiveDirectory: string;
}

/** In `archiveDirectory`: what the migration could not read. */
export const DAMAGE_REPORT_NAME = 'damaged.txt';

export function getStatePaths(settings: PathSettings): StatePaths {
  const stateDirectory = settings.HQ_MCP_STATE_DIR;
  const planDirectory = settings.HQ_MCP_SNAPSHOT_DIR ?? join(stateDirectory, 'plans');
  return {
    stateDirectory,
    planDirectory,
    backupDirectory: settings.HQ_MCP_BACKUP_DIR ?? join(stateDirectory, 'backups'),
    databaseFile: join(stateDirectory, 'state.sqlite'),
    planDatabaseFile: join(planDirectory, 'plans.sqlite'),
    journalFile: settings.HQ_MCP_AUDIT_PATH ?? join(stateDirectory, 'audit.jsonl'),
    archiveDirectory: join(stateDirectory, 'format-1'),
  };
}

/** In either format: format 1 always had a journal file. */
export function hasLocalState({ databaseFile, journalFile }: StatePaths): boolean {
  return existsSync(databaseFile) || existsSync(journalFile);
}

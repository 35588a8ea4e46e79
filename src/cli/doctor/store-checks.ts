import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { INestApplicationContext } from '@nestjs/common';
import { compact } from 'es-toolkit';
import { Settings } from '../../settings/settings.js';
import { JournalStore } from '../../store/journal-store.js';
import { DAMAGE_REPORT_NAME, getStatePaths, hasLocalState } from '../../store/state-paths.js';
import { Store } from '../../store/store.js';
import { Vault } from '../../store/vault.js';
import { EncryptedVault } from '../../store/vaults/encrypted-vault.js';
import type { Check } from './check.js';

type Warning = Required<Pick<Check, 'summary' | 'remedy'>>;

const SAMPLED_RECORD_COUNT = 500;

/** Throws `StoreError` when the store cannot be used at all. */
export async function checkStore(app: INestApplicationContext): Promise<Check[]> {
  const { values } = app.get(Settings);
  await app.get(Store).assertWritable();
  const { records, unreadable } = await app.get(JournalStore).searchRecords({ limit: SAMPLED_RECORD_COUNT });
  const paths = getStatePaths(values);
  const reportPath = join(paths.archiveDirectory, DAMAGE_REPORT_NAME);
  const warnings = compact([
    unreadable > 0 && {
      summary: `the journal's latest records include ${unreadable} that cannot be read.`,
      remedy: 'Check the disk; the log holds a copy of each record.',
    },
    existsSync(reportPath) && {
      summary: 'the migration to format 2 found damaged files.',
      remedy: `Read ${reportPath}, then delete it.`,
    },
    values.HQ_MCP_DATABASE_URL !== undefined &&
      records.length === 0 &&
      hasLocalState(paths) && {
        summary: `PostgreSQL's journal is empty, and ${paths.stateDirectory} holds state that is not in use.`,
        remedy: 'Run `hq-mcp state copy` before the first write.',
      },
    ...(await listKeyWarnings(app.get(Vault))),
  ]);
  if (warnings.length > 0)
    return warnings.map((warning) => ({ name: 'Store', status: 'warning', ...warning }));
  const databaseName = values.HQ_MCP_DATABASE_URL ? 'PostgreSQL' : 'SQLite';
  return [{ name: 'Store', status: 'ok', summary: `${databaseName} can be locked, written and read.` }];
}

async function listKeyWarnings(vault: Vault): Promise<Warning[]> {
  if (!(vault instanceof EncryptedVault)) return [];
  const { previousKeyCount, unknownKeyCount } = await vault.getKeyUsage();
  return compact([
    previousKeyCount > 0 && {
      summary: `backups and secrets still under HQ_MCP_PREVIOUS_STORE_KEY: ${previousKeyCount}.`,
      remedy: 'Run `hq-mcp state rotate-key`.',
    },
    unknownKeyCount > 0 && {
      summary: `backups and secrets that no configured key decrypts: ${unknownKeyCount}.`,
      remedy: 'Set HQ_MCP_STORE_KEY or HQ_MCP_PREVIOUS_STORE_KEY to the key that encrypted them.',
    },
  ]);
}

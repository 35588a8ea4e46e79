import { readEnvironment } from '../settings/environment.js';
import { Settings } from '../settings/settings.js';
import { type AttemptRecord, isPossiblyInFlight } from '../plan/plan.js';
import { UNSETTLED } from '../store/columns.js';
import { copyState } from '../store/copy-state.js';
import { getStatePaths, hasLocalState } from '../store/state-paths.js';
import { StoreError } from '../store/store-errors.js';
import { Store } from '../store/store.js';
import { EncryptedVault } from '../store/vaults/encrypted-vault.js';
import { FileVault } from '../store/vaults/file-vault.js';
import { Keyring } from '../store/vaults/keyring.js';
import { CommandError } from './command-error.js';

export function runStateCopy(): Promise<void> {
  return runWithPostgres(async (target, { values }) => {
    const paths = getStatePaths(values);
    if (!hasLocalState(paths))
      throw new CommandError(`HQ_MCP_STATE_DIR=${paths.stateDirectory} holds no state to copy.`);
    const source = new Store({ ...values, HQ_MCP_DATABASE_URL: undefined });
    const sourceVault = new FileVault(paths.backupDirectory);
    const { rowCounts, skippedFiles } = await copyState(
      { source, sourceVault, target, targetKeyring: new Keyring(values) },
      () => assertNoWriteInFlight(source),
    ).finally(() => source.close());
    for (const [table, rowCount] of Object.entries(rowCounts))
      process.stdout.write(`${table}: ${rowCount}\n`);
    for (const name of skippedFiles)
      process.stderr.write(`warning: ${name} is not a readable backup, and was left out\n`);
    process.stdout.write(`Copied. The state in ${paths.stateDirectory} now refuses writes.\n`);
  });
}

export function runKeyRotation(): Promise<void> {
  return runWithPostgres(async (store, { values }) => {
    const { rotatedCount, unreadableNames } = await new EncryptedVault(store, values).rotateKey();
    process.stdout.write(`Items re-encrypted under HQ_MCP_STORE_KEY: ${rotatedCount}\n`);
    if (unreadableNames.length === 0) return;
    throw new CommandError(
      `HQ_MCP_PREVIOUS_STORE_KEY does not decrypt these items, which are unchanged: ${unreadableNames.join(', ')}`,
    );
  });
}

async function runWithPostgres(command: (store: Store, settings: Settings) => Promise<void>): Promise<void> {
  const settings = Settings.parseEnvironment(readEnvironment());
  if (!settings.values.HQ_MCP_DATABASE_URL)
    throw new CommandError('HQ_MCP_DATABASE_URL is not set, and this command needs PostgreSQL.');
  const store = new Store(settings.values);
  try {
    await command(store, settings);
  } catch (error) {
    throw error instanceof StoreError ? new CommandError(`${error.message}. ${error.remedy}`) : error;
  } finally {
    await store.close();
  }
}

/** Of any installation that shares the store. The outcome of such a write would be stored only in the source. */
async function assertNoWriteInFlight(store: Store): Promise<void> {
  const rows = await (
    await store.getDatabase()
  )
    .selectFrom('hq_attempts')
    .select('document')
    .where('counted_until', '=', UNSETTLED)
    .execute();
  const attempt = rows.map(({ document }) => JSON.parse(document) as AttemptRecord).find(isPossiblyInFlight);
  if (attempt)
    throw new CommandError(
      `plan_id=${attempt.planId} may be writing until ${attempt.deadline}; try again then.`,
    );
}

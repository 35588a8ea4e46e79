import { Global, Module } from '@nestjs/common';
import { Settings } from '../settings/settings.js';
import { JournalFile } from './journal-file.js';
import { JournalStore } from './journal-store.js';
import { getStatePaths } from './state-paths.js';
import { Store } from './store.js';
import { Vault } from './vault.js';
import { EncryptedVault } from './vaults/encrypted-vault.js';
import { FileVault } from './vaults/file-vault.js';

function createJournalStore({ values }: Settings, store: Store): JournalStore {
  // Replicas may have no writable disk, so beside PostgreSQL the file is written only on request.
  const hasFile = !values.HQ_MCP_DATABASE_URL || values.HQ_MCP_AUDIT_PATH !== undefined;
  return new JournalStore(store, hasFile ? new JournalFile(getStatePaths(values).journalFile) : undefined);
}

function createVault({ values }: Settings, store: Store): Vault {
  return values.HQ_MCP_DATABASE_URL
    ? new EncryptedVault(store, values)
    : new FileVault(getStatePaths(values).backupDirectory);
}

@Global()
@Module({
  providers: [
    { provide: Store, inject: [Settings], useFactory: ({ values }: Settings) => new Store(values) },
    { provide: JournalStore, inject: [Settings, Store], useFactory: createJournalStore },
    { provide: Vault, inject: [Settings, Store], useFactory: createVault },
  ],
  exports: [Store, JournalStore, Vault],
})
export class StoreModule {}

import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { NestFactory } from '@nestjs/core';
import { Settings } from '../../src/settings/settings.js';
import { SettingsModule } from '../../src/settings/settings.module.js';
import type { NewRecord } from '../../src/store/journal-records.js';
import { JournalStore } from '../../src/store/journal-store.js';
import { Store } from '../../src/store/store.js';
import { StoreModule } from '../../src/store/store.module.js';
import { Vault } from '../../src/store/vault.js';
import { registerCleanup, type Env, createTemporaryDirectory } from '../support/hq.js';
import { describeWithCluster } from './cluster.js';

/** Settings need a backend. Nothing here calls it. */
export const UNUSED_BACKEND = { REMNA_BASE_URL: 'http://127.0.0.1:3000', REMNA_API_TOKEN: 'example-token' };

export function createStateDirectory() {
  const directory = createTemporaryDirectory();
  registerCleanup({ close: () => rmSync(directory, { recursive: true, force: true }) });
  return { HQ_MCP_STATE_DIR: directory };
}

/** Runs `defineTests` for each database. `createStore` returns the settings of an empty store. */
export function describeEachDatabase(title: string, defineTests: (createStore: () => Promise<Env>) => void) {
  describe(`${title} in SQLite`, () => defineTests(async () => createStateDirectory()));
  describeWithCluster(`${title} in PostgreSQL`, (cluster) => defineTests(() => cluster.createDatabase()));
}

/** The store as one process has it. Two of them share only the database. */
export async function openStorage(env: Env) {
  const settings = SettingsModule.forRoot(Settings.parseEnvironment({ ...UNUSED_BACKEND, ...env }));
  const root = { module: class Root {}, imports: [settings, StoreModule] };
  const app = registerCleanup(await NestFactory.createApplicationContext(root, { logger: false }));
  return { store: app.get(Store), journal: app.get(JournalStore), vault: app.get(Vault) };
}

/** Acquires the locks, and holds them until the returned function is called. */
export async function holdLocks(store: Store, ...lockNames: string[]) {
  const [acquired, released] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
  const holding = store.runWithLocks(lockNames, () => (acquired.resolve(), released.promise));
  await Promise.race([acquired.promise, holding]);
  return () => (released.resolve(), holding);
}

/** Frees the locks of killed processes without waiting for their leases to time out. */
export async function deleteLocks(store: Store) {
  await (await store.getDatabase()).deleteFrom('hq_locks').execute();
}

export function createRecord(second: number, fields: object = {}): NewRecord {
  const at = new Date(Date.UTC(2026, 0, 1, 0, 0, second)).toISOString();
  return { id: randomUUID(), at, tool: 'billing_adjust', ...fields };
}

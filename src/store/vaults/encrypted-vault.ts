import { sumBy } from 'es-toolkit';
import { toIndexKey } from '../columns.js';
import type { Store } from '../store.js';
import type { Tables } from '../tables.js';
import { Vault, type VaultEntry } from '../vault.js';
import { Keyring, type KeySettings } from './keyring.js';

export interface KeyUsage {
  previousKeyCount: number;
  unknownKeyCount: number;
}

/** The vault in PostgreSQL. */
export class EncryptedVault extends Vault {
  private readonly keyring: Keyring;

  constructor(
    private readonly store: Store,
    private readonly settings: KeySettings,
  ) {
    super();
    this.keyring = new Keyring(settings);
  }

  async assertWritable(): Promise<void> {
    this.keyring.getCurrentKey();
    await (await this.store.getDatabase()).selectFrom('hq_vault').select('name').limit(0).execute();
  }

  async deleteItem(name: string): Promise<void> {
    await (await this.store.getDatabase()).deleteFrom('hq_vault').where('name', '=', name).execute();
  }

  /** Counts the items that are not under the current key. */
  async getKeyUsage(): Promise<KeyUsage> {
    const groups = await (
      await this.store.getDatabase()
    )
      .selectFrom('hq_vault')
      .select(({ fn }) => ['key_id', fn.countAll<number>().as('count')])
      .groupBy('key_id')
      .execute();
    const currentId = this.settings.HQ_MCP_STORE_KEY ? this.keyring.getCurrentKey().id : undefined;
    const others = groups.filter(({ key_id }) => !currentId?.equals(key_id));
    return {
      previousKeyCount: sumBy(others, ({ key_id, count }) => (this.keyring.findKey(key_id) ? count : 0)),
      unknownKeyCount: sumBy(others, ({ key_id, count }) => (this.keyring.findKey(key_id) ? 0 : count)),
    };
  }

  /** Re-encrypts every item under the current key, one row at a time, so that it can be interrupted and repeated. */
  async rotateKey(): Promise<{ rotatedCount: number; unreadableNames: string[] }> {
    const database = await this.store.getDatabase();
    const pendingRows = await database
      .selectFrom('hq_vault')
      .select('name')
      .where('key_id', '!=', this.keyring.getCurrentKey().id)
      .execute();
    const result = { rotatedCount: 0, unreadableNames: [] as string[] };
    for (const { name } of pendingRows) {
      const row = await this.findRow(name);
      if (!row) continue;
      const plaintext = this.keyring.findKey(row.key_id) && this.keyring.decryptRow(row);
      if (plaintext === undefined) {
        result.unreadableNames.push(name);
        continue;
      }
      await database
        .updateTable('hq_vault')
        .set(this.keyring.encryptRow(name, plaintext))
        .where('name', '=', name)
        .execute();
      result.rotatedCount++;
    }
    return result;
  }

  protected async writeEntry(name: string, entry: VaultEntry): Promise<void> {
    const row = this.keyring.encryptRow(name, JSON.stringify(entry));
    await (await this.store.getDatabase()).insertInto('hq_vault').values(row).execute();
  }

  protected async readEntry(reference: string): Promise<VaultEntry | undefined> {
    const row = await this.findRow(toIndexKey(reference));
    const plaintext = row && this.keyring.decryptRow(row);
    return plaintext === undefined ? undefined : (JSON.parse(plaintext) as VaultEntry);
  }

  private async findRow(name: string): Promise<Tables['hq_vault'] | undefined> {
    const database = await this.store.getDatabase();
    return database.selectFrom('hq_vault').selectAll().where('name', '=', name).executeTakeFirst();
  }
}

import { randomBytes } from 'node:crypto';
import { computeHash } from '../common/hash.js';

export interface VaultItem<Payload = unknown> {
  kind: string;
  target: string;
  payload: Payload;
}

export interface VaultEntry extends VaultItem {
  format: number;
  savedAt: string;
  bytes: number;
  sha256: string;
}

/** Private storage for what may hold secrets: backups, secret arguments, passwords that are shown once. */
export abstract class Vault {
  protected abstract writeEntry(name: string, entry: VaultEntry): Promise<void>;

  protected abstract readEntry(reference: string): Promise<VaultEntry | undefined>;

  /** `name` is one that `saveItem` returned. Deleting an absent item succeeds. */
  abstract deleteItem(name: string): Promise<void>;

  /** Throws `StoreError` if saving would fail, for a write whose secret comes only in its response. */
  abstract assertWritable(): Promise<void>;

  /** Durable when it resolves. Returns the name to load it by. */
  async saveItem({ kind, target, payload }: VaultItem): Promise<string> {
    const savedAt = new Date().toISOString();
    const name = `${kind}-${target.replace(/[^\w-]/g, '_').slice(0, 60)}-${savedAt.replace(/\W/g, '')}-${randomBytes(3).toString('hex')}.json`;
    const bytes = Buffer.byteLength(JSON.stringify(payload));
    await this.writeEntry(name, {
      format: 1,
      kind,
      target,
      savedAt,
      bytes,
      sha256: computeHash(payload),
      payload,
    });
    return name;
  }

  /** Undefined unless the reference names an intact entry of this kind and, if one is given, this target. */
  async findItem<Payload>(
    reference: string,
    kind: string,
    target?: string,
  ): Promise<VaultItem<Payload> | undefined> {
    const entry = await this.readEntry(reference);
    const isIntact =
      entry?.kind === kind &&
      entry.target === (target ?? entry.target) &&
      entry.sha256 === computeHash(entry.payload);
    return isIntact ? (entry as VaultItem<Payload>) : undefined;
  }
}

import { Injectable } from '@nestjs/common';
import { computeHash } from '../../../common/hash.js';
import { classifyReplacement, type Draft, type VerificationResult } from '../../../plan/index.js';
import { StorageRepository } from '../../../shm/api/storage.repository.js';
import { Vault } from '../../../store/vault.js';
import { ToolError } from '../../../toolkit/index.js';
import type { StoredRow } from '../../identity/link/stored-link.repository.js';

export interface StorageAddress {
  user_id: number;
  name: string;
}

export interface StorageChange extends StorageAddress {
  action: 'store';
  existed: boolean;
  /** Null when the row is deleted. */
  sha256: string | null;
  oldSha256: string | null;
}

interface ValueSummary {
  exists: boolean;
  bytes: number;
  sha256: string | null;
  fields: string[];
}

const BACKUP_KIND = 'storage';
const ROWS_BACKUP_KIND = 'storage_rows';

/** One backup for several rows of a client, from which `readBackup` restores any one. */
export function createRowsBackup(userId: number, rows: StoredRow[]): Draft<unknown>['backup'] {
  return { kind: ROWS_BACKUP_KIND, target: String(userId), payload: rows };
}

/** Replaces one row of a client's storage. Values hold links and passwords, so only a summary is shown. */
@Injectable()
export class StorageWriter {
  constructor(
    private readonly storage: StorageRepository,
    private readonly vault: Vault,
  ) {}

  /** A null value deletes the row. */
  async draftChange(
    { user_id, name }: StorageAddress,
    value: object | null,
  ): Promise<Omit<Draft<StorageChange, object | null>, 'subjects' | 'effects'>> {
    const { exists, value: oldValue } = await this.readRow({ user_id, name });
    const [before, after] = [summarizeValue(exists, oldValue), summarizeValue(value !== null, value)];
    return {
      target: { system: 'shm', id: `${user_id}:${name}` },
      locks: [`shm:client:${user_id}`],
      before: { name, user_id, ...before },
      after: { name, user_id, ...after },
      documents: [{ name: `storage ${name}`, before: oldValue, after: value }],
      sideEffects: [
        value === null && 'The row is deleted.',
        value !== null && exists && 'The whole value is replaced; the old one goes to a private backup.',
      ].filter((effect) => effect !== false),
      undo:
        typeof oldValue === 'object'
          ? {
              possible: true,
              note: oldValue ? 'Undoing stores the old value again.' : 'Undoing deletes the row.',
            }
          : {
              possible: false,
              note: 'The old value is plain text, which this route cannot store. The backup has it.',
            },
      change: {
        action: 'store',
        user_id,
        name,
        existed: exists,
        sha256: after.sha256,
        oldSha256: before.sha256,
      },
      payload: value,
      backup: { kind: BACKUP_KIND, target: `${user_id}:${name}`, payload: oldValue },
    };
  }

  /** Null when there was no value. */
  async readBackup({ user_id, name }: StorageAddress, reference = ''): Promise<object | null> {
    const rows = await this.vault.findItem<StoredRow[]>(reference, ROWS_BACKUP_KIND, String(user_id));
    const row = rows?.payload.find((each) => each.name === name);
    const backup = row
      ? { payload: row.value }
      : await this.vault.findItem(reference, BACKUP_KIND, `${user_id}:${name}`);
    if (!backup)
      throw new ToolError(
        'target_not_found',
        `Backup ${JSON.stringify(reference)} was not found for user_id=${user_id}, name=${name}`,
      );
    // For a non-object `data`, SHM erases the row's data and reports success.
    if (typeof backup.payload !== 'object')
      throw new ToolError(
        'precondition_failed',
        `Backup ${reference} is plain text, which SHM's storage route cannot store`,
      );
    return backup.payload;
  }

  async performChange({ user_id, name, existed }: StorageChange, data: object | null): Promise<void> {
    if (data === null) await this.storage.deleteValue(user_id, name);
    else await this.storage.saveValue(user_id, name, data, { exists: existed });
  }

  async verifyChange({
    user_id,
    name,
    existed,
    sha256,
    oldSha256,
  }: StorageChange): Promise<VerificationResult> {
    const { exists, value } = await this.readRow({ user_id, name });
    const current = summarizeValue(exists, value);
    const effect = classifyReplacement(
      [exists, current.sha256],
      [existed, oldSha256],
      [sha256 !== null, sha256],
    );
    return { effect, observed: { name, user_id, ...current } };
  }

  /** The value route returns the same response for a missing row and an empty one. */
  private async readRow({ user_id, name }: StorageAddress): Promise<{ exists: boolean; value: unknown }> {
    const [names, value] = await Promise.all([
      this.storage.listNames(user_id),
      this.storage.getValue(user_id, name),
    ]);
    return { exists: names.some((rowName) => rowName.toLowerCase() === name.toLowerCase()), value };
  }
}

function summarizeValue(exists: boolean, value: unknown): ValueSummary {
  if (value === null) return { exists, bytes: 0, sha256: null, fields: [] };
  const fields = typeof value === 'object' && !Array.isArray(value) ? Object.keys(value).toSorted() : [];
  return { exists, bytes: Buffer.byteLength(JSON.stringify(value)), sha256: computeHash(value), fields };
}

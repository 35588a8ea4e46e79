import { Injectable } from '@nestjs/common';
import { isEqual, uniq, uniqWith } from 'es-toolkit';
import { type Draft, NO_EFFECTS, type VerificationResult } from '../../../plan/index.js';
import { ToolError } from '../../../toolkit/index.js';
import { type RepairAddress, RepairTargetReader } from './repair-target-reader.js';
import { type StorageDraft, StorageDrafter } from './storage-drafter.js';
import { createRowsBackup, type StorageChange, StorageWriter } from './storage-writer.js';

export interface LinkRow {
  name: string;
  value: object | null;
}

export interface RelinkChange extends RepairAddress {
  /** `restore_links` is the undo, after which the link need not be current. */
  action: 'relink' | 'restore_links';
  rows: StorageChange[];
  hasEncryptedLink: boolean;
}

/** The payload has the new value of each of `change.rows`. */
export type RelinkDraft = Draft<RelinkChange, LinkRow['value'][]>;

const LINK_EFFECTS = ['accessRemoved', 'accessRestored', 'trafficRedirected', 'irreversible'] as const;

/** Writes all of a service's link rows as one plan. SHM has no transaction across them. */
@Injectable()
export class RelinkWriter {
  constructor(
    private readonly storageDrafter: StorageDrafter,
    private readonly storageWriter: StorageWriter,
    private readonly targetReader: RepairTargetReader,
  ) {}

  /** `hasEncryptedLink` covers the service's unchanged rows too. */
  async draftRows(address: Omit<RelinkChange, 'action' | 'rows'>, rows: LinkRow[]): Promise<RelinkDraft> {
    const drafts: StorageDraft[] = [];
    for (const { name, value } of rows)
      drafts.push(
        await this.storageDrafter.draftReplacement({ user_id: address.user_id, name }, value, 'panel'),
      );
    return combineDrafts({ ...address, action: 'relink' }, drafts);
  }

  async draftRestore(change: RelinkChange, backup: string | undefined): Promise<RelinkDraft> {
    const drafts: StorageDraft[] = [];
    for (const row of change.rows) drafts.push(await this.storageDrafter.draftRestore(row, backup));
    return combineDrafts({ ...change, action: 'restore_links' }, drafts);
  }

  async performChange({ rows }: RelinkChange, values: LinkRow['value'][]): Promise<void> {
    for (const [index, row] of rows.entries())
      await this.storageWriter.performChange(row, values[index] ?? null);
  }

  /** Reads back each row, and then compares every stored copy with the panel's link. */
  async verifyChange(change: RelinkChange): Promise<VerificationResult> {
    const results = await Promise.all(change.rows.map((row) => this.storageWriter.verifyChange(row)));
    const observed = {
      ...results[0]?.observed,
      ...(results.length > 1 && { rows: results.map((each) => each.observed) }),
    };
    const [effect = 'part', otherEffect] = uniq(results.map((result) => result.effect));
    if (otherEffect) return { effect: 'part', observed };
    if (effect !== 'whole' || change.action === 'restore_links') return { effect, observed };
    const { stored_link } = await this.targetReader.readState(change);
    const isCurrent = stored_link === 'current' && !change.hasEncryptedLink;
    return { effect: isCurrent ? 'whole' : 'part', observed: { ...observed, stored_link } };
  }
}

function combineDrafts(change: Omit<RelinkChange, 'rows'>, drafts: StorageDraft[]): RelinkDraft {
  const [first] = drafts;
  if (!first)
    throw new ToolError(
      'no_change',
      `No storage row of user_service_id=${change.user_service_id} can be rewritten`,
    );
  const values = drafts.map(({ payload }) => payload ?? null);
  const effects = LINK_EFFECTS.map((type) => [
    type,
    uniqWith(
      drafts.flatMap((draft): object[] => draft.effects[type]),
      isEqual,
    ),
  ]);
  return {
    ...first,
    before: { rows: drafts.map(({ before }) => before) },
    after: { rows: drafts.map(({ after }) => after) },
    effects: { ...NO_EFFECTS, ...Object.fromEntries(effects) },
    documents: drafts.flatMap(({ documents = [] }) => documents),
    sideEffects: uniq(drafts.flatMap(({ sideEffects }) => sideEffects)),
    undo: drafts.find(({ undo }) => !undo.possible)?.undo ?? first.undo,
    change: {
      ...change,
      rows: drafts.map((draft) => draft.change),
    },
    payload: values,
    backup: createRowsBackup(
      change.user_id,
      drafts.map((draft) => ({ name: draft.change.name, value: draft.backup?.payload })),
    ),
  };
}

import { Injectable } from '@nestjs/common';
import { union, uniq } from 'es-toolkit';
import { MINUTE_MS } from '../../common/time.js';
import type { Subject } from '../../plan/index.js';
import type { AttemptRecord } from '../../plan/plan.js';
import { listInstallationKeys } from '../../plan/storage/installation.js';
import { Settings } from '../../settings/settings.js';
import { ServiceRepository } from '../../shm/api/service.repository.js';
import { Store } from '../../store/store.js';
import type { ChangedRecords } from '../sources/table-source.js';
import { TableSources } from '../sources/table-sources.js';
import { StorageProvider } from '../storage/storage-provider.js';
import type { TableName } from '../tables.js';

/** SHM's spool and the panel's queues finish a write after its response, so its rows are read again for this long. */
const SETTLE_MS = 2 * MINUTE_MS;
/** Beyond this many writes or subjects, a pass is cheaper than reading their rows. */
const MAX_PATCH_SIZE = 500;

type Write = Pick<AttemptRecord, 'subjects'> & { at: number };

function isRelevant(table: TableName, { system, type }: Subject): boolean {
  if (system === 'shm') return type === 'client' || type === 'service';
  return table === 'accounts' && system === 'remna' && (type === 'account' || type === 'panel');
}

/** Undefined if they are too many. */
function listSubjects(table: TableName, writes: Write[]): Subject[] | undefined {
  const subjects = writes.flatMap((write) => write.subjects.filter((each) => isRelevant(table, each)));
  return Math.max(writes.length, subjects.length) > MAX_PATCH_SIZE ? undefined : subjects;
}

/** Reads back the rows that confirmed plans changed, so that no answer predates the caller's own write. */
@Injectable()
export class OwnWrites {
  constructor(
    private readonly settings: Settings,
    private readonly store: Store,
    private readonly storageProvider: StorageProvider,
    private readonly sources: TableSources,
    private readonly services: ServiceRepository,
  ) {}

  /** Whether writes since the table was read changed too much of it for `patchTable`. */
  async needsPass(table: TableName): Promise<boolean> {
    const patchedAt = await this.getPatchTime(table);
    if (patchedAt === undefined) return false;
    const writes = await this.listWrites(patchedAt - SETTLE_MS);
    // A pass is not repeated for writes that are only settling.
    const unread = writes.filter(({ at }) => at >= patchedAt);
    if (!listSubjects(table, writes)) return unread.length > 0;
    return listSubjects(table, unread)?.some(({ type }) => type === 'panel') ?? true;
  }

  /** Covers the writes before `startedAt`. It needs no lock: a pass that ends later resets `patchedAt`. */
  async patchTable(table: TableName, startedAt: number): Promise<void> {
    const patchedAt = await this.getPatchTime(table);
    if (patchedAt === undefined || patchedAt > startedAt) return;
    const subjects = listSubjects(table, await this.listWrites(patchedAt - SETTLE_MS));
    if (!subjects?.length) return;
    const storage = await this.storageProvider.getStorage();
    const changed = await this.sources
      .createSource(table)
      .readChangedRows?.(await this.resolveSubjects(subjects));
    if (changed) await storage.replaceRows(table, changed.scope, changed.rows);
    // A write to the whole panel must still cause its pass.
    if (subjects.some(({ type }) => type === 'panel')) return;
    await storage.updateState(table, ({ loaded }) => ({
      loaded: loaded && { ...loaded, patchedAt: startedAt },
    }));
  }

  /** Undefined if no write can have changed the table's rows. None can be confirmed without the store. */
  private async getPatchTime(table: TableName): Promise<number | undefined> {
    const storage = await this.storageProvider.getStorage();
    if (table === 'tariffs' || storage.connections.kind === 'memory') return undefined;
    return (await storage.getState(table)).loaded?.patchedAt;
  }

  /** Newest first. */
  private async listWrites(sinceMs: number): Promise<Write[]> {
    const rows = await (
      await this.store.getDatabase()
    )
      .selectFrom('hq_attempts')
      .select(['updated_at', 'document'])
      .where('updated_at', '>=', sinceMs)
      .where('installation', 'in', listInstallationKeys(this.settings))
      .orderBy('updated_at', 'desc')
      .limit(MAX_PATCH_SIZE + 1)
      .execute();
    return rows.map(({ updated_at, document }) => ({
      at: updated_at,
      subjects: (JSON.parse(document) as Partial<AttemptRecord>).subjects ?? [],
    }));
  }

  /** A write to one service can change the client's balance, and with it the client's other services. */
  private async resolveSubjects(subjects: Subject[]): Promise<ChangedRecords> {
    const listIds = (expectedType: string): number[] =>
      uniq(subjects.filter(({ type }) => type === expectedType).map(({ id }) => Number(id))).filter(
        Number.isInteger,
      );
    const owned = await this.services.listByIds(listIds('service'));
    const clientIds = union(
      listIds('client'),
      owned.map(({ user_id }) => user_id),
    );
    const services = await this.services.listByClientIds(clientIds);
    return {
      clientIds,
      serviceIds: services.map(({ user_service_id }) => user_service_id),
      accountIds: listIds('account'),
    };
  }
}

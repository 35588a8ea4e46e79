import { Injectable } from '@nestjs/common';
import { chunk } from 'es-toolkit';
import { DAY_MS } from '../../../common/time.js';
import { Journal, type JournalRecord } from '../../../audit/journal.js';
import { AttemptRepository } from '../../../plan/storage/attempt.repository.js';
import { Settings } from '../../../settings/settings.js';
import { INSERT_BATCH_SIZE, toInstallationKey } from '../../../store/columns.js';
import { Store } from '../../../store/store.js';
import {
  listAttemptEvents,
  listJournalEvents,
  MANUAL_TOOLS,
  selectLatestEvents,
  type StatusEvent,
} from './status-events.js';

/** Applied attempts are kept for 90 days. */
const ATTEMPT_COVERAGE_MS = 89 * DAY_MS;
/** Covers attempts that were being committed during the previous sync, and skew between replicas' clocks. */
const SYNC_OVERLAP_MS = 10 * 60_000;
const JOURNAL_PAGE_SIZE = 10_000;

/** Each account's latest status event. It is derived from the attempts, and stored so that it outlives them. */
@Injectable()
export class ManualDisableRepository {
  constructor(
    private readonly store: Store,
    private readonly attempts: AttemptRepository,
    private readonly journal: Journal,
    private readonly settings: Settings,
  ) {}

  async listDisables(): Promise<StatusEvent[]> {
    await this.syncEvents();
    const rows = await (
      await this.store.getDatabase()
    )
      .selectFrom('hq_account_statuses')
      .selectAll()
      .where('installation', '=', this.getInstallationKey())
      .where('is_manual_disable', '=', 1)
      .execute();
    return rows.map(({ account_id, at, pending_until }) => ({
      accountId: account_id,
      at,
      isManualDisable: true,
      pendingUntil: pending_until ?? undefined,
    }));
  }

  /** A later disable of the same account is not affected. */
  releaseDisables(disables: readonly StatusEvent[]): Promise<void> {
    return this.store.runTransaction(async (transaction) => {
      for (const { accountId, at } of disables.toSorted((a, b) => a.accountId - b.accountId)) {
        await transaction
          .updateTable('hq_account_statuses')
          .set('is_manual_disable', 0)
          .where('installation', '=', this.getInstallationKey())
          .where('account_id', '=', accountId)
          .where('at', '=', at)
          .execute();
      }
    });
  }

  /** Reads only what changed since the previous sync. Saving is idempotent, so it needs no lock. */
  private async syncEvents(): Promise<void> {
    const database = await this.store.getDatabase();
    const cursor = { name: `account-statuses ${this.getInstallationKey()}`, synced_at: Date.now() };
    const previous = await database
      .selectFrom('hq_sync_cursors')
      .select('synced_at')
      .where('name', '=', cursor.name)
      .executeTakeFirst();
    // A cursor in the future was written before the clock was set back.
    const sinceMs =
      previous && previous.synced_at < cursor.synced_at + SYNC_OVERLAP_MS
        ? previous.synced_at - SYNC_OVERLAP_MS
        : 0;
    const coveredSinceMs = cursor.synced_at - ATTEMPT_COVERAGE_MS;
    const attempts = await this.attempts.listChangedAttempts(sinceMs);
    const records =
      sinceMs < coveredSinceMs
        ? await this.readJournal(new Date(sinceMs).toISOString(), new Date(coveredSinceMs).toISOString())
        : [];
    await this.saveEvents([...attempts.flatMap(listAttemptEvents), ...listJournalEvents(records)]);
    await database
      .insertInto('hq_sync_cursors')
      .values(cursor)
      .onConflict((conflict) => conflict.column('name').doUpdateSet(cursor))
      .execute();
  }

  private async saveEvents(events: readonly StatusEvent[]): Promise<void> {
    const database = await this.store.getDatabase();
    // Sorted, so that two processes lock rows in the same order.
    const latestEvents = selectLatestEvents(events).sort((a, b) => a.accountId - b.accountId);
    for (const batch of chunk(latestEvents, INSERT_BATCH_SIZE)) {
      await database
        .insertInto('hq_account_statuses')
        .values(
          batch.map(({ accountId, at, isManualDisable, pendingUntil }) => ({
            installation: this.getInstallationKey(),
            account_id: accountId,
            at,
            is_manual_disable: isManualDisable ? 1 : 0,
            pending_until: pendingUntil ?? null,
          })),
        )
        .onConflict((conflict) =>
          conflict
            .columns(['installation', 'account_id'])
            .doUpdateSet((builder) => ({
              at: builder.ref('excluded.at'),
              is_manual_disable: builder.ref('excluded.is_manual_disable'),
              pending_until: builder.ref('excluded.pending_until'),
            }))
            .whereRef('excluded.at', '>', 'hq_account_statuses.at'),
        )
        .execute();
    }
  }

  private getInstallationKey(): string {
    return toInstallationKey('remna', this.settings.getInstallationId('remna'));
  }

  private async readJournal(since: string, until: string): Promise<JournalRecord[]> {
    const records: JournalRecord[] = [];
    for (const tool of MANUAL_TOOLS) {
      for (let offset = 0, hasMore = true; hasMore; offset += JOURNAL_PAGE_SIZE) {
        const page = await this.journal.searchRecords({
          tool,
          since,
          until,
          offset,
          limit: JOURNAL_PAGE_SIZE,
        });
        records.push(...page.records);
        hasMore = page.hasMore;
      }
    }
    return records;
  }
}

import { Injectable } from '@nestjs/common';
import { pick } from 'es-toolkit';
import type { SelectQueryBuilder } from 'kysely';
import { DAY_MS } from '../../common/time.js';
import { Settings } from '../../settings/settings.js';
import { getUsageBucket, toIndexKey, UNSETTLED } from '../../store/columns.js';
import { PurgeSchedule } from '../../store/purge-schedule.js';
import { Store } from '../../store/store.js';
import type { Tables } from '../../store/tables.js';
import { ToolError } from '../../toolkit/index.js';
import { deleteSupersededCutoffs, insertAttempts, toAttemptRow, updateUsageTotals } from './attempt-rows.js';
import { listInstallationKeys } from './installation.js';
import { type AttemptRecord, isPossiblyInFlight } from '../plan.js';

type AttemptQuery = SelectQueryBuilder<Tables, 'hq_attempts', { document: string }>;

const UNDO_WINDOW_MS = 90 * DAY_MS;

/** One attempt for each plan that has been claimed. It is kept for 90 days after it is settled. */
@Injectable()
export class AttemptRepository {
  private readonly purgeSchedule = new PurgeSchedule();

  constructor(
    private readonly store: Store,
    private readonly settings: Settings,
  ) {}

  /** Makes a plan apply at most once, whatever locks are held, and reserves its share of the daily totals. */
  async claimPlan(attempt: AttemptRecord): Promise<void> {
    await this.purgeSchedule.runIfDue(() => this.purgeExpiredAttempts());
    const isClaimed = await this.store.runFencedTransaction((transaction) =>
      insertAttempts(transaction, [attempt]),
    );
    if (!isClaimed) throw createPlanUsedError(attempt.planId);
  }

  /** Only for an attempt that sent nothing. Its claim may not have been stored, and another attempt's must stay. */
  releaseClaim({ id, planId }: AttemptRecord): Promise<void> {
    return this.store.runTransaction(async (transaction) => {
      const row = await transaction
        .deleteFrom('hq_attempts')
        .where('plan_id', '=', planId)
        .where('id', '=', id)
        .returningAll()
        .executeTakeFirst();
      if (row) await updateUsageTotals(transaction, row, -1);
    });
  }

  /** Stores the outcome. Idempotent. */
  closeAttempt(attempt: AttemptRecord): Promise<void> {
    const row = toAttemptRow(attempt);
    return this.store.runTransaction(async (transaction) => {
      const updateAttempt = transaction.updateTable('hq_attempts').where('plan_id', '=', row.plan_id);
      // An update, so that the row is locked when it is read.
      const previousRow = await updateAttempt
        .set('updated_at', row.updated_at)
        .returningAll()
        .executeTakeFirst();
      // A database that was restored meanwhile may have lost the claim.
      if (!previousRow) {
        await insertAttempts(transaction, [attempt]);
        return;
      }
      await updateAttempt.set(pick(row, ['outcome', 'counted_until', 'document'])).execute();
      await transaction
        .updateTable('hq_attempt_keys')
        .set('counted_until', row.counted_until)
        .where('plan_id', '=', row.plan_id)
        .execute();
      if (row.counted_until !== UNSETTLED) await deleteSupersededCutoffs(transaction, row.plan_id);
      await updateUsageTotals(transaction, previousRow, -1);
      await updateUsageTotals(transaction, { ...previousRow, counted_until: row.counted_until }, 1);
    });
  }

  async findAttempt(planId: string): Promise<AttemptRecord | undefined> {
    const [attempt] = await this.selectAttempts((query) =>
      query
        .where('plan_id', '=', toIndexKey(planId))
        .where((row) =>
          row('counted_until', '=', UNSETTLED).or('updated_at', '>', Date.now() - UNDO_WINDOW_MS),
        ),
    );
    return attempt;
  }

  /** The latest undo of `planId` that had, or may have had, an effect. */
  async findUndoAttempt(planId: string): Promise<AttemptRecord | undefined> {
    const attempts = await this.selectAttempts((query) => query.where('undoes', '=', toIndexKey(planId)));
    return sortByStart(attempts).findLast(
      ({ outcome }) => outcome !== undefined && outcome !== 'not_applied',
    );
  }

  async findUnsettledAttempt(requestHash: string): Promise<AttemptRecord | undefined> {
    const [attempt] = await this.selectAttempts((query) =>
      query.where('counted_until', '=', UNSETTLED).where('request_hash', '=', requestHash).limit(1),
    );
    return attempt;
  }

  /** Those of `requestHashes` that an unsettled attempt has. */
  async findUnsettledHashes(requestHashes: string[]): Promise<Set<string>> {
    const attempts = await this.selectAttempts((query) =>
      query.where('counted_until', '=', UNSETTLED).where('request_hash', 'in', requestHashes),
    );
    return new Set(attempts.map(({ requestHash }) => requestHash));
  }

  listAttempts(planIds: string[]): Promise<AttemptRecord[]> {
    return this.selectAttempts((query) => query.where('plan_id', 'in', planIds));
  }

  /** Oldest first. */
  async listUnsettledAttempts(): Promise<AttemptRecord[]> {
    return sortByStart(await this.selectAttempts((query) => query.where('counted_until', '=', UNSETTLED)));
  }

  async countUnsettledAttempts(): Promise<number> {
    const { count } = await (
      await this.store.getDatabase()
    )
      .selectFrom('hq_attempts')
      .select(({ fn }) => fn.countAll<number>().as('count'))
      .where('counted_until', '=', UNSETTLED)
      .where('installation', 'in', listInstallationKeys(this.settings))
      .executeTakeFirstOrThrow();
    return count;
  }

  /** Those that were claimed, closed or settled at or after `sinceMs`. */
  listChangedAttempts(sinceMs: number): Promise<AttemptRecord[]> {
    return this.selectAttempts((query) => query.where('updated_at', '>=', sinceMs));
  }

  /** For the holder of `lockNames`. Their previous holder may have lost them with its write under way. */
  async refuseIfWriteInFlight(lockNames: string[]): Promise<void> {
    const openAttempts = await this.selectAttempts((query) =>
      query.where('counted_until', '=', UNSETTLED).where('outcome', 'is', null),
    );
    const conflicting = openAttempts.find(
      (attempt) => isPossiblyInFlight(attempt) && attempt.locks.some((name) => lockNames.includes(name)),
    );
    if (!conflicting) return;
    throw new ToolError(
      'busy',
      `Plan ${conflicting.planId} may be writing to the same resource until ${conflicting.deadline}; try again`,
    );
  }

  private async selectAttempts(refineQuery: (query: AttemptQuery) => AttemptQuery): Promise<AttemptRecord[]> {
    const query = (await this.store.getDatabase())
      .selectFrom('hq_attempts')
      .select('document')
      .where('installation', 'in', listInstallationKeys(this.settings));
    return (await refineQuery(query).execute()).map(({ document }) => JSON.parse(document) as AttemptRecord);
  }

  private async purgeExpiredAttempts(): Promise<void> {
    const database = await this.store.getDatabase();
    const cutoffMs = Date.now() - UNDO_WINDOW_MS;
    await database
      .deleteFrom('hq_attempts')
      .where('updated_at', '<', cutoffMs)
      .where('counted_until', '!=', UNSETTLED)
      .execute();
    await database.deleteFrom('hq_usage_totals').where('bucket', '<', getUsageBucket(cutoffMs)).execute();
  }
}

export function createPlanUsedError(planId: string, outcome = 'not yet known'): ToolError {
  return new ToolError('plan_used', `Plan ${planId} has been used, and its outcome is ${outcome}`, {
    remedy: 'Nothing was sent again; ops_audit has its records.',
  });
}

function sortByStart(attempts: AttemptRecord[]): AttemptRecord[] {
  return attempts.toSorted((a, b) => a.startedAt.localeCompare(b.startedAt));
}

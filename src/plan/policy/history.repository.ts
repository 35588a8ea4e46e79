import { Injectable } from '@nestjs/common';
import { Decimal } from 'decimal.js';
import { chunk } from 'es-toolkit';
import { Settings } from '../../settings/settings.js';
import {
  fromUsageColumn,
  getUsageBucket,
  INSERT_BATCH_SIZE,
  toIndexKey,
  UNSETTLED,
  USAGE_BUCKET_MS,
} from '../../store/columns.js';
import { Store } from '../../store/store.js';
import { listInstallationKeys } from '../storage/installation.js';
import type { AttemptRecord } from '../plan.js';
import type { CutoffKind } from './approval-rules.js';
import type { QuotaUsage } from './quota.js';

export type UsageTotals = Record<keyof QuotaUsage, Decimal>;

const USAGE_COLUMNS = ['author', 'amount', 'users', 'monthly_cost'] as const;

/** Queries over the attempts that count now: those of the last 24 hours, and all that are unsettled. */
@Injectable()
export class HistoryRepository {
  constructor(
    private readonly store: Store,
    private readonly settings: Settings,
  ) {}

  /** Reads one row for each minute and author, and single attempts only for the minute that is leaving the window. */
  async getDailyUsage(authorName: string): Promise<{ total: UsageTotals; byAuthor: UsageTotals }> {
    const database = await this.store.getDatabase();
    const installations = listInstallationKeys(this.settings);
    const nowMs = Date.now();
    const nextBucket = getUsageBucket(nowMs) + 1;
    const wholeMinutes = database
      .selectFrom('hq_usage_totals')
      .select(USAGE_COLUMNS)
      .where('bucket', '>=', nextBucket)
      .where('installation', 'in', installations);
    const partialMinute = database
      .selectFrom('hq_attempts')
      .select(USAGE_COLUMNS)
      .where('counted_until', '>', nowMs)
      .where('counted_until', '<', nextBucket * USAGE_BUCKET_MS)
      .where('installation', 'in', installations);
    const rows = await database
      .selectFrom(wholeMinutes.unionAll(partialMinute).as('usage'))
      .select((builder) => [
        'author',
        builder.cast<string>(builder.fn.sum('amount'), 'text').as('amount'),
        builder.cast<string>(builder.fn.sum('users'), 'text').as('users'),
        builder.cast<string>(builder.fn.sum('monthly_cost'), 'text').as('monthlyCost'),
      ])
      .groupBy('author')
      .execute();
    return {
      total: sumUsage(rows),
      byAuthor: sumUsage(rows.filter(({ author }) => author === toIndexKey(authorName))),
    };
  }

  /** The number of distinct subjects among `subjectKeys` and those that unapproved attempts cut off or messaged. */
  async countSubjects(kind: CutoffKind | 'recipient', subjectKeys: ReadonlySet<string>): Promise<number> {
    const rows = await (
      await this.store.getDatabase()
    )
      .selectFrom('hq_attempt_keys')
      .select('key')
      .distinct()
      .where('kind', '=', kind)
      .where('counted_until', '>', Date.now())
      .where('installation', 'in', listInstallationKeys(this.settings))
      .execute();
    return new Set([...subjectKeys.values().map(toIndexKey), ...rows.map(({ key }) => key)]).size;
  }

  /** The days of unpriced time that unapproved attempts gave to each of `subjectKeys`. */
  async getUnpricedDays(subjectKeys: string[]): Promise<Map<string, number>> {
    const database = await this.store.getDatabase();
    const daysByKey = new Map<string, number>();
    for (const keys of chunk(subjectKeys, INSERT_BATCH_SIZE)) {
      const rows = await database
        .selectFrom('hq_attempt_keys')
        .select(['key', 'days'])
        .where('kind', '=', 'unpriced_time')
        .where('key', 'in', keys.map(toIndexKey))
        .where('counted_until', '>', Date.now())
        .where('installation', 'in', listInstallationKeys(this.settings))
        .execute();
      for (const { key, days } of rows) daysByKey.set(key, (daysByKey.get(key) ?? 0) + (days ?? Infinity));
    }
    return new Map(subjectKeys.map((key) => [key, daysByKey.get(toIndexKey(key)) ?? 0]));
  }

  /**
   * An attempt that shares one of `deduplicationKeys`. With scope `unsettled`, its outcome is unknown; with `day`,
   * it counts now, is not an undo and has not been undone.
   */
  async findDuplicate(
    deduplicationKeys: readonly string[],
    scope: 'unsettled' | 'day',
  ): Promise<AttemptRecord | undefined> {
    const database = await this.store.getDatabase();
    const nowMs = Date.now();
    for (const keys of chunk(deduplicationKeys, INSERT_BATCH_SIZE)) {
      const row = await database
        .selectFrom('hq_attempt_keys as keys')
        .innerJoin('hq_attempts', 'hq_attempts.plan_id', 'keys.plan_id')
        .select('document')
        .where('kind', '=', 'deduplication')
        .where('key', 'in', keys.map(toIndexKey))
        .where('keys.counted_until', '>', scope === 'day' ? nowMs : UNSETTLED - 1)
        .where('keys.installation', 'in', listInstallationKeys(this.settings))
        .$if(scope === 'day', (query) =>
          query
            .where('undoes', 'is', null)
            .where((builder) =>
              builder.not(
                builder.exists(
                  builder
                    .selectFrom('hq_attempts as undo')
                    .select('undo.plan_id')
                    .whereRef('undo.undoes', '=', 'keys.plan_id')
                    .where('undo.counted_until', '>', nowMs),
                ),
              ),
            ),
        )
        .limit(1)
        .executeTakeFirst();
      if (row) return JSON.parse(row.document) as AttemptRecord;
    }
    return undefined;
  }

  /** For each of `deduplicationKeys` that an attempt holds and no undo has reversed: its latest `counted_until`. */
  async findKeyExpiries(deduplicationKeys: readonly string[]): Promise<Map<string, number>> {
    const database = await this.store.getDatabase();
    const expiries = new Map<string, number>();
    for (const keys of chunk(deduplicationKeys, INSERT_BATCH_SIZE)) {
      const keysByIndexKey = new Map(keys.map((key) => [toIndexKey(key), key]));
      const rows = await database
        .selectFrom('hq_attempt_keys as keys')
        .innerJoin('hq_attempts as attempt', 'attempt.plan_id', 'keys.plan_id')
        .leftJoin('hq_attempts as undo', (join) =>
          join.onRef('undo.undoes', '=', 'keys.plan_id').on('undo.outcome', 'in', ['verified', 'accepted']),
        )
        .select(['key', 'keys.counted_until', 'attempt.undoes', 'undo.plan_id as undone_by'])
        .where('kind', '=', 'deduplication')
        .where('key', 'in', [...keysByIndexKey.keys()])
        .where('keys.installation', 'in', listInstallationKeys(this.settings))
        .execute();
      for (const { key: indexKey, counted_until, undoes, undone_by } of rows) {
        if (counted_until === 0 || (counted_until !== UNSETTLED && (undoes ?? undone_by))) continue;
        const key = keysByIndexKey.get(indexKey) ?? indexKey;
        expiries.set(key, Math.max(counted_until, expiries.get(key) ?? 0));
      }
    }
    return expiries;
  }
}

function sumUsage(rows: Record<keyof QuotaUsage, string>[]): UsageTotals {
  const sumColumn = (name: keyof QuotaUsage): Decimal =>
    fromUsageColumn(Decimal.sum(0, ...rows.map((row) => row[name])));
  return { amount: sumColumn('amount'), users: sumColumn('users'), monthlyCost: sumColumn('monthlyCost') };
}

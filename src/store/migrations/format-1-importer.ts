import { chunk, uniq } from 'es-toolkit';
import { DAY_MS } from '../../common/time.js';
import { INSERT_BATCH_SIZE, toIndexKey, USAGE_BUCKET_MS } from '../columns.js';
import { StoreError } from '../store-errors.js';
import type { Database } from '../tables.js';
import {
  convertAttempt,
  convertPlan,
  createUnknownAttempt,
  type Format1Attempt,
  format1Attempt,
  type Format1Plan,
  format1Plan,
} from './format-1-records.js';
import { runStatements } from './migrate.js';

export interface Format1Entry {
  collection: (typeof Format1Importer.COLLECTIONS)[number];
  id: string;
  /** Undefined when it cannot be parsed. */
  value: unknown;
  expiresAt: number | null;
  /** Its path or row, for reports. */
  source: string;
}

/** How long format 1 kept a closed attempt in each collection. */
const RETENTION_MS = { attempts: DAY_MS, applied: 90 * DAY_MS };

/** Converts the entries of either format 1 store to rows. An entry that exists already is left as it is. */
export class Format1Importer {
  /** In the order of import: a closed attempt is in both `attempts` and `applied`, and format 1 preferred the first. */
  static readonly COLLECTIONS = ['plans', 'attempts', 'applied', 'scans', 'sign-ins'] as const;

  private readonly plans = new Map<string, Format1Plan>();
  private readonly damagedEntries: Format1Entry[] = [];

  constructor(private readonly transaction: Database) {}

  async importEntry(entry: Format1Entry): Promise<void> {
    if (!(await this.tryImportEntry(entry))) this.damagedEntries.push(entry);
  }

  /** Returns a report for each damaged entry. */
  async finishImport(): Promise<string[]> {
    const reports: string[] = [];
    for (const { collection, id, source } of this.damagedEntries) {
      const consequence =
        collection === 'attempts' ? await this.recoverAttempt(id, source) : 'it was left out';
      reports.push(`${source} is damaged; ${consequence}`);
    }
    await runStatements(
      this.transaction,
      `INSERT INTO hq_usage_totals (bucket, installation, author, amount, users, monthly_cost)
        SELECT counted_until / ${USAGE_BUCKET_MS}, installation, author, sum(amount), sum(users), sum(monthly_cost)
        FROM hq_attempts GROUP BY 1, 2, 3`,
    );
    return reports;
  }

  private async tryImportEntry({ collection, id, value, expiresAt }: Format1Entry): Promise<boolean> {
    const expires_at = Math.round(expiresAt ?? 0);
    switch (collection) {
      case 'plans':
        // Validated, but not parsed: zod would reorder keys, and drop one named `__proto__`.
        if (!format1Plan.safeParse(value).success) return false;
        this.plans.set(id, value as Format1Plan);
        await this.transaction
          .insertInto('hq_plans')
          .values(convertPlan(value as Format1Plan))
          .onConflict((conflict) => conflict.doNothing())
          .execute();
        return true;
      case 'attempts':
      case 'applied':
        if (!format1Attempt.safeParse(value).success) return false;
        await this.insertAttempt(value as Format1Attempt, expires_at - RETENTION_MS[collection]);
        return true;
      case 'scans':
        if (value === undefined) return false;
        await this.transaction
          .insertInto('hq_scans')
          .values({ id: toIndexKey(id), expires_at, document: JSON.stringify(value) })
          .onConflict((conflict) => conflict.doNothing())
          .execute();
        return true;
      case 'sign-ins':
        if (!Number.isInteger(value)) return false;
        await this.transaction
          .insertInto('hq_sign_in_failures')
          .values({ id, expires_at, failure_count: value as number })
          .onConflict((conflict) => conflict.doNothing())
          .execute();
        return true;
    }
  }

  private async insertAttempt(attempt: Format1Attempt, closedAt = 0): Promise<void> {
    const inserted = await this.transaction
      .insertInto('hq_attempts')
      .values(convertAttempt(attempt, Math.max(closedAt, Date.parse(attempt.startedAt))))
      .onConflict((conflict) => conflict.doNothing())
      .returning(['plan_id', 'installation', 'counted_until'])
      .executeTakeFirst();
    if (!inserted) return;
    for (const keys of chunk(uniq(attempt.additions ?? []), INSERT_BATCH_SIZE)) {
      await this.transaction
        .insertInto('hq_attempt_keys')
        .values(keys.map((key) => ({ ...inserted, kind: 'deduplication', key: toIndexKey(key) })))
        .execute();
    }
  }

  /** Leaving an attempt out could lift a cap, or let its plan be applied again. */
  private async recoverAttempt(planId: string, source: string): Promise<string> {
    const copy = await this.transaction
      .selectFrom('hq_attempts')
      .select('id')
      .where('plan_id', '=', planId)
      .executeTakeFirst();
    if (copy) return 'its copy in applied/ was used';
    const plan = this.plans.get(planId);
    if (!plan) {
      throw new StoreError(
        `${source} is damaged, and neither a copy nor its plan exists. Check what became of plan_id=${planId}, then restore or delete it.`,
        { code: 'damaged attempt' },
      );
    }
    await this.insertAttempt(createUnknownAttempt(plan));
    return `its outcome is unknown; run: hq-mcp settle ${planId}`;
  }
}

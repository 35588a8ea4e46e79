import { chunk, uniq } from 'es-toolkit';
import { DAY_MS } from '../../common/time.js';
import {
  getUsageBucket,
  INSERT_BATCH_SIZE,
  toIndexKey,
  toUsageColumn,
  UNSETTLED,
} from '../../store/columns.js';
import type { Database, Tables, UsageColumns } from '../../store/tables.js';
import { getInstallationKey } from './installation.js';
import { type AttemptRecord, isUnsettled } from '../plan.js';
import { listCutoffKeys, listRecipientKeys, sumUnpricedDays } from '../policy/approval-rules.js';

type AttemptRow = Tables['hq_attempts'];
type KeyColumns = Pick<Tables['hq_attempt_keys'], 'kind' | 'key' | 'days'>;

export const USAGE_ROW_COLUMNS = [
  'installation',
  'author',
  'counted_until',
  'amount',
  'users',
  'monthly_cost',
] as const;

export function toAttemptRow(attempt: AttemptRecord): AttemptRow {
  const { amount, users, monthlyCost } = attempt.dailyUsage;
  return {
    plan_id: attempt.planId,
    id: attempt.id,
    installation: getInstallationKey(attempt),
    author: toIndexKey(attempt.author.name),
    request_hash: attempt.requestHash,
    undoes: attempt.undoes ?? null,
    outcome: attempt.outcome ?? null,
    // The cap guards have refused a null.
    amount: toUsageColumn(Math.abs(amount ?? 0)),
    users: toUsageColumn(users ?? 0),
    monthly_cost: toUsageColumn(Math.max(monthlyCost ?? 0, 0)),
    counted_until: getCountedUntil(attempt),
    updated_at: Date.now(),
    document: JSON.stringify(attempt),
  };
}

export function listKeyColumns({ deduplicationKeys = [], effects, approvedBy }: AttemptRecord): KeyColumns[] {
  const createColumns = (kind: KeyColumns['kind'], keys: Iterable<string>): KeyColumns[] =>
    Array.from(keys, (key) => ({ kind, key: toIndexKey(key), days: null }));
  const deduplication = createColumns('deduplication', uniq(deduplicationKeys));
  // The approval rules count only what no person approved.
  if (approvedBy !== undefined) return deduplication;
  return [
    ...deduplication,
    ...createColumns('paid_cutoff', listCutoffKeys(effects, 'paid_cutoff')),
    ...createColumns('unpaid_cutoff', listCutoffKeys(effects, 'unpaid_cutoff')),
    ...createColumns('recipient', listRecipientKeys(effects)),
    ...Array.from(sumUnpricedDays(effects), ([key, days]): KeyColumns => ({
      kind: 'unpriced_time',
      key: toIndexKey(key),
      days: Number.isFinite(days) ? days : null,
    })),
  ];
}

/** Inserts at most `INSERT_BATCH_SIZE` attempts, with their keys and usage. False if one of them exists already. */
export async function insertAttempts(transaction: Database, attempts: AttemptRecord[]): Promise<boolean> {
  const entries = attempts.map((attempt) => ({ attempt, row: toAttemptRow(attempt) }));
  const inserted = await transaction
    .insertInto('hq_attempts')
    .values(entries.map(({ row }) => row))
    .onConflict((conflict) => conflict.column('plan_id').doNothing())
    .returning('plan_id')
    .execute();
  if (inserted.length < attempts.length) return false;
  const keyRows = entries.flatMap(({ attempt, row: { plan_id, installation, counted_until } }) =>
    listKeyColumns(attempt).map((columns) => ({ plan_id, installation, counted_until, ...columns })),
  );
  for (const batch of chunk(keyRows, INSERT_BATCH_SIZE))
    await transaction.insertInto('hq_attempt_keys').values(batch).execute();
  for (const { row } of entries) await updateUsageTotals(transaction, row, 1);
  return true;
}

/** Stores the outcomes of many attempts in a few statements, by deleting and inserting them. Idempotent. */
export async function replaceAttempts(transaction: Database, attempts: AttemptRecord[]): Promise<void> {
  const previousRows = await transaction
    .deleteFrom('hq_attempts')
    .where(
      'plan_id',
      'in',
      attempts.map(({ planId }) => planId),
    )
    .returning(USAGE_ROW_COLUMNS)
    .execute();
  for (const row of previousRows) await updateUsageTotals(transaction, row, -1);
  await insertAttempts(transaction, attempts);
}

/** Adds the usage in `row` to `hq_usage_totals`, or subtracts it when `sign` is -1. */
export async function updateUsageTotals(
  transaction: Database,
  row: Pick<AttemptRow, (typeof USAGE_ROW_COLUMNS)[number]>,
  sign: 1 | -1,
): Promise<void> {
  const { installation, author, counted_until, amount, users, monthly_cost } = row;
  if (counted_until === 0 || amount + users + monthly_cost === 0) return;
  const delta: UsageColumns = {
    amount: sign * amount,
    users: sign * users,
    monthly_cost: sign * monthly_cost,
  };
  await transaction
    .insertInto('hq_usage_totals')
    .values({ bucket: getUsageBucket(counted_until), installation, author, ...delta })
    .onConflict((conflict) =>
      conflict.columns(['bucket', 'installation', 'author']).doUpdateSet((total) => ({
        amount: total('hq_usage_totals.amount', '+', delta.amount),
        users: total('hq_usage_totals.users', '+', delta.users),
        monthly_cost: total('hq_usage_totals.monthly_cost', '+', delta.monthly_cost),
      })),
    )
    .execute();
}

/**
 * Deletes the cutoffs of the same subjects that leave the window before those of the settled `planId`. Counting
 * cutoffs then reads one row for each subject, however often it was cut off.
 */
export async function deleteSupersededCutoffs(transaction: Database, planId: string): Promise<void> {
  await transaction
    .deleteFrom('hq_attempt_keys')
    .where((builder) =>
      builder(
        builder.refTuple('plan_id', 'kind', 'key'),
        'in',
        builder
          .selectFrom('hq_attempt_keys as latest')
          .innerJoin('hq_attempt_keys as earlier', (join) =>
            join
              .onRef('earlier.key', '=', 'latest.key')
              .onRef('earlier.kind', '=', 'latest.kind')
              .onRef('earlier.installation', '=', 'latest.installation')
              .onRef('earlier.counted_until', '<', 'latest.counted_until'),
          )
          .select(['earlier.plan_id', 'earlier.kind', 'earlier.key'])
          .where('latest.plan_id', '=', planId)
          .where('latest.kind', 'in', ['paid_cutoff', 'unpaid_cutoff'])
          .$asTuple('plan_id', 'kind', 'key'),
      ),
    )
    .execute();
}

function getCountedUntil(attempt: AttemptRecord): number {
  if (isUnsettled(attempt)) return UNSETTLED;
  return attempt.outcome === 'not_applied' ? 0 : Date.parse(attempt.startedAt) + DAY_MS;
}

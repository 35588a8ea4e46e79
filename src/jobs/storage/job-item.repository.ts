import { Injectable } from '@nestjs/common';
import { chunk, pick } from 'es-toolkit';
import type { ExpressionBuilder, ExpressionWrapper, SelectQueryBuilder, SqlBool } from 'kysely';
import { INSERT_BATCH_SIZE } from '../../store/columns.js';
import { Store } from '../../store/store.js';
import type { Database, Tables } from '../../store/tables.js';
import type { ItemOutcome, ItemStatus, JobItem } from '../job.js';

export interface ItemFilter {
  statuses?: readonly ItemStatus[];
  /** A client, service or account id, or part of a subject's name in any case. */
  search?: string;
  step?: number;
  positions?: number[];
  afterPosition?: number;
}

export interface ItemCount extends Pick<JobItem, 'step' | 'status' | 'reason'> {
  count: number;
}

export type ItemUpdate = ItemOutcome & Pick<JobItem, 'position'>;

type ItemRow = Tables['hq_job_items'];

const ID_COLUMNS = ['shm_user_id', 'user_service_id', 'remna_user_id'] as const;
const MAX_DETAIL_LENGTH = 300;

@Injectable()
export class JobItemRepository {
  constructor(private readonly store: Store) {}

  /** In the order of their positions. */
  async listItems<Data = unknown>(
    jobId: string,
    filter: ItemFilter,
    limit: number,
    offset = 0,
  ): Promise<JobItem<Data>[]> {
    const query = await this.selectItems(jobId, filter);
    const rows = await query.selectAll().orderBy('position').limit(limit).offset(offset).execute();
    return rows.map((row) => parseItem<Data>(row));
  }

  /** An item that leaves the filter while the batches are read does not shift the later ones. */
  async *readItemBatches<Data = unknown>(
    jobId: string,
    filter: ItemFilter,
    batchSize = 200,
  ): AsyncIterable<JobItem<Data>[]> {
    for (let { afterPosition } = filter; ;) {
      const items = await this.listItems<Data>(jobId, { ...filter, afterPosition }, batchSize);
      if (items.length === 0) return;
      yield items;
      afterPosition = items.at(-1)?.position;
    }
  }

  /** Those of `accountIds` that have an item for `step`. */
  async findAccountIds(jobId: string, step: number, accountIds: number[]): Promise<Set<number | null>> {
    const query = (await this.selectItems(jobId, { step })).where('remna_user_id', 'in', accountIds);
    return new Set((await query.select('remna_user_id').execute()).map(({ remna_user_id }) => remna_user_id));
  }

  async countItems(jobId: string, filter: ItemFilter): Promise<number> {
    const query = await this.selectItems(jobId, filter);
    return (await query.select(({ fn }) => fn.countAll<number>().as('count')).executeTakeFirstOrThrow())
      .count;
  }

  async countOutcomes(jobId: string): Promise<ItemCount[]> {
    const rows = await (
      await this.selectItems(jobId, {})
    )
      .select(({ fn }) => ['step', 'status', 'reason', fn.countAll<number>().as('count')])
      .groupBy(['step', 'status', 'reason'])
      .execute();
    return rows.map((row) => ({ ...row, status: row.status as ItemStatus, reason: row.reason ?? undefined }));
  }

  /** For outcomes that involve no write. Only `pending` items change. */
  async closePendingItems(jobId: string, updates: ItemUpdate[]): Promise<void> {
    if (updates.length === 0) return;
    await this.store.runFencedTransaction((transaction) =>
      updateItems(transaction, jobId, updates, ['pending']),
    );
  }

  private async selectItems(
    jobId: string,
    filter: ItemFilter,
  ): Promise<SelectQueryBuilder<Tables, 'hq_job_items', object>> {
    const { statuses, search, step, positions, afterPosition } = filter;
    let query = (await this.store.getDatabase()).selectFrom('hq_job_items').where('job_id', '=', jobId);
    if (statuses) query = query.where('status', 'in', statuses);
    if (step !== undefined) query = query.where('step', '=', step);
    if (positions) query = query.where('position', 'in', positions);
    if (afterPosition !== undefined) query = query.where('position', '>', afterPosition);
    return search?.trim() ? query.where((row) => matchSearch(row, toSearchText(search.trim()))) : query;
  }
}

export async function insertItems(transaction: Database, jobId: string, items: JobItem[]): Promise<void> {
  for (const batch of chunk(items, INSERT_BATCH_SIZE)) {
    const rows = batch.map(({ position, step, member, claimCount, planned, data, ...outcome }) => ({
      job_id: jobId,
      position,
      step,
      ...pick(member, ID_COLUMNS),
      ...toOutcomeColumns(outcome),
      claim_count: claimCount,
      search_text: toSearchText(planned?.subjects.map(({ name }) => name).join('\n') ?? ''),
      document: JSON.stringify({ planned, data }),
    }));
    await transaction.insertInto('hq_job_items').values(rows).execute();
  }
}

/** False unless every item was `pending`; the caller must then roll back. */
export async function claimItems(
  transaction: Database,
  jobId: string,
  positions: number[],
): Promise<boolean> {
  const { numUpdatedRows } = await transaction
    .updateTable('hq_job_items')
    .set((row) => ({ status: 'running', claim_count: row('claim_count', '+', 1) }))
    .where('job_id', '=', jobId)
    .where('position', 'in', positions)
    .where('status', '=', 'pending')
    .executeTakeFirstOrThrow();
  return Number(numUpdatedRows) === positions.length;
}

/** Changes the items that have one of `fromStatuses`, with one statement for each distinct outcome. */
export async function updateItems(
  transaction: Database,
  jobId: string,
  updates: ItemUpdate[],
  fromStatuses: ItemStatus[],
): Promise<void> {
  const groups = Map.groupBy(updates, (update) => JSON.stringify(toOutcomeColumns(update)));
  for (const [columns, group] of groups) {
    await transaction
      .updateTable('hq_job_items')
      .set(JSON.parse(columns) as Partial<ItemRow>)
      .where('job_id', '=', jobId)
      .where(
        'position',
        'in',
        group.map(({ position }) => position),
      )
      .where('status', 'in', fromStatuses)
      .execute();
  }
}

/** Makes `pending` the items that failed, and those that were skipped for `skipReason`. */
export async function resetFailedItems(
  transaction: Database,
  jobId: string,
  skipReason: string,
): Promise<void> {
  await transaction
    .updateTable('hq_job_items')
    .set({ status: 'pending', reason: null, detail: null })
    .where('job_id', '=', jobId)
    .where((row) => row('status', '=', 'failed').or(row.and({ status: 'skipped', reason: skipReason })))
    .execute();
}

function matchSearch(
  row: ExpressionBuilder<Tables, 'hq_job_items'>,
  text: string,
): ExpressionWrapper<Tables, 'hq_job_items', SqlBool> {
  if (/^\d{1,15}$/.test(text)) return row.or(ID_COLUMNS.map((column) => row(column, '=', Number(text))));
  // Unlike LIKE, it gives no character a meaning, and is the same in both databases.
  return row(row.fn('replace', ['search_text', row.val(text), row.val('')]), '!=', row.ref('search_text'));
}

function toSearchText(text: string): string {
  return removeNul(text.normalize('NFKC').toLowerCase());
}

/** PostgreSQL refuses it in text. */
function removeNul(text: string): string {
  return text.replaceAll('\0', '');
}

function toOutcomeColumns({
  status,
  reason,
  detail,
}: ItemOutcome): Pick<ItemRow, 'status' | 'reason' | 'detail'> {
  return {
    status,
    reason: reason === undefined ? null : removeNul(reason),
    detail: detail === undefined ? null : removeNul(detail.slice(0, MAX_DETAIL_LENGTH)),
  };
}

function parseItem<Data>(row: ItemRow): JobItem<Data> {
  return {
    position: row.position,
    step: row.step,
    member: pick(row, ID_COLUMNS),
    status: row.status as ItemStatus,
    reason: row.reason ?? undefined,
    detail: row.detail ?? undefined,
    claimCount: row.claim_count,
    ...(JSON.parse(row.document) as Pick<JobItem<Data>, 'planned' | 'data'>),
  };
}

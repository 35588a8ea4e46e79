import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { chunk } from 'es-toolkit';
import type { SelectQueryBuilder } from 'kysely';
import { computeHash } from '../../common/hash.js';
import { DAY_MS } from '../../common/time.js';
import { type SegmentMember, SegmentSource } from '../../jobs/segment-source.js';
import { Settings } from '../../settings/settings.js';
import { INSERT_BATCH_SIZE } from '../../store/columns.js';
import { PurgeSchedule } from '../../store/purge-schedule.js';
import { Store } from '../../store/store.js';
import type { Database, Tables } from '../../store/tables.js';
import { ToolError } from '../../toolkit/index.js';
import type { Page, PageRequest } from '../../upstream/page.js';
import { compareMembers, decodeMembers, encodeMembers } from './member-encoding.js';
import type { Segment } from './segment.schema.js';

const LIFETIME_MS = 7 * DAY_MS;
/** Part of the stored format: offsets are computed from it. */
const BATCH_SIZE = 1000;

export type SegmentOrigin = Pick<Segment, 'filter' | 'as_of'>;

/** Segments are immutable, so a job's plan and its run see the same members. */
@Injectable()
export class SegmentRepository extends SegmentSource {
  /** Installations can share a store, and the same ids denote other customers in each. */
  private readonly installation: string;
  private readonly purgeSchedule = new PurgeSchedule();

  constructor(
    private readonly store: Store,
    { values }: Settings,
  ) {
    super();
    this.installation = computeHash(`${values.SHM_BASE_URL} ${values.REMNA_BASE_URL}`).slice(0, 12);
  }

  async saveSegment(members: readonly SegmentMember[], origin: SegmentOrigin): Promise<Segment> {
    const database = await this.store.getDatabase();
    await this.purgeSchedule.runIfDue(() =>
      database.deleteFrom('hq_segments').where('expires_at', '<', Date.now()).execute(),
    );
    const expiresAt = Date.now() + LIFETIME_MS;
    const segment: Segment = {
      segment_id: randomUUID(),
      count: members.length,
      client_count: new Set(members.flatMap(({ shm_user_id }) => shm_user_id ?? [])).size,
      ...origin,
      expires_at: new Date(expiresAt).toISOString(),
    };
    const batches = chunk(members.toSorted(compareMembers), BATCH_SIZE).map((batch, index) => ({
      segment_id: segment.segment_id,
      batch_index: index,
      document: encodeMembers(batch),
    }));
    await this.store.runTransaction(async (transaction) => {
      await transaction
        .insertInto('hq_segments')
        .values({
          id: segment.segment_id,
          installation: this.installation,
          member_count: segment.count,
          expires_at: expiresAt,
          document: JSON.stringify(segment),
        })
        .execute();
      for (const rows of chunk(batches, INSERT_BATCH_SIZE))
        await transaction.insertInto('hq_segment_batches').values(rows).execute();
    });
    return segment;
  }

  async getSegment(segmentId: string, parameter = 'segment_id'): Promise<Segment> {
    const row = await selectCurrentSegments(await this.store.getDatabase(), this.installation)
      .select('document')
      .where('id', '=', segmentId)
      .executeTakeFirst();
    if (row) return JSON.parse(row.document) as Segment;
    throw createNotFoundError(parameter, segmentId);
  }

  /** Newest first. */
  async listSegments({ limit, offset = 0 }: PageRequest): Promise<Page<Segment>> {
    const query = selectCurrentSegments(await this.store.getDatabase(), this.installation);
    const { total } = await query
      .select(({ fn }) => fn.countAll<number>().as('total'))
      .executeTakeFirstOrThrow();
    const rows = await query
      .select('document')
      .orderBy('expires_at', 'desc')
      .orderBy('id')
      .limit(limit)
      .offset(offset)
      .execute();
    return { rows: rows.map(({ document }) => JSON.parse(document) as Segment), total };
  }

  async countMembers(segmentId: string): Promise<number> {
    return (await this.getSegment(segmentId)).count;
  }

  async listMembers(
    { segment_id, count }: Segment,
    { limit, offset = 0 }: PageRequest,
  ): Promise<SegmentMember[]> {
    const end = Math.min(offset + limit, count);
    if (offset >= end) return [];
    const [firstIndex, lastIndex] = [Math.floor(offset / BATCH_SIZE), Math.floor((end - 1) / BATCH_SIZE)];
    const database = await this.store.getDatabase();
    const batches = await database
      .selectFrom('hq_segment_batches')
      .select('document')
      .where('segment_id', '=', segment_id)
      .where((where) => where.between('batch_index', firstIndex, lastIndex))
      .orderBy('batch_index')
      .execute();
    if (batches.length === 0) throw createNotFoundError('segment_id', segment_id);
    const firstOffset = firstIndex * BATCH_SIZE;
    return batches
      .flatMap(({ document }) => decodeMembers(document))
      .slice(offset - firstOffset, end - firstOffset);
  }

  async *readMemberBatches(segmentId: string): AsyncIterable<SegmentMember[]> {
    const segment = await this.getSegment(segmentId);
    for (let offset = 0; offset < segment.count; offset += BATCH_SIZE)
      yield await this.listMembers(segment, { limit: BATCH_SIZE, offset });
  }
}

function selectCurrentSegments(
  database: Database,
  installation: string,
): SelectQueryBuilder<Tables, 'hq_segments', object> {
  return database
    .selectFrom('hq_segments')
    .where('installation', '=', installation)
    .where('expires_at', '>', Date.now());
}

function createNotFoundError(parameter: string, segmentId: string): ToolError {
  return new ToolError(
    'invalid_input',
    `${parameter}=${segmentId} was not found; a segment is kept for 7 days`,
  );
}

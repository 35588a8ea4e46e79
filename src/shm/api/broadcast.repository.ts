import { Injectable } from '@nestjs/common';
import * as z from 'zod';
import type { Page, PageRequest } from '../../upstream/page.js';
import { IS_NULL } from './shm-filter.js';
import { defineTable, type RowOf } from './shm-table.js';
import { numeric, text } from './shm-values.js';
import { ShmClient } from './shm.client.js';

const QUEUES = defineTable(
  'GET /admin/spool/queues',
  (time) =>
    z
      .object({
        id: numeric,
        name: text,
        status: text,
        rate_limit: numeric.nullable(),
        created_at: time.nullable(),
        last_executed_at: time.nullable(),
        finished_at: time.nullable(),
        total_added: numeric,
        cnt_success: numeric,
        cnt_fail: numeric,
        cnt_skipped: numeric,
        cnt_delayed: numeric,
        cnt_stuck: numeric,
        cnt_paused: numeric,
        cnt_pending: numeric,
      })
      .transform(
        ({
          cnt_success,
          cnt_fail,
          cnt_skipped,
          cnt_delayed,
          cnt_stuck,
          cnt_paused,
          cnt_pending,
          ...queue
        }) => ({
          ...queue,
          success: cnt_success,
          fail: cnt_fail,
          skipped: cnt_skipped,
          delayed: cnt_delayed,
          stuck: cnt_stuck,
          paused: cnt_paused,
          pending: cnt_pending,
          progress_pct:
            queue.total_added > 0
              ? Math.round((100 * (cnt_success + cnt_skipped)) / queue.total_added)
              : null,
        }),
      ),
  (queue) => queue.id,
);

export type Broadcast = RowOf<typeof QUEUES>;

/** The named queues in which SHM runs broadcasts. */
@Injectable()
export class BroadcastRepository {
  constructor(private readonly shm: ShmClient) {}

  listBroadcasts(
    { id, unfinished }: { id?: number; unfinished: boolean },
    pageRequest: PageRequest,
  ): Promise<Page<Broadcast>> {
    return this.shm.listRows(QUEUES, {
      where: { id, finished_at: unfinished ? IS_NULL : undefined },
      ...pageRequest,
    });
  }
}

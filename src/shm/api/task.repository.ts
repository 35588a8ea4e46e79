import { Injectable } from '@nestjs/common';
import * as z from 'zod';
import { getCurrentTime } from '../../common/time.js';
import type { DateRange } from '../../toolkit/index.js';
import { RUN_CREATE_EVENT } from '../../upstream/forbidden-routes.js';
import type { Page, PageRequest } from '../../upstream/page.js';
import { defineRoute } from '../../upstream/route.js';
import type { CreateEvent } from './event.repository.js';
import { matchGreaterThan, type Where } from './shm-filter.js';
import { defineTable, type RowOf } from './shm-table.js';
import { matchDateRange } from './shm-time.js';
import { numeric, text } from './shm-values.js';
import { ShmClient } from './shm.client.js';
import { createTaskSchema, type TaskStatus } from './task.schema.js';

const QUEUE = defineTable('GET /admin/spool', createTaskSchema, (row) => row.id);
const HISTORY = defineTable('GET /admin/spool/history', createTaskSchema, (row) => row.id);
const STATUS_COUNTS = defineTable(
  'GET /admin/spool/statuses',
  () => z.object({ status: text, cnt: numeric }),
  (row) => row.status,
);

// There is no route for `resume`: it equals `retry`, and SHM 3 rejects it.
export const RETRY_TASK = defineRoute('POST /admin/spool/manual/retry', z.unknown(), 'writes');
export const PAUSE_TASK = defineRoute('POST /admin/spool/manual/pause', z.unknown(), 'writes');
export const DELETE_TASK = defineRoute('DELETE /admin/spool', z.unknown(), 'writes');

export type Task = RowOf<typeof QUEUE>;

export interface TaskQuery {
  userId?: number;
  status?: TaskStatus;
}

const PROBLEM_STATUSES: readonly TaskStatus[] = ['STUCK', 'FAIL', 'PAUSED'];

function toWhere({ userId, status }: TaskQuery): Where {
  return { user_id: userId, status };
}

/** SHM's task queue, which holds what is unfinished, and its history, which has a row for each attempt. */
@Injectable()
export class TaskRepository {
  constructor(private readonly shm: ShmClient) {}

  listQueuedByClientId(userId: number): Promise<Task[]> {
    return this.shm.listAllRows(QUEUE, { where: { user_id: userId } });
  }

  /** Newest first. SHM keeps 30 days. */
  listHistoryByClientId(userId: number): Promise<Task[]> {
    return this.shm.listAllRows(HISTORY, { where: { user_id: userId } });
  }

  /** Newest first. */
  listQueued(query: TaskQuery, pageRequest: PageRequest): Promise<Page<Task>> {
    return this.shm.listRows(QUEUE, { where: toWhere(query), ...pageRequest });
  }

  /** Stuck, failing and paused tasks, and NEW ones older than `stuckMinutes`. Oldest first, ahead of any broadcast. */
  async listProblemTasks(
    query: TaskQuery,
    stuckMinutes: number,
    pageRequest: PageRequest,
  ): Promise<Page<Task>> {
    const to = getCurrentTime(await this.shm.resolveZone()).subtract({ minutes: stuckMinutes });
    return this.shm.listRows(QUEUE, {
      where: toWhere(query),
      anyOf: [
        { status: PROBLEM_STATUSES },
        { status: 'NEW', created: matchDateRange({ from: undefined, to }) },
      ],
      sort: { direction: 'asc' },
      ...pageRequest,
    });
  }

  /** Newest first; `period` is when they ran. The table has no index, so every filter scans it. */
  listHistory(query: TaskQuery & { period?: DateRange }, pageRequest: PageRequest): Promise<Page<Task>> {
    const executed = query.period && matchDateRange(query.period);
    return this.shm.listRows(HISTORY, { where: { ...toWhere(query), executed }, ...pageRequest });
  }

  /** Newest first, down to the row with `firstId`. It uses the primary key. */
  listHistoryFromId(firstId: number, pageRequest: PageRequest): Promise<Page<Task>> {
    return this.shm.listRows(HISTORY, { where: { id: matchGreaterThan(firstId - 1) }, ...pageRequest });
  }

  countByStatus(): Promise<{ status: string; cnt: number }[]> {
    return this.shm.listAllRows(STATUS_COUNTS);
  }

  /** Null once the task has left the queue. */
  async findQueuedTask(taskId: number): Promise<Task | null> {
    return (await this.shm.listAllRows(QUEUE, { where: { id: taskId }, fresh: true }))[0] ?? null;
  }

  async findLastAttempt(taskId: number): Promise<Task | null> {
    return (await this.shm.fetchPage(HISTORY, { where: { spool_id: taskId }, limit: 1 })).rows[0] ?? null;
  }

  async retryTask(taskId: number): Promise<void> {
    await this.shm.call(RETRY_TASK, { body: { id: taskId } });
  }

  async pauseTask(taskId: number): Promise<void> {
    await this.shm.call(PAUSE_TASK, { body: { id: taskId } });
  }

  async deleteTask(taskId: number, userId: number): Promise<void> {
    await this.shm.call(DELETE_TASK, { query: { id: taskId, user_id: userId } });
  }

  /** The upstream client rejects any `event` other than a service's CREATE event. */
  async enqueueCreateEvent(
    userId: number,
    userServiceId: number,
    event: CreateEvent & { kind: 'UserService' },
  ): Promise<void> {
    await this.shm.call(RUN_CREATE_EVENT, {
      body: { user_id: userId, settings: { user_service_id: userServiceId }, event },
    });
  }
}

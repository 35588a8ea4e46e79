import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { HOUR_MS } from '../../../common/time.js';
import { type Task, TaskRepository } from '../../api/task.repository.js';

interface HistoryTail {
  /** Newest first. */
  rows: Task[];
  /** Whether rows since `fromMs` were left out. */
  isTruncated: boolean;
  fromMs: number;
}

/** One request, because new history rows would shift the offsets between pages. */
const MAX_ROW_COUNT = 1000;

/** The newest rows of the task history. They take SHM seconds to send and never change, so only new ones are read. */
@Injectable()
export class RecentHistory {
  /** The expiry finds a row that was committed after one with a higher id. */
  private readonly cache = new LRUCache<'tail', HistoryTail>({ max: 1, ttl: HOUR_MS, noUpdateTTL: true });

  constructor(private readonly tasks: TaskRepository) {}

  /** Newest first. `complete` is false when more tasks ran since `from` than are read. */
  async listSince(from: Temporal.ZonedDateTime): Promise<{ rows: Task[]; complete: boolean }> {
    const fromMs = from.epochMilliseconds;
    const cached = this.cache.get('tail');
    const extended = cached && cached.fromMs <= fromMs ? await this.extendTail(cached) : undefined;
    const tail = extended ?? (await this.readTail(from));
    this.cache.set('tail', tail);
    const getTimeMs = (task: Task | undefined): number => Date.parse(task?.executed ?? '');
    return {
      rows: tail.rows.filter((task) => getTimeMs(task) >= fromMs),
      complete: !tail.isTruncated || getTimeMs(tail.rows.at(-1)) < fromMs,
    };
  }

  private async readTail(from: Temporal.ZonedDateTime): Promise<HistoryTail> {
    const period = { from, to: undefined };
    const { rows, total } = await this.tasks.listHistory({ period }, { limit: MAX_ROW_COUNT });
    return { rows, isTruncated: total > rows.length, fromMs: from.epochMilliseconds };
  }

  /** Undefined if SHM no longer has the newest row of `tail`, as after a restored backup. */
  private async extendTail(tail: HistoryTail): Promise<HistoryTail | undefined> {
    const [newest, ...older] = tail.rows;
    if (!newest) return undefined;
    const { rows, total } = await this.tasks.listHistoryFromId(newest.id, { limit: MAX_ROW_COUNT });
    if (total > rows.length) return { ...tail, rows, isTruncated: true };
    if (rows.at(-1)?.id !== newest.id || rows.at(-1)?.executed !== newest.executed) return undefined;
    const isTruncated = tail.isTruncated || rows.length + older.length > MAX_ROW_COUNT;
    return { ...tail, rows: [...rows, ...older].slice(0, MAX_ROW_COUNT), isTruncated };
  }
}

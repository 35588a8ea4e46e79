import { Injectable } from '@nestjs/common';
import * as z from 'zod';
import { definePanelRoute } from './panel-route.js';
import { type PanelUser, panelUserSchema } from './panel-user.schema.js';
import { RemnaClient } from './remna.client.js';

const COUNT_USERS = definePanelRoute('GET /api/users', z.object({ total: z.number() }));
const STREAM_USERS = definePanelRoute(
  'GET /api/users/stream',
  z.object({ users: z.lazy(() => z.compile(z.array(panelUserSchema))), hasMore: z.boolean() }),
);

const PAGE_SIZE = 1000;
/** For a few scattered ids, many small pages cost less than the rows between them. */
const SMALL_PAGE_SIZE = 50;
const MAX_SMALL_PAGE_COUNT = 200;

/** The cursor of a scan. It is plain data, so that a later call can resume from it. */
export interface StreamPosition {
  total: number;
  read: number;
  lastId: number;
  ended: boolean;
  /** The most rows that the panel has served at once. */
  pageSize: number;
}

/** Reads every user by cursor: unlike offset pages, it shows each user who exists throughout exactly once. */
@Injectable()
export class PanelUserStream {
  constructor(private readonly remna: RemnaClient) {}

  async startScan(): Promise<StreamPosition> {
    return { total: await this.countUsers(), read: 0, lastId: 0, ended: false, pageSize: 0 };
  }

  /**
   * Reads from `position` until the end or until `onRows` returns false, and returns whether the scan is complete.
   * `onRows` receives all users of an id range, and `position` passes that range only after it has returned.
   */
  async resumeScan(
    position: StreamPosition,
    onRows: (users: PanelUser[], range: [first: number, last: number]) => boolean | Promise<boolean>,
  ): Promise<boolean> {
    while (!position.ended) {
      const { users, hasMore } = await this.readPage(position.lastId);
      const lastId = users.at(-1)?.id ?? position.lastId;
      const shouldContinue = await onRows(users, [position.lastId + 1, lastId]);
      position.read += users.length;
      position.lastId = lastId;
      position.pageSize = Math.max(position.pageSize, users.length);
      position.ended = !hasMore;
      if (!shouldContinue && hasMore) return false;
    }
    // Users may have been deleted since the first count.
    const expectedCount = position.read < position.total ? await this.countUsers() : 0;
    if (position.read < expectedCount)
      throw this.remna.createError(
        STREAM_USERS,
        'incomplete',
        `received ${position.read} users, expected ${expectedCount}`,
      );
    return true;
  }

  /** Those of `ids` that exist, each mapped by `toRecord`. One request covers ids that are close to each other. */
  async listByIds<Item>(ids: readonly number[], toRecord: (user: PanelUser) => Item): Promise<Item[]> {
    const requestedIds = new Set(ids);
    const maxSize = ids.length > MAX_SMALL_PAGE_COUNT ? PAGE_SIZE : SMALL_PAGE_SIZE;
    const found: Item[] = [];
    let unreadIds = [...requestedIds].sort((a, b) => a - b);
    for (let [firstId] = unreadIds; firstId !== undefined; [firstId] = unreadIds) {
      const cursor = firstId - 1;
      const size = (unreadIds.findLast((id) => id - cursor <= maxSize) ?? firstId) - cursor;
      const { users, hasMore } = await this.readPage(cursor, size);
      found.push(...users.filter(({ id }) => requestedIds.has(id)).map(toRecord));
      unreadIds = hasMore ? unreadIds.filter((id) => id > (users.at(-1)?.id ?? cursor)) : [];
    }
    return found;
  }

  private async readPage(
    cursor: number,
    size = PAGE_SIZE,
  ): Promise<{ users: PanelUser[]; hasMore: boolean }> {
    const query = { size, cursor: cursor || undefined };
    const { users, hasMore } = await this.remna.call(STREAM_USERS, { query, fresh: true });
    if (users.some(({ id }, index) => id <= (users[index - 1]?.id ?? cursor))) {
      throw this.remna.createError(
        STREAM_USERS,
        'filter_ignored',
        `the page after cursor=${cursor} is not in ascending id order`,
      );
    }
    if (hasMore && users.length === 0)
      throw this.remna.createError(
        STREAM_USERS,
        'incomplete',
        `the page after cursor=${cursor} is empty although hasMore=true`,
      );
    return { users, hasMore };
  }

  private async countUsers(): Promise<number> {
    return (await this.remna.call(COUNT_USERS, { query: { size: 1 }, fresh: true })).total;
  }
}

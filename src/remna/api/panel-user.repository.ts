import { Injectable } from '@nestjs/common';
import { mapAsync } from 'es-toolkit';
import * as z from 'zod';
import { type Page, type PageRequest, splitIntoUrlBatches } from '../../upstream/page.js';
import { mapNotFoundToNull } from '../../upstream/upstream-error.js';
import { definePanelRoute } from './panel-route.js';
import { type PanelUser, panelUserSchema } from './panel-user.schema.js';
import { createPageSchema, RemnaClient } from './remna.client.js';

const LIST_USERS = definePanelRoute('GET /api/users', createPageSchema('users', panelUserSchema));
const GET_USER = definePanelRoute('GET /api/users/{id}', panelUserSchema);
const STREAM_USERS = definePanelRoute(
  'GET /api/users/stream',
  z.object({ users: z.array(panelUserSchema), hasMore: z.boolean() }),
);
// A POST, so that the link's secret stays out of URLs and of the panel's error bodies.
const RESOLVE_USER = definePanelRoute(
  'POST /api/users/resolve',
  z.object({ id: z.number(), shortUuid: z.string() }),
  'reads',
);

const LIST_TAGS = definePanelRoute('GET /api/users/tags', z.object({ tags: z.array(z.string()) }));
const GET_RAW_USER = definePanelRoute(
  'GET /api/users/{id}',
  panelUserSchema.pick({ username: true, subscriptionUrl: true }).loose(),
);

/** The page size, and the most accounts that one lookup may match. */
const MAX_MATCHES = 1000;
const LOOKUP_CONCURRENCY = 4;

interface ColumnFilter {
  column: string;
  /** By default, a case-insensitive substring match. */
  mode?: 'equals' | 'startsWith';
  value: string | string[];
  matchesFilter?(user: PanelUser): boolean;
}

@Injectable()
export class PanelUserRepository {
  constructor(private readonly remna: RemnaClient) {}

  /** Null when there is no such user. */
  async findById(id: number): Promise<PanelUser | null> {
    const user = await mapNotFoundToNull(this.remna.call(GET_USER, { params: { id } }));
    if (user && user.id !== id)
      throw this.remna.createError(GET_USER, 'filter_ignored', `the response for id=${id} is another user`);
    return user;
  }

  /** One request per id, since the list's id filter matches substrings. Unknown ids are omitted. */
  async findByIds(ids: readonly number[]): Promise<PanelUser[]> {
    const users = await mapAsync(ids, (id) => this.findById(id), { concurrency: LOOKUP_CONCURRENCY });
    return users.filter((user) => user !== null);
  }

  /** Exact and case-sensitive, as the panel's names are. */
  async findByUsernames(usernames: Iterable<string>): Promise<PanelUser[]> {
    const users: PanelUser[] = [];
    for (const batch of splitIntoUrlBatches(usernames)) {
      const requestedNames = new Set(batch);
      const matchesFilter = ({ username }: PanelUser): boolean => requestedNames.has(username);
      users.push(
        ...(await this.findByFilter({ column: 'username', mode: 'equals', value: batch, matchesFilter })),
      );
    }
    return users;
  }

  async findByTelegramId(telegramId: number): Promise<PanelUser[]> {
    const { users, hasMore } = await this.remna.call(STREAM_USERS, {
      query: { telegramId, size: MAX_MATCHES },
    });
    if (users.some((user) => user.telegramId !== telegramId)) {
      throw this.remna.createError(
        STREAM_USERS,
        'filter_ignored',
        'the response includes rows that do not match the filter',
      );
    }
    if (hasMore)
      throw this.remna.createError(
        STREAM_USERS,
        'incomplete',
        `over ${MAX_MATCHES} users match the telegramId filter`,
      );
    return users;
  }

  /** Case-insensitive. The only such filter matches substrings, so its rows are filtered again here. */
  async findByEmail(email: string): Promise<PanelUser[]> {
    const matchesFilter = (user: PanelUser): boolean =>
      user.email !== null && user.email.length >= email.length;
    const users = await this.findByFilter({ column: 'email', value: email, matchesFilter });
    return users.filter((user) => user.email?.toLowerCase() === email.toLowerCase());
  }

  /** Null for a link that was revoked or never existed. */
  async findByShortUuid(shortUuid: string): Promise<PanelUser | null> {
    const found = await mapNotFoundToNull(this.remna.call(RESOLVE_USER, { body: { shortUuid } }));
    if (found && found.shortUuid !== shortUuid)
      throw this.remna.createError(RESOLVE_USER, 'filter_ignored', 'the response has another shortUuid');
    return found && this.findById(found.id);
  }

  /** Newest first. */
  listPage(pageRequest: PageRequest, filter?: ColumnFilter): Promise<Page<PanelUser>> {
    const query = filter && {
      filters: JSON.stringify([{ id: filter.column, value: filter.value }]),
      filterModes: filter.mode && JSON.stringify({ [filter.column]: filter.mode }),
    };
    return this.remna.listPage(LIST_USERS, {
      ...pageRequest,
      query,
      getRowId: ({ id }) => id,
      matchesFilter: (user) => filter?.matchesFilter?.(user) ?? true,
    });
  }

  /** Counts all users, or those with `status`. */
  async countUsers(status?: string): Promise<number> {
    const matchesFilter = (user: PanelUser): boolean => user.status === status;
    const filter =
      status === undefined
        ? undefined
        : { column: 'status', mode: 'equals' as const, value: status, belongs: matchesFilter };
    return (await this.listPage({ limit: 1 }, filter)).total;
  }

  /** All users, or those with `status`, oldest first. They are held in memory, so call `countUsers` first. */
  async listUsers(status?: string): Promise<PanelUser[]> {
    const found: PanelUser[] = [];
    for (let hasNextPage = true; hasNextPage;) {
      const cursor = found.at(-1)?.id;
      const { users, hasMore } = await this.remna.call(STREAM_USERS, {
        query: { status, cursor, size: MAX_MATCHES },
      });
      if (users.some((user) => user.id <= (cursor ?? 0) || user.status !== (status ?? user.status)))
        throw this.remna.createError(
          STREAM_USERS,
          'filter_ignored',
          'the response includes rows that do not match the filter',
        );
      if (hasMore && users.length === 0)
        throw this.remna.createError(
          STREAM_USERS,
          'incomplete',
          `the page after cursor=${cursor ?? 0} is empty although hasMore=true`,
        );
      found.push(...users);
      hasNextPage = hasMore;
    }
    return found;
  }

  async countByUsernamePrefix(prefix: string): Promise<number> {
    const matchesFilter = ({ username }: PanelUser): boolean => username.startsWith(prefix.slice(0, -1));
    return (
      await this.listPage(
        { limit: 1 },
        { column: 'username', mode: 'startsWith', value: prefix, matchesFilter },
      )
    ).total;
  }

  /** The unfiltered response, including credentials. It must never be returned to a caller. */
  async getRawUser({
    id,
    username,
  }: Pick<PanelUser, 'id' | 'username'>): Promise<
    Pick<PanelUser, 'username' | 'subscriptionUrl'> & Record<string, unknown>
  > {
    const rawUser = await this.remna.call(GET_RAW_USER, { params: { id } });
    if (rawUser.username === username) return rawUser;
    throw this.remna.createError(GET_RAW_USER, 'filter_ignored', `the response for id=${id} is another user`);
  }

  async listTags(): Promise<string[]> {
    return (await this.remna.call(LIST_TAGS)).tags;
  }

  private async findByFilter(filter: ColumnFilter): Promise<PanelUser[]> {
    const { rows, total } = await this.listPage({ limit: MAX_MATCHES }, filter);
    if (total > rows.length)
      throw this.remna.createError(
        LIST_USERS,
        'incomplete',
        `${total} users match, and at most ${MAX_MATCHES} are read`,
      );
    return rows;
  }
}

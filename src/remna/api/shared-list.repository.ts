import { Injectable } from '@nestjs/common';
import * as z from 'zod';
import { hasFailureReason, mapNotFoundToNull } from '../../upstream/upstream-error.js';
import { definePanelRoute } from './panel-route.js';
import { createListSchema, RemnaClient } from './remna.client.js';

const sharedListSchema = z.object({ name: z.string(), type: z.string(), itemsCount: z.number() });
const listItemsSchema = z
  .object({ config: z.object({ items: z.array(z.union([z.string(), z.number()])) }) })
  .transform(({ config }) => config.items);

const LIST_SHARED_LISTS = definePanelRoute(
  'GET /api/node-plugins/shared-lists',
  createListSchema('sharedLists', sharedListSchema),
);
const GET_LIST_BY_PATH = definePanelRoute('GET /api/node-plugins/shared-lists/{name}', listItemsSchema);
const GET_LIST_BY_QUERY = definePanelRoute('GET /api/node-plugins/shared-lists/by-name', listItemsSchema);

export const SYNC_SHARED_LIST = definePanelRoute(
  'POST /api/node-plugins/shared-lists/actions/sync',
  z.unknown(),
  'writes',
);

export type SharedList = z.infer<typeof sharedListSchema>;

/** Lists of addresses or networks that node plugins refer to. */
@Injectable()
export class SharedListRepository {
  constructor(private readonly remna: RemnaClient) {}

  async listSharedLists(): Promise<SharedList[]> {
    try {
      return await this.remna.call(LIST_SHARED_LISTS);
    } catch (error) {
      // Before 3.3 the last segment is parsed as a plugin uuid and rejected with 400.
      if (!hasFailureReason(error, 'rejected') || error.failure.status !== 400) throw error;
      throw this.remna.createError(LIST_SHARED_LISTS, 'route_absent', 'this version has no shared lists');
    }
  }

  /** 3.4 allows a slash in a name, and so moved the name from the path to the query. */
  async listItems(name: string): Promise<(string | number)[]> {
    const byPath = name.includes('/')
      ? null
      : await mapNotFoundToNull(this.remna.call(GET_LIST_BY_PATH, { params: { name } }), 'route_absent');
    return byPath ?? this.remna.call(GET_LIST_BY_QUERY, { query: { name } });
  }

  async syncList(name: string): Promise<void> {
    await this.remna.call(SYNC_SHARED_LIST, { body: { name } });
  }
}

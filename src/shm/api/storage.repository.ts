import { Injectable } from '@nestjs/common';
import * as z from 'zod';
import { defineRoute, type Operation } from '../../upstream/route.js';
import { readInBatches } from './bulk-reads.js';
import { matchSubstrings } from './shm-filter.js';
import { defineTable } from './shm-table.js';
import { numeric, parseJsonColumn, text } from './shm-values.js';
import { ShmClient } from './shm.client.js';

const NAMES = defineTable(
  'GET /admin/storage/manage',
  () => z.object({ user_id: numeric, name: text }),
  (row) => `${row.user_id}:${row.name}`,
);
const VALUE: Operation = { endpoint: 'GET /admin/storage/manage/{name}', effect: 'reads' };
const CREATE_ROW = defineRoute('PUT /admin/storage/manage', z.unknown(), 'writes');
const REPLACE_ROW = defineRoute('POST /admin/storage/manage', z.unknown(), 'writes');
const DELETE_ROW = defineRoute('DELETE /admin/storage/manage', z.unknown(), 'writes');

export const STORAGE_WRITES = [CREATE_ROW, REPLACE_ROW, DELETE_ROW];

const LIST_RESPONSE = z.object({ data: z.array(z.unknown()), items: numeric });

/** Each client's key-value rows, where provisioning scripts keep the panel's response. */
@Injectable()
export class StorageRepository {
  constructor(private readonly shm: ShmClient) {}

  /** Parsed if it is JSON. Null for a missing row and for an empty one, which SHM does not distinguish. */
  async getValue(userId: number, name: string): Promise<unknown> {
    const body = await this.shm.callForText(VALUE, { params: { name }, query: { user_id: userId } });
    const value = body.trim() === '' ? null : parseJsonColumn(body);
    if (LIST_RESPONSE.safeParse(value).success)
      throw this.shm.createError(VALUE, 'unexpected_answer', 'it returned a list instead of the value');
    return value;
  }

  async listNames(userId: number): Promise<string[]> {
    return (await this.shm.listAllRows(NAMES, { where: { user_id: userId } })).map(({ name }) => name);
  }

  listNamesByClientIds(userIds: Iterable<number>): Promise<{ user_id: number; name: string }[]> {
    return readInBatches(userIds, (user_id) => this.shm.listAllRows(NAMES, { where: { user_id } }), 1);
  }

  /**
   * Rows whose value contains one of `texts`. It scans the table unless `userIds` is given.
   * Listings omit the value, so the match is unchecked: read each row before relying on it.
   */
  searchValues(
    texts: readonly string[],
    userIds?: readonly number[],
  ): Promise<{ user_id: number; name: string }[]> {
    return this.shm.listAllRows(NAMES, {
      where: { user_id: userIds },
      anyOf: texts.map((each) => ({ data: { wire: matchSubstrings(each).wire, matches: () => true } })),
    });
  }

  /** SHM has separate routes for a new row and for an existing one. */
  async saveValue(
    userId: number,
    name: string,
    data: object,
    { exists }: { exists: boolean },
  ): Promise<void> {
    await this.shm.call(exists ? REPLACE_ROW : CREATE_ROW, { body: { user_id: userId, name, data } });
  }

  async deleteValue(userId: number, name: string): Promise<void> {
    await this.shm.call(DELETE_ROW, { query: { user_id: userId, name } });
  }
}

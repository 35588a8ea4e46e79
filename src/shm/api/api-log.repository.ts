import { Injectable } from '@nestjs/common';
import * as z from 'zod';
import type { DateRange } from '../../toolkit/index.js';
import type { Page, PageRequest } from '../../upstream/page.js';
import { defineTable, type RowOf } from './shm-table.js';
import { matchDateRange } from './shm-time.js';
import { numeric, text, withJsonParsing } from './shm-values.js';
import { ShmClient } from './shm.client.js';

const API_LOG = defineTable(
  'GET /admin/logs/api',
  (time) =>
    z.object({
      date: time,
      /** 0 for a caller who was not signed in. */
      user_id: numeric.nullable(),
      ip: text.nullable(),
      method: text,
      url: text,
      response_code: numeric,
      response_error: text.nullable(),
      duration: numeric.nullable(),
      descr: text.nullable(),
      args: withJsonParsing(z.json()),
    }),
  // The table has no key, and two calls can be alike in everything.
  (row) => row,
);

export type ApiCall = RowOf<typeof API_LOG>;

export interface ApiCallQuery {
  user_id?: number;
  response_code?: number;
  url?: string;
  method?: string;
}

@Injectable()
export class ApiLogRepository {
  constructor(private readonly shm: ShmClient) {}

  /** Newest first. */
  listCalls(
    query: ApiCallQuery,
    period: DateRange | undefined,
    pageRequest: PageRequest,
  ): Promise<Page<ApiCall>> {
    return this.shm.listRows(API_LOG, {
      where: { ...query, date: period && matchDateRange(period) },
      sort: { field: 'date', direction: 'desc' },
      ...pageRequest,
    });
  }
}

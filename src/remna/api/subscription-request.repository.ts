import { Injectable } from '@nestjs/common';
import * as z from 'zod';
import { markPersonal } from '../../toolkit/index.js';
import type { Page, PageRequest } from '../../upstream/page.js';
import { appCountSchema } from './device.schema.js';
import { definePanelRoute } from './panel-route.js';
import { readRecentRows, type RecentRows } from './recent-rows.js';
import { createListSchema, createPageSchema, RemnaClient } from './remna.client.js';
import { timestampSchema } from './timestamp.schema.js';

export const MAX_REQUESTS_PER_USER = 24;
export const HOURLY_WINDOW_HOURS = 48;

const subscriptionRequestSchema = z
  .object({
    id: z.number(),
    userId: z.number(),
    requestAt: timestampSchema,
    requestIp: z.string().nullable(),
    userAgent: z.string().nullable(),
    srrRuleName: z.string().nullable(),
    srrResponseType: z.string().nullable(),
  })
  .transform(({ requestIp, ...rest }) => ({ ...rest, ip: requestIp }));

const requestStatsSchema = z.object({
  byParsedApp: z.array(appCountSchema),
  hourlyRequestStats: z.array(z.object({ requestCount: z.number() })),
});

const LIST_REQUESTS = definePanelRoute(
  'GET /api/subscription-request-history',
  createPageSchema('records', subscriptionRequestSchema),
);
const GET_STATS = definePanelRoute('GET /api/subscription-request-history/stats', requestStatsSchema);
// The list's own filter on users matches substrings of the id.
const LIST_USER_REQUESTS = definePanelRoute(
  'GET /api/users/{id}/subscription-request-history',
  createListSchema('records', subscriptionRequestSchema),
);

const NEWEST_FIRST = JSON.stringify([
  { id: 'requestAt', desc: true },
  { id: 'id', desc: true },
]);
export type RequestStats = z.infer<typeof requestStatsSchema>;

export const SUBSCRIPTION_REQUEST = z.lazy(() =>
  subscriptionRequestSchema.in
    .omit({ requestIp: true })
    .extend({ userAgent: markPersonal(z.string().nullable()), ip: markPersonal(z.string().nullable()) }),
);

export type SubscriptionRequest = z.infer<typeof SUBSCRIPTION_REQUEST>;

/** The history of subscription fetches, newest first. */
@Injectable()
export class SubscriptionRequestRepository {
  constructor(private readonly remna: RemnaClient) {}

  async listUserRequests(userId: number): Promise<SubscriptionRequest[]> {
    const requests = await this.remna.call(LIST_USER_REQUESTS, { params: { id: userId } });
    if (requests.some((request) => request.userId !== userId))
      throw this.remna.createError(
        LIST_USER_REQUESTS,
        'filter_ignored',
        `the response for id=${userId} includes another user's requests`,
      );
    return requests.toSorted((a, b) => Date.parse(b.requestAt) - Date.parse(a.requestAt));
  }

  listPage(pageRequest: PageRequest): Promise<Page<SubscriptionRequest>> {
    return this.remna.listPage(LIST_REQUESTS, {
      ...pageRequest,
      query: { sorting: NEWEST_FIRST },
      getRowId: ({ id }) => id,
    });
  }

  listSince(sinceMs: number): Promise<RecentRows<SubscriptionRequest>> {
    return readRecentRows<SubscriptionRequest>(
      {
        listPage: (pageRequest) => this.listPage(pageRequest),
        getRowId: ({ id }) => id,
        getTimestamp: ({ requestAt }) => requestAt,
      },
      sinceMs,
    );
  }

  getStats(): Promise<RequestStats> {
    return this.remna.call(GET_STATS);
  }
}

import { Injectable } from '@nestjs/common';
import * as z from 'zod';
import type { Page, PageRequest } from '../../upstream/page.js';
import { definePanelRoute } from './panel-route.js';
import { readRecentRows, type RecentRows } from './recent-rows.js';
import { createListSchema, createPageSchema, RemnaClient } from './remna.client.js';
import { timestampSchema } from './timestamp.schema.js';

const namedSchema = z.object({ name: z.string() });
const nodeLabelSchema = namedSchema.extend({ uuid: z.string(), countryCode: z.string() });

const provider = namedSchema
  .extend({
    uuid: z.string(),
    // Only the origin is kept: the path and query can contain credentials.
    loginUrl: z
      .string()
      .nullable()
      .transform((url) => URL.parse(url ?? '')?.origin ?? null),
    billingHistory: z.object({ totalBills: z.number(), totalAmount: z.number() }),
    billingNodes: z.array(namedSchema),
  })
  .transform(({ billingHistory, billingNodes, ...fields }) => ({
    ...fields,
    ...billingHistory,
    nodes: billingNodes.map(({ name }) => name),
  }));

const billedServerSchema = z
  .object({
    uuid: z.string(),
    /** Null for a server that is not a node, such as the panel's own. */
    nodeUuid: z.string().nullable(),
    name: z.string().nullable(),
    node: nodeLabelSchema.nullable(),
    providerUuid: z.string(),
    provider: namedSchema,
    nextBillingAt: timestampSchema,
  })
  .transform(({ node, provider: { name: providerName }, ...fields }) => ({
    ...fields,
    name: node?.name ?? fields.name,
    countryCode: node?.countryCode ?? null,
    providerName,
  }));

const scheduleSchema = z
  .object({
    totalBillingNodes: z.number(),
    billingNodes: z.array(billedServerSchema),
    availableBillingNodes: z.array(nodeLabelSchema),
    stats: z.object({
      upcomingNodesCount: z.number(),
      currentMonthPayments: z.number(),
      totalSpent: z.number(),
    }),
  })
  .refine(({ billingNodes, totalBillingNodes }) => billingNodes.length === totalBillingNodes, {
    path: ['all billingNodes'],
  });

const billSchema = z
  .object({
    uuid: z.string(),
    providerUuid: z.string(),
    provider: namedSchema,
    amount: z.number(),
    billedAt: timestampSchema,
  })
  .transform(({ provider: { name: providerName }, ...fields }) => ({ ...fields, providerName }));

const LIST_PROVIDERS = definePanelRoute(
  'GET /api/infra-billing/providers',
  createListSchema('providers', provider),
);
const GET_SCHEDULE = definePanelRoute('GET /api/infra-billing/nodes', scheduleSchema);
const LIST_BILLS = definePanelRoute(
  'GET /api/infra-billing/history',
  createPageSchema('records', billSchema),
);

export type InfraProvider = z.infer<typeof provider>;
export type BilledServer = z.infer<typeof billedServerSchema>;
export type BillingSchedule = z.infer<typeof scheduleSchema>;
export type Bill = z.infer<typeof billSchema>;

/** Hosting bills that the operator entered in the panel. Amounts have no currency. */
@Injectable()
export class InfraBillingRepository {
  constructor(private readonly remna: RemnaClient) {}

  listProviders(): Promise<InfraProvider[]> {
    return this.remna.call(LIST_PROVIDERS);
  }

  getSchedule(): Promise<BillingSchedule> {
    return this.remna.call(GET_SCHEDULE);
  }

  /** Newest first, 500 at most. */
  listBills(pageRequest: PageRequest): Promise<Page<Bill>> {
    return this.remna.listPage(LIST_BILLS, { ...pageRequest, getRowId: ({ uuid }) => uuid });
  }

  listBillsSince(sinceMs: number): Promise<RecentRows<Bill>> {
    return readRecentRows<Bill>(
      {
        listPage: (pageRequest) => this.listBills(pageRequest),
        getRowId: ({ uuid }) => uuid,
        getTimestamp: ({ billedAt }) => billedAt,
      },
      sinceMs,
    );
  }
}

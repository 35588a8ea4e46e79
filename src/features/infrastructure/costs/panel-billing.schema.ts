import * as z from 'zod';
import { markPageable, PAGING } from '../../../toolkit/index.js';

const BILLED_SERVER_REFERENCE = z.lazy(() =>
  z.object({ nodeUuid: z.string().nullable(), name: z.string().nullable(), providerName: z.string() }),
);

/** A finding is null when one of its source lists was not read. */
const BILLING_FINDINGS = z.lazy(() => {
  const server = BILLED_SERVER_REFERENCE.unwrap();
  return z.object({
    billingOverdue: z.array(server.extend({ nextBillingAt: z.string() })).nullable(),
    billedNodesIdle: z
      .array(server.extend({ reason: z.enum(['nobody_online', 'disconnected', 'disabled']) }))
      .nullable(),
    billedNodesMissingFromPanel: z.array(server).nullable(),
    panelNodesWithoutBilling: z.array(z.object({ nodeUuid: z.string(), name: z.string() })).nullable(),
  });
});

export const PANEL_BILLING_REPORT = z.lazy(() => {
  const count = z.number().nullable();
  const provider = z.object({
    name: z.string(),
    uuid: z.string(),
    loginUrl: z.string().nullable().describe('The origin only'),
    totalBills: z.number(),
    totalAmount: z.number(),
    nodes: z.array(z.string()),
  });
  const billedServer = BILLED_SERVER_REFERENCE.unwrap().extend({
    uuid: z.string(),
    providerUuid: z.string(),
    nextBillingAt: z.string(),
    countryCode: z.string().nullable(),
    overdue: z.boolean(),
  });
  const bill = z.object({
    uuid: z.string(),
    providerUuid: z.string(),
    amount: z.number(),
    billedAt: z.string(),
    providerName: z.string(),
  });
  return z.object({
    availability: z.enum(['present', 'absent', 'unknown']),
    configured: z.boolean().nullable(),
    findings: BILLING_FINDINGS,
    suppressed: z.array(z.object({ finding: z.string(), reason: z.string() })),
    counts: z.object({ providers: count, billingNodes: count, panelNodes: count }),
    providers: z.array(provider).nullable(),
    stats: z
      .object({ upcomingNodesCount: z.number(), currentMonthPayments: z.number(), totalSpent: z.number() })
      .nullable(),
    billingNodes: z.array(billedServer).nullable(),
    availableForBilling: z
      .array(z.object({ name: z.string(), uuid: z.string(), countryCode: z.string() }))
      .nullable(),
    history: PAGING.unwrap()
      .extend({
        windowTotal: z.number().describe('The sum of this page only'),
        records: markPageable(z.array(bill)),
      })
      .nullable(),
  });
});

export type BilledServerReference = z.infer<typeof BILLED_SERVER_REFERENCE>;
export type BillingFindings = z.infer<typeof BILLING_FINDINGS>;
export type PanelBillingReport = z.infer<typeof PANEL_BILLING_REPORT>;

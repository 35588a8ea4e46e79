import * as z from 'zod';
import type { PanelNode } from '../../remna/api/node.schema.js';
import { TASK_SUMMARY } from '../../shm/domain/tasks/task-state.js';
import type { NextCall } from '../../toolkit/index.js';
import { SERVER_CHECK_SUMMARY } from '../infrastructure/diagnosis/node-diagnosis.schema.js';
import { ONLINE_COMPARISON, REACHABILITY } from '../infrastructure/reachability/reachability.schema.js';
import { EXPIRING_CLIENT } from '../reports/expiring/expiry-forecast.schema.js';

/** Most severe first. `critical` means that paying customers cannot connect now. A `notice` opens no incident. */
export const SEVERITIES = ['critical', 'warning', 'notice'] as const;

export const MAX_EXAMPLES = 5;

export const RESOURCE = z.lazy(() =>
  z.object({
    id: z.string().describe('Such as node:<uuid>, country:DE or source:shm'),
    name: z.string(),
  }),
);

/** One variant for each kind of evidence. */
export const EXAMPLE = z.lazy(() => {
  const node = z.object({ uuid: z.string(), name: z.string() });
  return z.union([
    node.extend({ countryCode: z.string() }),
    node.extend({ usersOnline: z.number(), ...ONLINE_COMPARISON.unwrap().omit({ state: true }).shape }),
    node.extend({ probes: REACHABILITY.unwrap().shape.probes }),
    z.object({ uuid: z.string(), remark: z.string() }),
    z.object({ countryCode: z.string(), reasons: z.array(z.string()).nullable() }),
    SERVER_CHECK_SUMMARY,
    z.object({ id: z.number(), name: z.string(), blockedAddresses: z.array(z.string()) }),
    z.object({
      id: z.number(),
      name: z.string(),
      outgoingBytes: z.number().nullable(),
      includedBytes: z.number().nullable(),
      projectedBytes: z.number().nullable(),
    }),
    z.object({ name: z.string().nullable(), providerName: z.string(), nextBillingAt: z.string() }),
    TASK_SUMMARY,
    z.object({
      user_id: z.number().nullable(),
      executed: z.string().nullable(),
      httpStatus: z.number().nullable(),
      error: z.string().nullable(),
    }),
    EXPIRING_CLIENT.unwrap().pick({ user_id: true, outlook: true, shortfall: true }),
    z.object({ user_service_id: z.number(), user_id: z.number().nullable(), bucket: z.string() }),
    z.object({ pay_system: z.string(), last_payment_at: z.string(), usual_count: z.number() }),
    z.object({ job_id: z.string(), reason: z.string().nullable() }),
    z.object({ plan_id: z.string(), tool: z.string(), started_at: z.string() }),
    z.object({ system: z.string(), reason: z.string(), check: z.string() }),
  ]);
});

export type Severity = (typeof SEVERITIES)[number];
export type Resource = z.infer<typeof RESOURCE>;
export type Example = z.infer<typeof EXAMPLE>;

/** What one check found wrong with one resource. */
export interface Finding {
  kind: string;
  severity: Severity;
  resource: Resource;
  /** Contains no name and no upstream text; those go in `examples`. */
  summary: string;
  /** How many records are affected. A finding with 0 is dropped. */
  count: number;
  examples: Example[];
  /** In order of preference. A caller gets the first that it is allowed to make. */
  calls: NextCall[];
  /** The resources that it follows from. It raises no alert while all of them are silenced. */
  causes?: Resource[];
  /** Set when customers cannot use the resource, a node: since when, in epoch ms. */
  outageSinceMs?: number;
}

export function toNodeResource({ uuid, name }: Pick<PanelNode, 'uuid' | 'name'>): Resource {
  return { id: `node:${uuid}`, name };
}

export function getSeverityRank({ severity }: { severity: Severity }): number {
  return SEVERITIES.indexOf(severity);
}

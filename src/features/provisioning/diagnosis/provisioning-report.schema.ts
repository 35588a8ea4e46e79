import * as z from 'zod';
import { SERVICE_STATUSES } from '../../../shm/api/service.schema.js';
import { markPersonal, NEXT_CALLS } from '../../../toolkit/index.js';
import { TASK_VIEW } from './tasks.js';
import { EXPLAINED_VERDICT, VERDICT } from './verdicts.js';

export const SERVICE_VERDICT = z.lazy(() =>
  z.object({
    user_service_id: z.number(),
    name: z.string(),
    status: z.enum(SERVICE_STATUSES),
    expire: z.string().nullable(),
    verdict: VERDICT,
  }),
);

const ROW_COUNT = z.lazy(() =>
  z.object({ items: z.number().nullable(), limit: z.number().nullable(), offset: z.number() }),
);

const QUEUE_SUMMARY = z.lazy(() =>
  z.object({
    total: z.number(),
    stuck: z.number(),
    failed: z.number(),
    pending: z.number(),
    paused: z.number(),
    succeeded: z.number(),
    tasks: z.array(TASK_VIEW),
  }),
);

const SERVICE_REPORT = z.lazy(() =>
  SERVICE_VERDICT.unwrap().extend({
    service_id: z.number(),
    error: z.string().nullish(),
    storage: z.object({ name: z.string().nullable(), present: z.boolean().nullable(), checked: z.boolean() }),
    panel: z.object({
      username: markPersonal(z.string()).nullable(),
      id: z.number().nullable(),
      found: z.boolean().nullable(),
      checked: z.boolean(),
      status: z.string().optional(),
      expireAt: z.string().optional(),
    }),
    spool: QUEUE_SUMMARY.nullable(),
    history: z.object({ total: z.number(), success: z.number(), tasks: z.array(TASK_VIEW) }).nullable(),
  }),
);

export const PROVISIONING_REPORT = z.lazy(() => {
  const evidence = {
    services: ROW_COUNT.unwrap().extend({ diagnosed: z.array(SERVICE_REPORT).nullable() }),
    spool: ROW_COUNT,
    history: ROW_COUNT,
  };
  return z.union([
    EXPLAINED_VERDICT.unwrap().extend({ ...evidence, next: NEXT_CALLS }),
    z.object({ verdict: z.literal('no_such_client'), ...evidence }),
  ]);
});

export type RowCount = z.infer<typeof ROW_COUNT>;
export type QueueSummary = z.infer<typeof QUEUE_SUMMARY>;
export type ServiceReport = z.infer<typeof SERVICE_REPORT>;
export type ProvisioningReport = z.infer<typeof PROVISIONING_REPORT>;

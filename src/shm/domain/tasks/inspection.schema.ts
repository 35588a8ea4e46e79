import * as z from 'zod';
import { markPageable, NEXT_CALLS, PAGING } from '../../../toolkit/index.js';
import { SERVICE_STATUSES } from '../../api/service.schema.js';
import { CURRENT_WITHDRAWAL } from '../ledger/ledger.schema.js';
import { TASK_SUMMARY } from './task-state.js';

export const SERVICE_INSPECTION = z.lazy(() =>
  PAGING.unwrap().extend({
    services: markPageable(
      z.array(
        z.object({
          user_service_id: z.number(),
          service_id: z.number(),
          name: z.string(),
          status: z.enum(SERVICE_STATUSES),
          expire: z.string().nullable(),
          next: z.number().nullable(),
          cost: z.number().nullable(),
          auto_bill: z.boolean(),
          parent: z.number().nullable(),
          charge: CURRENT_WITHDRAWAL.nullable(),
          spool: z.array(TASK_SUMMARY).nullable(),
        }),
      ),
    ),
    next: NEXT_CALLS,
  }),
);

export type ServiceInspection = z.infer<typeof SERVICE_INSPECTION>;

const ATTEMPT_SUMMARY = z.lazy(() =>
  TASK_SUMMARY.unwrap()
    .omit({ runs_again: true })
    .extend({ spool_id: z.number().optional(), executed: z.string().nullable() }),
);

export type AttemptSummary = z.infer<typeof ATTEMPT_SUMMARY>;

export const QUEUE_INSPECTION = z.lazy(() => {
  const tasks = z.array(TASK_SUMMARY);
  const tasksByScope = z.object({ services: tasks, accounts: tasks, jobs: tasks }).nullable();
  const countsByStatus = z.record(z.string(), z.number()).nullable();
  return z.object({
    findings: PAGING.nullable().describe('The paging of stuck, failed and paused together'),
    stuck: tasksByScope,
    failed: tasksByScope,
    paused: tasksByScope,
    byStatus: countsByStatus,
    wholeQueueByStatus: countsByStatus,
    queue: PAGING.nullable().describe('The paging of byStatus'),
    history: z.array(ATTEMPT_SUMMARY).nullable(),
    historyItems: z.number().nullable(),
    next: NEXT_CALLS,
  });
});

export type QueueInspection = z.infer<typeof QUEUE_INSPECTION>;

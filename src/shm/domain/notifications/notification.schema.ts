import * as z from 'zod';
import { PAGING } from '../../../toolkit/index.js';
import { TASK_STATUSES } from '../../api/task.schema.js';

export const DELIVERY_VERDICTS = ['DELIVERED', 'SKIPPED', 'UNDELIVERED', 'NOT_RECORDED'] as const;

const DELIVERY = z.lazy(() =>
  z.object({
    verdict: z.enum(DELIVERY_VERDICTS),
    verdict_source: z.enum(['delivery', 'message', 'http_status', 'transport', 'none']),
    // A code instead of upstream text, so that a bot may receive it.
    cause: z.enum(['empty_render', 'no_chat', 'no_email', 'bot_blocked', 'template_missing']).nullable(),
  }),
);

export type Delivery = z.infer<typeof DELIVERY>;

const NOTIFICATION_ROW = z.lazy(() =>
  DELIVERY.unwrap().extend({
    id: z.number(),
    spool_id: z.number().nullable(),
    user_id: z.number().nullable(),
    user_service_id: z.number().nullable(),
    created: z.string(),
    executed: z.string().nullable(),
    task_status: z.enum(TASK_STATUSES),
    event: z.object({
      name: z.string().nullable(),
      title: z.string().nullable(),
      kind: z.string().nullable(),
    }),
    transport: z.string().nullable(),
    template_id: z.string().nullable(),
    template_source: z.enum(['event', 'task']).nullable(),
    delivery: z
      .object({ status: z.string().nullable(), code: z.number().nullable(), reason: z.string().nullable() })
      .nullable(),
    http: z.object({ code: z.number(), line: z.string() }).nullable(),
    message: z.string().nullable(),
    error: z.string().nullable(),
    duration_seconds: z.number().nullable(),
    send_ran: z.boolean().nullable(),
    rendered_empty: z.boolean(),
    result_empty: z.boolean().nullable(),
    pay_id: z.number().nullable(),
  }),
);

export type NotificationRow = z.infer<typeof NOTIFICATION_ROW>;

export const NOTIFICATION_HISTORY = z.lazy(() =>
  z.object({
    summary: z.record(z.enum(DELIVERY_VERDICTS), z.number()).describe('Messages by their last attempt'),
    window: PAGING.unwrap().extend({ scanned: z.number(), notifications: z.number(), returned: z.number() }),
    rows: z.array(NOTIFICATION_ROW),
  }),
);

export type NotificationHistory = z.infer<typeof NOTIFICATION_HISTORY>;

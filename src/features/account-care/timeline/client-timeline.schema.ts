import * as z from 'zod';
import { DELIVERY_VERDICTS } from '../../../shm/domain/notifications/notification.schema.js';
import { createListingSchema, markPersonal } from '../../../toolkit/index.js';

/** Causes before their effects, which orders the events of one second. */
export const EVENT_TYPES = [
  'registration',
  'operator_action',
  'payment',
  'bonus',
  'order',
  'charge',
  'provisioning',
  'device',
  'notification',
  'message',
  'outage',
] as const;

const TIMELINE_EVENT = z.lazy(() => {
  const at = z.string().describe('In UTC');
  const user_service_id = z.number().nullable();
  const defineEvent = <Type extends (typeof EVENT_TYPES)[number], Shape extends z.ZodRawShape>(
    type: Type,
    shape: Shape,
  ): z.ZodObject<{ at: z.ZodString; type: z.ZodLiteral<Type> } & Shape> =>
    z.object({ at, type: z.literal(type), ...shape });
  return z.union([
    defineEvent('registration', {}),
    defineEvent('operator_action', {
      tool: z.string(),
      action: z.string().optional(),
      reason: z.string().optional(),
      by: z.string(),
      outcome: z.string(),
      plan_id: z.string().optional(),
      job_id: z.string().optional(),
    }),
    defineEvent('payment', { amount: z.number(), pay_system: z.string().nullable() }),
    defineEvent('bonus', { amount: z.number() }),
    defineEvent('order', { user_service_id, tariff: z.string() }),
    defineEvent('charge', {
      user_service_id,
      amount: z.number().describe('The part paid in cash'),
      bonus: z.number().optional(),
      until: z.string().nullable(),
    }),
    defineEvent('provisioning', {
      user_service_id,
      event: z.string().nullable(),
      status: z.string().describe("Of the task's last attempt"),
    }),
    defineEvent('device', {
      remna_user_id: z.number(),
      platform: z.string().nullable(),
      model: markPersonal(z.string().nullable()),
    }),
    defineEvent('notification', { event: z.string().nullable(), verdict: z.enum(DELIVERY_VERDICTS) }),
    defineEvent('message', { channel: z.string(), kind: z.string(), outcome: z.string() }),
    defineEvent('outage', { node: z.string(), until: z.string().nullable().describe('Null while it lasts') }),
  ]);
});

export const CLIENT_TIMELINE = z.lazy(() =>
  z.object({
    shm_user_id: z.number(),
    incomplete_sources: z.array(z.string()).describe('Events of these sources may be missing'),
    events: createListingSchema(TIMELINE_EVENT),
  }),
);

export type TimelineEvent = z.infer<typeof TIMELINE_EVENT>;
export type ClientTimeline = z.infer<typeof CLIENT_TIMELINE>;

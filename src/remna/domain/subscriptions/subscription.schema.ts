import * as z from 'zod';
import { markPageable, markPersonal, PAGING } from '../../../toolkit/index.js';
import { DEVICE_DETAILS } from '../../api/device.schema.js';
import { panelUserSchema } from '../../api/panel-user.schema.js';
import { SUBSCRIPTION_REQUEST } from '../../api/subscription-request.repository.js';
import { ACCESS_PROBLEMS } from '../access/access-problem.js';

const ACCOUNT = z.lazy(() =>
  panelUserSchema.pick({ id: true, status: true, expireAt: true, tag: true, subRevokedAt: true }).extend({
    username: markPersonal(z.string()),
    telegramId: markPersonal(z.number().nullable()),
    accessProblem: z.enum(ACCESS_PROBLEMS).nullable(),
    traffic: z.object({ usedBytes: z.number(), lifetimeBytes: z.number(), limitBytes: z.number() }),
    onlineAt: z.string().nullable(),
    firstConnectedAt: z.string().nullable(),
    squads: z.array(z.string()),
  }),
);

const DEVICE_SECTION = z.lazy(() =>
  z.object({
    checked: z.boolean(),
    limit: z.number().nullable(),
    limitKind: z.enum(['panel_default', 'unlimited', 'own']).nullable(),
    total: z.number().nullable(),
    items: z.array(DEVICE_DETAILS.unwrap().omit({ userId: true })).nullable(),
  }),
);

const REQUEST_SECTION = z.lazy(() => {
  const request = SUBSCRIPTION_REQUEST.unwrap()
    .pick({ userAgent: true, ip: true })
    .extend({ at: z.string(), responseType: z.string().nullable() });
  return z.object({
    checked: z.boolean(),
    recordedByPanel: z.boolean().nullable(),
    total: z.number().nullable(),
    ...PAGING.unwrap().omit({ items: true }).shape,
    items: markPageable(z.array(request)).nullable(),
  });
});

export const SUBSCRIPTION_REPORT = z.lazy(() =>
  z.object({
    found: z.boolean().nullable(),
    user: ACCOUNT.nullable(),
    devices: DEVICE_SECTION.nullable(),
    requests: REQUEST_SECTION.nullable(),
  }),
);

export type SubscriptionAccount = z.infer<typeof ACCOUNT>;
export type DeviceSection = z.infer<typeof DEVICE_SECTION>;
export type RequestSection = z.infer<typeof REQUEST_SECTION>;
export type SubscriptionReport = z.infer<typeof SUBSCRIPTION_REPORT>;

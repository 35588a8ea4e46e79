import * as z from 'zod';
import { deviceSchema } from '../../../remna/api/device.schema.js';
import { panelUserSchema } from '../../../remna/api/panel-user.schema.js';
import { SERVICE_STATUSES } from '../../../shm/api/service.schema.js';
import { CLIENT_SUMMARY } from '../../../shm/domain/clients/client-summary.js';
import { QUEUED_FREE_PERIOD } from '../../../shm/domain/clients/staff-record.service.js';
import { CURRENT_WITHDRAWAL, PAYMENT_ROW, WITHDRAWAL_ROW } from '../../../shm/domain/ledger/ledger.schema.js';
import { createListingSchema, markPersonal } from '../../../toolkit/index.js';
import { IDENTITY_SCHEMA } from '../lookup/client-resolution.schema.js';

const ACCOUNT_DETAILS = z.lazy(() =>
  z.object({
    user_service_id: z.number().nullable().describe("Null when the account is not this client's"),
    user: panelUserSchema.omit({ shortUuid: true }).extend({
      username: markPersonal(z.string()),
      email: markPersonal(z.string()).nullable(),
      telegramId: markPersonal(z.number()).nullable(),
    }),
    devices: z.object({
      checked: z.boolean(),
      total: z.number().nullable(),
      items: z
        .array(deviceSchema.omit({ userId: true }).extend({ hwid: markPersonal(z.string()) }))
        .nullable(),
    }),
    traffic: z.object({ usedBytes: z.number(), limitBytes: z.number() }),
  }),
);

const PANEL_OVERVIEW = z.lazy(() => {
  const { user_service_id, user, devices, traffic } = ACCOUNT_DETAILS.unwrap().shape;
  return z.object({
    count: z.number().nullable().describe('Null when a source failed'),
    user_service_id: user_service_id.optional(),
    user: user.nullable(),
    devices: devices.nullable(),
    traffic: traffic.nullable(),
    others: z.array(ACCOUNT_DETAILS),
  });
});

export const CLIENT_OVERVIEW = z.lazy(() => {
  const service = z.object({
    user_service_id: z.number(),
    user_id: z.number(),
    status: z.enum(SERVICE_STATUSES),
    expire: z.string().nullable(),
    category: z.string().nullable(),
    parent: z.number().nullable(),
    service_id: z.number(),
    name: z.string(),
    cost: z.number().nullable(),
    created: z.string().nullable(),
    auto_bill: z.boolean(),
    next: z.number().nullable(),
    withdraws: CURRENT_WITHDRAWAL.nullable(),
  });
  return z.object({
    exists: z.boolean().nullable(),
    shm: z.object({
      identitySchema: IDENTITY_SCHEMA,
      comment: z.string().nullish().describe('Entered by staff'),
      user: CLIENT_SUMMARY.nullable(),
      services: createListingSchema(service).nullable(),
      payments: createListingSchema(PAYMENT_ROW).nullable(),
      withdraws: createListingSchema(WITHDRAWAL_ROW).nullable(),
      queued_free_periods: z.array(QUEUED_FREE_PERIOD).nullable().describe('Not yet included in `expire`'),
    }),
    remna: PANEL_OVERVIEW.nullable(),
  });
});

export type AccountDetails = z.infer<typeof ACCOUNT_DETAILS>;
export type PanelOverview = z.infer<typeof PANEL_OVERVIEW>;
export type ClientOverview = z.infer<typeof CLIENT_OVERVIEW>;

import * as z from 'zod';
import { timestampSchema } from './timestamp.schema.js';

export const PANEL_STATUSES = ['ACTIVE', 'DISABLED', 'LIMITED', 'EXPIRED'] as const;

/** The projection that a scan stores. An unknown `status` is accepted, and yields no finding. */
export const panelUserStateSchema = z.object({
  id: z.number(),
  username: z.string(),
  status: z.string(),
  expireAt: timestampSchema,
  telegramId: z.number().nullable(),
  tag: z.string().nullable(),
  description: z.string().nullable(),
});

export const panelUserSchema = panelUserStateSchema.extend({
  email: z.string().nullable(),
  trafficLimitBytes: z.number(),
  trafficLimitStrategy: z.string(),
  /** Zero is unlimited, and null is `fallbackDeviceLimit`. */
  hwidDeviceLimit: z.number().nullable(),
  externalSquadUuid: z.string().nullable(),
  subscriptionUrl: z.string(),
  shortUuid: z.string(),
  subRevokedAt: timestampSchema.nullable(),
  lastTrafficResetAt: timestampSchema.nullable(),
  createdAt: timestampSchema,
  activeInternalSquads: z.array(z.object({ uuid: z.string(), name: z.string() })),
  userTraffic: z.object({
    usedTrafficBytes: z.number(),
    lifetimeUsedTrafficBytes: z.number(),
    onlineAt: timestampSchema.nullable(),
    lastConnectedNodeUuid: z.string().nullable(),
    firstConnectedAt: timestampSchema.nullable(),
  }),
});

export type PanelUserState = z.infer<typeof panelUserStateSchema>;
export type PanelUser = z.infer<typeof panelUserSchema>;

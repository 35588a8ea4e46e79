import { sumBy } from 'es-toolkit';
import * as z from 'zod';
import { timestampSchema } from './timestamp.schema.js';

/** These routes send bytes as decimal strings. */
const byteCountSchema = z.string().regex(/^\d+$/).transform(Number).pipe(z.number());

export const recapSchema = z.object({
  thisMonth: z.object({ users: z.number(), traffic: byteCountSchema }),
  total: z.object({
    users: z.number(),
    nodes: z.number(),
    traffic: byteCountSchema,
    nodesRam: byteCountSchema,
    nodesCpuCores: z.number(),
    distinctCountries: z.number(),
  }),
  version: z.string(),
  initDate: timestampSchema,
});

export const digestSchema = z.object({
  users: z.object({ createdCount: z.number(), expiredCount: z.number() }),
  traffic: z.object({ totalBytes: byteCountSchema, byUsersCreatedInRangeBytes: byteCountSchema }),
  hwidDevices: z.object({ createdCount: z.number() }),
});

export const routeCountsSchema = z
  .object({
    total: z.number(),
    routes: z.array(z.object({ method: z.string(), route: z.string(), count: z.number() })),
  })
  .refine(({ total, routes }) => sumBy(routes, ({ count }) => count) === total, { path: ['all routes'] });

/** A panel can be configured not to record or to clear these histories; it then returns zeros or empty lists. */
export const recordingSettingsSchema = z.object({
  disableSrhRecords: z.boolean(),
  disableUserUsageRecords: z.boolean(),
  cleanUsageHistory: z.boolean(),
});

export type Recap = z.infer<typeof recapSchema>;
export type Digest = z.infer<typeof digestSchema>;
export type RouteCounts = z.infer<typeof routeCountsSchema>;

import * as z from 'zod';
import { markPersonal } from '../../toolkit/index.js';
import { timestampSchema } from './timestamp.schema.js';

export const deviceSchema = z.object({
  hwid: z.string(),
  userId: z.number(),
  platform: z.string().nullable(),
  deviceModel: z.string().nullable(),
  createdAt: timestampSchema,
});

export const deviceDetailsSchema = deviceSchema
  .extend({
    osVersion: z.string().nullable(),
    userAgent: z.string().nullable(),
    requestIp: z.string().nullable(),
    updatedAt: timestampSchema,
  })
  .transform(({ requestIp, ...rest }) => ({ ...rest, ip: requestIp }));

export const appCountSchema = z.object({ app: z.string(), count: z.number() });

export const deviceStatsSchema = z
  .object({
    stats: z.object({
      totalHwidDevices: z.number(),
      totalUniqueDevices: z.number(),
      averageHwidDevicesPerUser: z.number(),
    }),
    byPlatform: z.array(
      z.object({ platform: z.string(), count: z.number(), byApp: z.array(appCountSchema) }),
    ),
  })
  .transform(({ stats: getStats, byPlatform }) => ({ ...getStats, byPlatform }));

export const deviceOwnerSchema = z
  .object({ id: z.number(), username: z.string(), devicesCount: z.number() })
  .transform(({ id, ...rest }) => ({ userId: id, ...rest }));

export type Device = z.infer<typeof deviceSchema>;

export const DEVICE_DETAILS = z.lazy(() =>
  deviceDetailsSchema.in.omit({ requestIp: true }).extend({
    hwid: markPersonal(z.string()),
    userAgent: markPersonal(z.string().nullable()),
    ip: markPersonal(z.string().nullable()),
  }),
);

export type DeviceDetails = z.infer<typeof DEVICE_DETAILS>;

export const DEVICE_STATS = z.lazy(() =>
  deviceStatsSchema.in.shape.stats.extend({ byPlatform: deviceStatsSchema.in.shape.byPlatform }),
);

export type DeviceStats = z.infer<typeof DEVICE_STATS>;

export const DEVICE_OWNER = z.lazy(() =>
  z.object({ userId: z.number(), username: markPersonal(z.string()), devicesCount: z.number() }),
);

export type DeviceOwner = z.infer<typeof DEVICE_OWNER>;

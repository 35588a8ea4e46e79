import * as z from 'zod';

export const nodeSeriesSchema = z
  .object({
    uuid: z.string(),
    name: z.string(),
    countryCode: z.string(),
    total: z.number(),
    data: z.array(z.number()),
  })
  .transform(({ uuid, total, data, ...fields }) => ({
    nodeUuid: uuid,
    ...fields,
    totalBytes: total,
    daily: data,
  }));

const chartSchema = z.object({ categories: z.array(z.string()), sparklineData: z.array(z.number()) });

export const userUsageSchema = chartSchema
  .extend({ series: z.array(nodeSeriesSchema) })
  .transform(({ categories, sparklineData, series }) => ({
    days: categories,
    daily: sparklineData,
    byNode: series,
  }));

export const nodeUsageSchema = chartSchema
  .extend({ topUsers: z.array(z.object({ userId: z.number(), username: z.string(), total: z.number() })) })
  .transform(({ categories, sparklineData, topUsers }) => ({
    days: categories,
    daily: sparklineData,
    users: topUsers.map(({ total, ...user }) => ({ ...user, totalBytes: total })),
  }));

export const userTotalSchema = z
  .object({ id: z.number(), totalBytes: z.number() })
  .transform(({ id, totalBytes }) => ({ userId: id, totalBytes }));

export const squadDaySchema = z.object({
  date: z.string(),
  nodes: z.array(z.object({ uuid: z.string(), totalBytes: z.number() })),
});

export type UserUsage = z.infer<typeof userUsageSchema>;
export type NodeUsage = z.infer<typeof nodeUsageSchema>;
export type SquadDay = z.infer<typeof squadDaySchema>;

export interface FleetTraffic {
  /** In UTC, oldest first. */
  days: string[];
  nodes: z.infer<typeof nodeSeriesSchema>[];
}

export const USER_TOTAL = z.lazy(() => z.object({ userId: z.number(), totalBytes: z.number() }));

export type UserTotal = z.infer<typeof USER_TOTAL>;

export const NODE_SERIES = z.lazy(() =>
  nodeSeriesSchema.in
    .pick({ name: true, countryCode: true })
    .extend({ nodeUuid: z.string(), totalBytes: z.number(), daily: z.array(z.number()) }),
);

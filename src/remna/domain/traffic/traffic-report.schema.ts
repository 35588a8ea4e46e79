import * as z from 'zod';
import { markPageable, markPersonal, PAGING } from '../../../toolkit/index.js';
import { NODE_SERIES, USER_TOTAL } from '../../api/bandwidth.schema.js';
import { LABEL } from '../selection.js';
import { NODE_SUMMARY, USER_SUMMARY } from '../targets/target-resolver.js';

const DAILY_SERIES = z.lazy(() =>
  z.object({ days: z.array(z.string()).nullable(), daily: z.array(z.number()).nullable() }),
);

const USER_TRAFFIC = z.lazy(() => {
  const squad = LABEL.unwrap().extend({
    totalBytes: z.number(),
    nodeUuids: z.array(z.string()),
    daily: z.array(z.object({ date: z.string(), totalBytes: z.number() })),
  });
  return z.object({
    scope: z.literal('user'),
    found: z.boolean().nullable(),
    user: USER_SUMMARY.nullable(),
    totalBytes: z.number().nullable(),
    nodes: z.number().nullable(),
    ...DAILY_SERIES.unwrap().shape,
    byNode: z.array(NODE_SERIES).nullable(),
    bySquad: z.array(squad).nullable(),
  });
});

const SQUAD_TRAFFIC = z.lazy(() =>
  z.object({
    scope: z.literal('squad'),
    found: z.boolean().nullable(),
    squad: z.object({ uuid: z.string() }),
    totals: z.object({ totalBytes: z.number(), users: z.number(), minBytes: z.number() }).nullable(),
    ...PAGING.unwrap().partial().shape,
    users: markPageable(z.array(USER_TOTAL)).nullable(),
  }),
);

const NODE_TRAFFIC = z.lazy(() =>
  z.object({
    scope: z.literal('node'),
    found: z.boolean().nullable(),
    node: NODE_SUMMARY.nullable(),
    totals: z.object({ totalBytes: z.number(), users: z.number().nullable() }).nullable(),
    ...DAILY_SERIES.unwrap().shape,
    ...PAGING.unwrap().omit({ items: true }).partial().shape,
    users: markPageable(
      z.array(USER_TOTAL.unwrap().extend({ username: markPersonal(z.string()) })),
    ).nullable(),
  }),
);

export const TRAFFIC_REPORT = z.lazy(() => {
  const sharedFields = {
    window: z.object({ start: z.string(), end: z.string(), days: z.number() }),
    recordedByPanel: z.boolean().nullable(),
  };
  return z.union([
    USER_TRAFFIC.unwrap().extend(sharedFields),
    SQUAD_TRAFFIC.unwrap().extend(sharedFields),
    NODE_TRAFFIC.unwrap().extend(sharedFields),
  ]);
});

export type UserTraffic = z.infer<typeof USER_TRAFFIC>;
export type SquadTraffic = z.infer<typeof SQUAD_TRAFFIC>;
export type NodeTraffic = z.infer<typeof NODE_TRAFFIC>;
export type TrafficReport = z.infer<typeof TRAFFIC_REPORT>;

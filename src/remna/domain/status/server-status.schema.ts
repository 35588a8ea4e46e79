import * as z from 'zod';
import { UNCHECKED } from '../connectivity/optional-check.js';

const NODE_STATUS = z.lazy(() =>
  z.object({
    name: z.string(),
    status: z.enum(['online', 'offline', 'disabled']),
    usersOnline: z.number(),
    expectedOnline: z.number().nullable(),
    onlineDrop: z.boolean().nullable(),
    since: z.string().nullable(),
  }),
);

const COUNTRY_STATUS = z.lazy(() =>
  z.object({
    countryCode: z.string(),
    status: z.enum(['ok', 'degraded', 'down', 'unknown']),
    reasons: z.array(z.string()).nullable(),
    nodes: z.array(NODE_STATUS),
  }),
);

const SUBSCRIPTION_HOSTS = z.lazy(() => {
  const hostNames = z.array(z.string());
  return z.object({
    hostsByClient: z.object({
      xray_json: hostNames,
      mihomo: hostNames,
      singbox: hostNames,
      base64: hostNames,
    }),
    hostsByType: z.record(z.string(), hostNames),
  });
});

export const SERVER_STATUS = z.lazy(() =>
  z.object({
    overall: z.enum(['ok', 'degraded', 'outage', 'unknown']),
    countries: z.array(COUNTRY_STATUS).nullable(),
    subscription: SUBSCRIPTION_HOSTS.nullable(),
    unchecked: UNCHECKED,
    generatedAt: z.string(),
  }),
);

export type NodeStatus = z.infer<typeof NODE_STATUS>;
export type CountryStatus = z.infer<typeof COUNTRY_STATUS>;
export type SubscriptionHosts = z.infer<typeof SUBSCRIPTION_HOSTS>;
export type ServerStatus = z.infer<typeof SERVER_STATUS>;

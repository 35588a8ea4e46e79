import * as z from 'zod';
import { HOSTING, SERVER_STATUS, UNKNOWN_HOSTING_REASON } from '../placement/placement.schema.js';

const PRICE = z.lazy(() => z.number().nullable().describe('Null when a list price is unknown'));

const OBSERVATION_WINDOW = z.lazy(() =>
  z.object({
    daysObserved: z.number(),
    early: z.boolean().describe('Too few days were observed to rely on the projection'),
  }),
);

const NODE_USAGE = z.lazy(() =>
  z.object({
    nodes: z.array(z.string()).nullable(),
    usersOnline: z.number().nullable().optional(),
    perUserOnline: z.number().nullable().optional(),
  }),
);

const TRAFFIC_SUMMARY = z.lazy(() =>
  z.object({
    outgoingBytes: z.number().nullable(),
    includedBytes: z.number().nullable(),
    projectedBytes: z.number().nullable(),
    projectedOverage: PRICE,
    projection: OBSERVATION_WINDOW,
  }),
);

const NODE_COSTS = z.lazy(() =>
  z.object({
    nodeServers: z.object({ monthly: PRICE, ...NODE_USAGE.unwrap().shape }).nullable(),
    serversWithoutNode: z.array(z.object({ id: z.number(), name: z.string() })).nullable(),
    nodesWithoutServer: z
      .array(
        z.object({ name: z.string(), hosting: HOSTING, unknownBecause: UNKNOWN_HOSTING_REASON.optional() }),
      )
      .nullable(),
  }),
);

/** The fields about nodes are absent when no panel is configured. */
export const HETZNER_COST_REPORT = z.lazy(() =>
  z.object({
    currency: z.string(),
    basis: z.string(),
    monthlyTotal: PRICE,
    unusedTotal: PRICE,
    projectedOverageTotal: PRICE,
    projection: OBSERVATION_WINDOW.unwrap().extend({ basis: z.string() }),
    unused: z.array(
      z.object({
        kind: z.enum(['server', 'primary_ip', 'floating_ip', 'volume', 'snapshot', 'load_balancer']),
        id: z.number(),
        name: z.string().optional(),
        reason: z.string(),
        monthly: PRICE,
        addressOfNodes: z
          .array(z.string())
          .optional()
          .describe('Nodes that would lose this address if it were deleted'),
      }),
    ),
    ...NODE_COSTS.unwrap().partial().shape,
    servers: z.array(
      SERVER_STATUS.unwrap().extend({
        type: z.string(),
        monthly: PRICE,
        ...NODE_USAGE.unwrap().partial().shape,
        traffic: TRAFFIC_SUMMARY,
      }),
    ),
    loadBalancers: z.array(z.object({ id: z.number(), name: z.string(), traffic: TRAFFIC_SUMMARY })),
  }),
);

export type ObservationWindow = z.infer<typeof OBSERVATION_WINDOW>;
export type NodeUsage = z.infer<typeof NODE_USAGE>;
export type TrafficSummary = z.infer<typeof TRAFFIC_SUMMARY>;
export type NodeCosts = z.infer<typeof NODE_COSTS>;
export type HetznerCostReport = z.infer<typeof HETZNER_COST_REPORT>;

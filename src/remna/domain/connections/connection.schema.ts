import * as z from 'zod';
import { markPageable, markPersonal, PAGING } from '../../../toolkit/index.js';
import { JOB_SUMMARY } from '../../api/connection.repository.js';
import { NODE_SUMMARY, USER_SUMMARY } from '../targets/target-resolver.js';

const ADDRESS = z.lazy(() =>
  z.object({ ip: z.string(), lastSeen: z.string().nullable(), secondsAgo: z.number().nullable() }),
);

const ADDRESS_SUMMARY = z.lazy(() =>
  z.object({ lastSeen: z.string().nullable(), ips: markPersonal(z.array(ADDRESS)) }),
);

const ADDRESS_COUNTS = z.lazy(() => z.object({ addresses: z.number(), distinctAddresses: z.number() }));

const USER_CONNECTIONS = z.lazy(() =>
  z.object({
    scope: z.literal('user'),
    found: z.boolean().nullable(),
    verdict: z.enum(['connected', 'not_seen', 'indeterminate']).nullable(),
    user: USER_SUMMARY.nullable(),
    totals: ADDRESS_COUNTS.unwrap().extend({ nodes: z.number() }).nullable(),
    connections: z
      .array(
        ADDRESS_SUMMARY.unwrap().extend({
          nodeUuid: z.string(),
          nodeName: z.string(),
          countryCode: z.string(),
        }),
      )
      .nullable(),
    job: JOB_SUMMARY.nullable(),
  }),
);

const NODE_CONNECTIONS = z.lazy(() =>
  z.object({
    scope: z.literal('node'),
    found: z.boolean().nullable(),
    node: NODE_SUMMARY.nullable(),
    job: JOB_SUMMARY.nullable(),
    totals: ADDRESS_COUNTS.unwrap()
      .extend({ clients: z.number(), returned: z.number(), limit: z.number() })
      .nullable(),
    ...PAGING.unwrap().partial().shape,
    clients: markPageable(z.array(ADDRESS_SUMMARY.unwrap().extend({ userId: z.number() }))).nullable(),
  }),
);

export const CONNECTION_REPORT = z.lazy(() =>
  z.union([USER_CONNECTIONS.unwrap(), NODE_CONNECTIONS.unwrap()]),
);

export type AddressView = z.infer<typeof ADDRESS>;
export type AddressSummary = z.infer<typeof ADDRESS_SUMMARY>;
export type AddressCounts = z.infer<typeof ADDRESS_COUNTS>;
export type UserConnections = z.infer<typeof USER_CONNECTIONS>;
export type NodeConnections = z.infer<typeof NODE_CONNECTIONS>;

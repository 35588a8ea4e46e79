import * as z from 'zod';
import { NODE_SERIES } from '../../api/bandwidth.schema.js';
import { hostFieldsSchema } from '../../api/host.schema.js';
import { panelNodeSchema } from '../../api/node.schema.js';

const COUNTRY_HOST = z.lazy(() =>
  hostFieldsSchema.pick({ uuid: true, remark: true, isDisabled: true, isHidden: true }).extend({
    inboundUuid: z.string().nullable(),
    countryCode: z.string().nullable().describe('Null unless there is exactly one'),
    countryCodes: z.array(z.string()),
  }),
);

export const COUNTRY_NODE = z.lazy(() =>
  panelNodeSchema.pick({
    uuid: true,
    name: true,
    countryCode: true,
    isConnected: true,
    isDisabled: true,
    lastStatusChange: true,
    usersOnline: true,
  }),
);

export const COUNTRY_HEALTH = z.lazy(() =>
  z.object({
    country: z.string().nullable(),
    totals: z.object({
      nodes: z.number().nullable(),
      liveNodes: z.number().nullable(),
      hosts: z.number().nullable(),
    }),
    nodes: z.array(COUNTRY_NODE).nullable(),
    hosts: z.array(COUNTRY_HOST).nullable(),
    hostsWithoutCountry: z.array(COUNTRY_HOST).nullable(),
    window: z.object({ start: z.string(), end: z.string() }).partial().nullable(),
    bandwidthDays: z.array(z.string()).nullable(),
    bandwidth: z.array(NODE_SERIES).nullable(),
  }),
);

export type CountryHost = z.infer<typeof COUNTRY_HOST>;
export type CountryHealth = z.infer<typeof COUNTRY_HEALTH>;

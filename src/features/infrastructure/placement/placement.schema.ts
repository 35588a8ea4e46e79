import * as z from 'zod';

export const HOSTING = z.lazy(() =>
  z
    .enum(['hetzner', 'unassigned', 'elsewhere', 'unknown'])
    .describe('unassigned: the address belongs to the Hetzner project, but to no server'),
);

export const UNKNOWN_HOSTING_REASON = z.lazy(() =>
  z.enum(['name_unresolved', 'private_address', 'several_servers']),
);

export const ADDRESS_SOURCE = z.lazy(() => z.enum(['address', 'dns', 'reverse_dns']));

export const SERVER_STATUS = z.lazy(() => z.object({ id: z.number(), name: z.string(), status: z.string() }));

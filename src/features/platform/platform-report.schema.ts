import * as z from 'zod';
import { PREFIX_SOURCES } from '../../shm/domain/installation/username-mapper.js';

const CAPABILITY = z.lazy(() => z.union([z.boolean(), z.literal('unknown')]));

const REACHABILITY = z.lazy(() =>
  z.object({
    configured: z.boolean(),
    reachable: z.boolean(),
    error: z.string().nullable(),
    credentialsRejected: z.boolean(),
  }),
);

export const PLATFORM_REPORT = z.lazy(() =>
  z.object({
    checkedAt: z.string(),
    cached: z.boolean(),
    shm: REACHABILITY.unwrap().extend({
      spoolStatuses: z.array(z.object({ status: z.string(), cnt: z.number() })).nullable(),
      version: z.string().nullable(),
      live: z.boolean().nullable().describe("The result of SHM's health check"),
      timeZone: z.string().nullable(),
    }),
    remna: REACHABILITY.unwrap().extend({
      version: z.string().nullable(),
      runtime: z
        .object({
          instances: z.number(),
          youngestUptimeSeconds: z.number(),
          worstEventLoopDelayMs: z.number(),
        })
        .nullable(),
    }),
    hetzner: REACHABILITY,
    link: z
      .object({
        panelPrefixes: z.array(z.string()),
        storagePrefix: z.string(),
        source: z.enum(PREFIX_SOURCES),
        verified: z.boolean(),
        suggested: z.string().nullable(),
      })
      .nullable(),
    capabilities: z.record(z.string(), CAPABILITY),
  }),
);

export type Capability = z.infer<typeof CAPABILITY>;
export type Reachability = z.infer<typeof REACHABILITY>;
export type PlatformReport = z.infer<typeof PLATFORM_REPORT>;

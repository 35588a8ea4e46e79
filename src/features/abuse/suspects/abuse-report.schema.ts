import * as z from 'zod';
import { createListingSchema, markPersonal, NEXT_CALLS } from '../../../toolkit/index.js';

export const EVIDENCE_KINDS = [
  'repeated_trial',
  'shared_device',
  'torrent_reports',
  'traffic_outlier',
  'device_outlier',
] as const;

const EVIDENCE = z.lazy(() => {
  const hwid = markPersonal(z.string());
  const base = z.object({ account: z.number().optional().describe('The panel user id') });
  const trial = base.extend({ kind: z.literal('repeated_trial'), trials: z.number() });
  return z.union([
    trial.extend({ user_service_ids: z.array(z.number()) }),
    trial.extend({ hwid, clients: z.array(z.number().nullable()) }),
    base.extend({
      kind: z.literal('shared_device'),
      hwid,
      customers: z.number(),
      otherAccounts: z.array(z.number()),
    }),
    base.extend({ kind: z.literal('torrent_reports'), reports: z.number(), lastAt: z.string() }),
    base.extend({
      kind: z.literal('traffic_outlier'),
      days: z.number(),
      bytes: z.number(),
      medianBytes: z.number(),
    }),
    base.extend({
      kind: z.literal('device_outlier'),
      devices: z.number(),
      average: z.number(),
      limit: z.number().nullable(),
    }),
  ]);
});

const SUSPECT = z.lazy(() =>
  z.object({
    shm_user_id: z.number().nullable(),
    accounts: z.array(z.object({ id: z.number(), username: markPersonal(z.string()) })),
    evidence: z.array(EVIDENCE),
  }),
);

export const ABUSE_REPORT = z.lazy(() => {
  const kind = z.enum(EVIDENCE_KINDS);
  return z.object({
    complete: z.boolean(),
    findings: z.record(kind, z.number().nullable()).describe('Null for a check that could not run'),
    suspects: createListingSchema(SUSPECT).nullable(),
    rules: z.record(z.enum([...kind.options, 'addresses']), z.string()),
    hook: z.enum(['read', 'failed', 'not_configured']),
    report: z.unknown().describe("The abuse hook's response, in the operator's own format"),
    topDevices: z
      .array(z.object({ userId: z.number(), username: markPersonal(z.string()), devicesCount: z.number() }))
      .nullable(),
    stats: z.object({ users: z.object({ totalUsers: z.number() }) }).nullable(),
    next: NEXT_CALLS,
  });
});

export type Evidence = z.infer<typeof EVIDENCE>;
export type EvidenceKind = Evidence['kind'];
export type Suspect = z.infer<typeof SUSPECT>;
export type AbuseReport = z.infer<typeof ABUSE_REPORT>;

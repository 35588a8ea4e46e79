import * as z from 'zod';
import { markPageable, NEXT_CALLS, PAGING } from '../../../toolkit/index.js';
import { EXPIRY_OFFSET } from './expiry-offset.js';
import { BUCKETS, FINDING_ROW } from './finding.js';

const COVERAGE = z.lazy(() =>
  z.object({ items: z.number().nullable(), read: z.number(), complete: z.boolean() }),
);

export const SCAN_REPORT = z.lazy(() => {
  const bucket = z.enum(BUCKETS);
  return z.object({
    counts: z.partialRecord(bucket, z.number()).describe('A suppressed bucket is absent'),
    suppressed: z.array(z.object({ bucket, reason: z.string() })),
    complete: z.object({ shm: z.boolean(), panel: z.boolean() }),
    scan_id: z.string().nullable().describe('Null when the scan could not be saved'),
    startedAt: z.string(),
    as_of: z.string().nullable(),
    coverage: z.object({
      services: COVERAGE,
      blockedClients: COVERAGE,
      panelUsers: COVERAGE.unwrap().extend({
        pageSize: z.number().nullable(),
        ignored: z.number().nullable(),
      }),
    }),
    expiryOffset: EXPIRY_OFFSET.nullable(),
    findings: z.partialRecord(bucket, z.array(FINDING_ROW)).describe('A sample of each bucket'),
    next: NEXT_CALLS,
  });
});

export const BUCKET_PAGE = z.lazy(() =>
  PAGING.unwrap().extend({
    scan_id: z.string(),
    startedAt: z.string(),
    as_of: z.string().nullable(),
    bucket: z.enum(BUCKETS),
    data: markPageable(z.array(FINDING_ROW)),
  }),
);

export type Coverage = z.infer<typeof COVERAGE>;
export type ScanReport = z.infer<typeof SCAN_REPORT>;
export type BucketPage = z.infer<typeof BUCKET_PAGE>;

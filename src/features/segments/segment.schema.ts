import * as z from 'zod';
import { createListingSchema } from '../../toolkit/index.js';
import { USAGE_PRECISION } from './sources/node-usage.service.js';

const MEMBER = z.lazy(() =>
  z.object({
    shm_user_id: z.number().nullable(),
    user_service_id: z.number().nullable(),
    remna_user_id: z.number().nullable(),
  }),
);

const SEGMENT = z.lazy(() =>
  z.object({
    segment_id: z.string(),
    count: z.number().describe('Members: each is a service with its client and panel account'),
    client_count: z.number(),
    filter: z.record(z.string(), z.unknown()),
    as_of: z.string().describe('When the oldest source was read'),
    expires_at: z.string(),
  }),
);

export const CREATED_SEGMENT = z.lazy(() =>
  SEGMENT.unwrap()
    .omit({ filter: true })
    .extend({
      sample: z.array(MEMBER),
      node_usage: USAGE_PRECISION.optional().describe('How precisely used_node could be evaluated'),
      unknown_ids: z
        .record(z.string(), z.object({ count: z.number(), sample: z.array(z.number()) }))
        .optional()
        .describe('By filter key: the requested ids that do not exist'),
    }),
);

export const SEGMENT_PAGE = z.lazy(() => SEGMENT.unwrap().extend({ members: createListingSchema(MEMBER) }));

export const SEGMENT_LIST = z.lazy(() => z.object({ segments: createListingSchema(SEGMENT) }));

export type SegmentList = z.infer<typeof SEGMENT_LIST>;
export type Segment = z.infer<typeof SEGMENT>;
export type CreatedSegment = z.infer<typeof CREATED_SEGMENT>;
export type SegmentPage = z.infer<typeof SEGMENT_PAGE>;

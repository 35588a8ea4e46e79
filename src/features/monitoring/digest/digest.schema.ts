import * as z from 'zod';
import { NEXT_CALLS } from '../../../toolkit/index.js';
import { EXAMPLE, SEVERITIES } from '../finding.js';

export const DIGEST = z.lazy(() =>
  z.object({
    status: z.enum(['needs_attention', 'ok', 'unknown']),
    complete: z.boolean(),
    as_of: z.string().nullable().describe('When the oldest table that a check queried was read'),
    items: z.array(
      z.object({
        severity: z.enum(SEVERITIES),
        kind: z.string(),
        summary: z.string(),
        count: z.number(),
        examples: z.array(EXAMPLE),
        next: NEXT_CALLS.unwrap().element.nullable(),
      }),
    ),
    checked: z.record(z.string(), z.enum(['read', 'failed', 'not_configured'])),
    unchecked: z.array(z.string()).describe('The checks that did not run, or ran in part'),
  }),
);

export type Digest = z.infer<typeof DIGEST>;

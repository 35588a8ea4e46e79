import * as z from 'zod';
import { markPageable, NEXT_CALLS, PAGING } from '../../../toolkit/index.js';

export const TEMPLATE_RESULT = z.lazy(() => {
  const entry = z.object({ id: z.string(), kind: z.enum(['live', 'backup']) });
  return z.object({
    template: entry
      .extend({
        settings: z.unknown().describe('Operator-defined JSON, masked'),
        bytes: z.number(),
        lines: z.number(),
        scrubbed: z.object({ removed: z.number(), by_shape: z.record(z.string(), z.number()) }),
        offset: z.number(),
        next_offset: z.number().nullable(),
        next_column: z.number().nullable(),
        body: z.string(),
      })
      .nullable(),
    next: NEXT_CALLS.optional(),
    list: PAGING.unwrap()
      .extend({
        declared_items: z.number(),
        total_names: z.number(),
        backups: z.number(),
        matched: z.number(),
        returned: z.number(),
        templates: markPageable(z.array(entry)),
      })
      .nullable(),
  });
});

export type TemplateResult = z.infer<typeof TEMPLATE_RESULT>;

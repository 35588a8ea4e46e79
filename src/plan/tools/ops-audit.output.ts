import * as z from 'zod';
import { markPageable, NEXT_CALLS } from '../../toolkit/index.js';
import { TARGET, TOOL_SPECIFIC_OBJECT } from '../write-output.js';

export const OPS_AUDIT_OUTPUT = z.lazy(() => {
  const text = z.string().optional();
  const id = z.union([z.string(), z.number()]);
  const unclosedAttempt = z.object({
    id: z.string(),
    plan_id: z.string(),
    at: z.string(),
    ageMinutes: z.number(),
    tool: z.string(),
    caller: z.string(),
    target: TARGET,
    possiblyInFlight: z.boolean(),
    backend: z.object({
      effect: z.enum(['whole', 'under_way', 'part', 'none', 'unknown']),
      observed: TOOL_SPECIFIC_OBJECT.optional(),
      next: NEXT_CALLS.optional(),
      error: text,
    }),
  });
  // The other keys depend on the outcome and the tool.
  const record = z.looseObject({
    id: z.string(),
    at: z.string(),
    caller: z.string(),
    outcome: z.string(),
    tool: z.string(),
    plan_id: text,
    target: z.object({ system: z.string(), id: id.optional() }).optional(),
    subjects: z.array(z.object({ system: z.string(), type: z.string(), id })).optional(),
    subject_count: z.number().optional(),
  });
  return z.object({
    unclosed: z.array(unclosedAttempt),
    counts: z.object({
      returned: z.number(),
      unclosed: z.number(),
      corrupt: z.number(),
      scannedRecords: z.number(),
    }),
    filter: z.object({
      tool: text,
      plan_id: text,
      target: z.object({ system: text, type: text, id: text }).optional(),
      since: text,
      until: text,
      limit: z.number(),
    }),
    offset: z.number(),
    next_offset: z.number().nullable(),
    records: markPageable(z.array(record)),
  });
});

export type OpsAuditOutput = z.infer<typeof OPS_AUDIT_OUTPUT>;

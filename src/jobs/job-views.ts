import * as z from 'zod';
import type { Subject } from '../plan/policy/effects.js';
import type { EffectSummary } from '../plan/write-output.js';
import { ITEM_STATUSES, JOB_STATUSES } from './job.js';

const SEQUENCE_VIEW = z.lazy(() =>
  z.object({
    current_step: z.string().optional(),
    applied_steps: z.array(z.string()),
    paid_resources: z.array(z.string()).describe('Bought or left unused by the job, and not deleted by it'),
    follow_up: z.array(z.string()),
  }),
);

export const JOB_VIEW = z.lazy(() =>
  z.object({
    job_id: z.string(),
    status: z.enum(JOB_STATUSES),
    reason: z
      .object({ code: z.string(), message: z.string() })
      .optional()
      .describe('Why it is paused or has failed'),
    tool: z.string(),
    steps: z.array(z.string()),
    by: z.string(),
    approved_by: z.string().optional(),
    undoes: z.string().optional(),
    total: z.number().describe('Items, without those left out'),
    counts: z.partialRecord(z.enum(ITEM_STATUSES), z.number()),
    reasons: z.partialRecord(z.enum(ITEM_STATUSES), z.record(z.string(), z.number())),
    sequence: SEQUENCE_VIEW.optional(),
    seconds_left: z.number().nullable(),
    created_at: z.string(),
    started_at: z.string().optional(),
    finished_at: z.string().optional(),
  }),
);

export const ITEM_VIEW = z.lazy(() =>
  z.object({
    shm_user_id: z.number().nullable(),
    user_service_id: z.number().nullable(),
    remna_user_id: z.number().nullable(),
    tool: z.string(),
    status: z.enum(ITEM_STATUSES),
    reason: z.string().optional(),
    detail: z.string().optional(),
    plan_id: z.string().optional().describe('Of its write, for ops_audit, ops_undo and hq-mcp settle'),
  }),
);

export type SequenceView = z.infer<typeof SEQUENCE_VIEW>;
export type JobView = z.infer<typeof JOB_VIEW>;
export type ItemView = z.infer<typeof ITEM_VIEW>;

/** For a person: an item with what its plan says. The texts are masked and escaped. */
export interface ItemDetails extends ItemView {
  subjects: string[];
  effects: string[];
  changes: string[];
  amount: number | null;
  /** `subjects` and `effects` as data, which the console translates. */
  subject_details: Subject[];
  effect_totals: EffectSummary;
}

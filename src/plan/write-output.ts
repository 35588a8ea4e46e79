import * as z from 'zod';
import { NEXT_CALLS } from '../toolkit/index.js';
import { VERIFICATION_OUTCOMES, type VerificationOutcome } from './draft.js';

/** An object whose keys depend on the tool that made the plan. */
export const TOOL_SPECIFIC_OBJECT: z.ZodType<object> = z.lazy(() => z.looseObject({}));

export const TARGET = z.lazy(() =>
  z.object({ system: z.enum(['shm', 'remna', 'hetzner']), id: z.union([z.string(), z.number()]).optional() }),
);

const ROLLBACK_CALL = z.lazy(() =>
  z.object({
    method: z.literal('TOOL'),
    path: z.literal('ops_undo'),
    body: z.object({ plan_id: z.string() }),
  }),
);

export const EFFECT_SUMMARY = z.lazy(() => {
  const count = z.number().optional();
  return z.object({
    access_removed: z.object({ paid: count, unpaid: count, unknown: count }).optional(),
    access_restored: count,
    value_moved: z
      .array(
        z.object({
          asset: z.enum(['balance', 'bonus', 'time']),
          direction: z.enum(['to_customer', 'from_customer']),
          amount: z.number().nullable(),
          days: z.number().optional(),
        }),
      )
      .optional(),
    monthly_cost: z.number().nullable().optional(),
    infrastructure_disrupted: count,
    traffic_redirected: count,
    irreversible: count,
    safeguard_removed: count,
    code_changed: count,
    unpredictable: count,
    message_sent: count,
  });
});

export const JOB_SUMMARY = z.lazy(() =>
  z.object({
    steps: z.array(
      z.object({ tool: z.string(), included: z.number(), left_out: z.record(z.string(), z.number()) }),
    ),
    sample: z.array(z.string()),
    preview: TOOL_SPECIFIC_OBJECT.optional(),
  }),
);

/** A plan as its author sees it in `ops_plans`. */
export const AUTHOR_SUMMARY = z.lazy(() => {
  const quota = z.number().nullable().optional();
  return z.object({
    plan_id: z.string(),
    tool: z.string(),
    target: TARGET,
    by: z.string(),
    expiresAt: z.string(),
    approval: z
      .object({
        waiting: z.boolean(),
        reason: z.string(),
        rules: z.array(z.string()),
        by: z.string().optional(),
      })
      .optional(),
    rejected_before: z
      .object({ plan_id: z.string(), by: z.string(), at: z.string(), reason: z.string().optional() })
      .optional(),
    undoes: z.string().optional(),
    input: z.record(z.string(), z.unknown()),
    diff: z.array(z.object({ path: z.string(), from: z.unknown().optional(), to: z.unknown().optional() })),
    sideEffects: z.array(z.string()),
    stakes: z.object({ amount: quota, users: quota, monthlyCost: quota }),
    undo: z.object({ possible: z.boolean(), note: z.string() }),
    effects: EFFECT_SUMMARY,
    job: JOB_SUMMARY.optional(),
    apply_when_approved: z.literal(true).optional(),
  });
});

export const PLAN_OUTPUT = z.lazy(() =>
  z.object({
    status: z.literal('plan'),
    ...AUTHOR_SUMMARY.unwrap().omit({ by: true, input: true }).shape,
    before: TOOL_SPECIFIC_OBJECT,
    after: TOOL_SPECIFIC_OBJECT,
    rollback: ROLLBACK_CALL.optional(),
    hint: z.string(),
    next: NEXT_CALLS,
  }),
);

export const CONFIRMATION_OUTPUT = z.lazy(() =>
  z.object({
    status: z.enum(['applied', 'partial', 'not_applied', 'unknown', 'started']),
    tool: z.string(),
    plan_id: z.string(),
    job_id: z.string().optional(),
    verification: z.object({
      outcome: z.enum(Object.keys(VERIFICATION_OUTCOMES) as VerificationOutcome[]),
      error: z.string().optional(),
    }),
    result: TOOL_SPECIFIC_OBJECT.nullable().describe('The state that was read back'),
    backup: z.string().optional(),
    rollback: ROLLBACK_CALL.optional(),
    next: NEXT_CALLS,
  }),
);

/** A job whose members could not all be assessed within the call. `job_status` returns its plan later. */
export const ASSESSING_OUTPUT = z.lazy(() =>
  z.object({ status: z.literal('assessing'), job_id: z.string(), hint: z.string(), next: NEXT_CALLS }),
);

export const JOB_PLAN_OUTPUT = z.lazy(() => z.union([PLAN_OUTPUT, ASSESSING_OUTPUT]));

export const DEFERRED_OUTPUT = z.lazy(() =>
  z.object({
    status: z.literal('waiting_for_approval'),
    plan_id: z.string(),
    hint: z.string(),
    next: NEXT_CALLS,
  }),
);

/** The result of every write tool: a plan, or with `plan_id` the outcome of applying it. */
export const WRITE_OUTPUT = z.lazy(() => z.union([PLAN_OUTPUT, CONFIRMATION_OUTPUT]));

export type RollbackCall = z.infer<typeof ROLLBACK_CALL>;
export type EffectSummary = z.infer<typeof EFFECT_SUMMARY>;
export type AuthorSummary = z.infer<typeof AUTHOR_SUMMARY>;
export type PlanOutput = z.infer<typeof PLAN_OUTPUT>;
export type ConfirmationOutput = z.infer<typeof CONFIRMATION_OUTPUT>;
export type WriteOutput = z.infer<typeof WRITE_OUTPUT>;
export type JobSummary = z.infer<typeof JOB_SUMMARY>;
export type JobPlanOutput = z.infer<typeof JOB_PLAN_OUTPUT>;
export type DeferredOutput = z.infer<typeof DEFERRED_OUTPUT>;

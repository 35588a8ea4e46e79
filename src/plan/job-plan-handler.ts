import type { Caller } from '../toolkit/caller.js';
import type { ToolCall } from '../toolkit/index.js';
import type { Plan } from './plan.js';
import type { ConfirmationOutput, JobPlanOutput } from './write-output.js';

/** The injection token through which the planner hands the plan of a job to the jobs module. */
export abstract class JobPlanHandler {
  /** Undefined when the plan turns out to need an approval that it lacks; it is then stored as waiting. */
  abstract startJob(call: ToolCall, plan: Plan): Promise<ConfirmationOutput | undefined>;

  /** Precedes every `apply_when_approved`. True if it was stored for a job of `caller` that is still being assessed. */
  abstract confirmEarly(jobId: string, caller: Caller, reason?: string): Promise<boolean>;

  abstract planUndo(call: ToolCall, jobId: string): Promise<JobPlanOutput>;

  /** Throws `busy` if `jobId` is a job of `caller` that is still being assessed. */
  abstract refuseIfUnplanned(jobId: string, caller: Caller): Promise<void>;
}

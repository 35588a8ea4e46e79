import { Injectable } from '@nestjs/common';
import type { Draft } from '../plan/draft.js';
import type { JobPlanSummary } from '../plan/plan.js';
import type { Caller } from '../toolkit/caller.js';
import { ToolError } from '../toolkit/index.js';
import type { SequenceView } from './job-views.js';
import type { Job, JobBudget, JobReason } from './job.js';

export interface JobContext {
  /** With the permissions that the author has now. */
  author: Caller;
  /** Aborts at shutdown, and at the deadline of the call that assesses the job. */
  signal: AbortSignal;
}

export interface JobAssessment extends JobPlanSummary, JobBudget, Pick<Draft, 'sideEffects' | 'undo'> {
  /** The same for a job that makes the same writes. */
  requestHash: string;
}

export interface JobProgress<State = unknown> {
  /** Replaces the job's `state`. */
  state?: State;
  /** How many items reached an outcome, for the estimate of the time left. */
  finishedCount?: number;
  /** The engine releases the job, and calls `advanceJob` again after this time. */
  waitMs?: number;
  pause?: JobReason;
  /** Without `failure`, the items' outcomes decide between `completed` and `completed_with_errors`. */
  finish?: { failure?: JobReason };
}

export type JobRequest<Definition = unknown> = Pick<
  Job<Definition>,
  'kind' | 'input' | 'stepTools' | 'target' | 'definition' | 'undoes'
>;

/**
 * Decides what a job's items are and in which order they run. Both methods run under the job's lock, in any
 * process, and again after a crash, so all progress must be in the store.
 */
export interface JobKind<Definition = unknown, State = unknown> {
  readonly name: string;

  /** Stores the job's items and totals them. It may throw once `signal` aborts, and is then called again. */
  assessJob(job: Job<Definition, State>, context: JobContext): Promise<JobAssessment>;

  /** Makes the next few writes through `StepExecutor`. No item is `running` when it is called. */
  advanceJob(job: Job<Definition, State>, context: JobContext): Promise<JobProgress<State>>;

  /** Releases what `advanceJob` keeps between its calls, before the job's lock is released. */
  releaseJob?(jobId: string): Promise<void>;

  /** For a job whose items are steps. It reads no backend. */
  describeSequence?(job: Job<Definition, State>): Promise<SequenceView>;

  /** Describes the job that reverses a finished `job`. */
  createUndoRequest?(job: Job<Definition, State>): JobRequest;
}

@Injectable()
export class JobKindRegistry {
  private readonly kinds = new Map<string, JobKind>();

  /** Call it in `onModuleInit`. */
  registerKind(kind: JobKind): void {
    this.kinds.set(kind.name, kind);
  }

  hasKind(name: string): boolean {
    return this.kinds.has(name);
  }

  async releaseJob(jobId: string): Promise<void> {
    for (const kind of this.kinds.values()) await kind.releaseJob?.(jobId);
  }

  getKind(name: string): JobKind {
    const kind = this.kinds.get(name);
    if (!kind) throw new ToolError('precondition_failed', `This version cannot run a job with kind=${name}`);
    return kind;
  }
}

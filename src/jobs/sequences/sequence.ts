import type { EffectDescriptions, Subject } from '../../plan/index.js';
import type { ToolCall } from '../../toolkit/index.js';
import type { ItemOutcome, JobItem } from '../job.js';

export const SEQUENCE_KIND = 'sequence';

/** What a step does next, given the backends' current state. */
export type StepDecision =
  /** The arguments of the step's tool. */
  | { write: object }
  /** The step's goal holds without a write. The label becomes the item's `reason`. */
  | { done: string }
  | { skip: string }
  /** Describes the awaited condition. At the step's timeout it fails, unless `onTimeout` says otherwise. */
  | { wait: string; onTimeout?: StepDecision; delayMs?: number }
  | { fail: string };

export interface StepContext {
  call: ToolCall;
  jobStartMs: number;
  /** The time since the step was first decided. */
  elapsedMs: number;
  getOutcome(stepName: string): ItemOutcome | undefined;
}

export interface SequenceStep {
  /** Unique in its sequence, and shown to people. */
  name: string;
  /** The write tool. A check has none. */
  tool?: string;
  /** The write is refused if its draft has another kind of effect, or a higher cost. */
  effects?: EffectDescriptions;
  monthlyCost?: number;
  timeoutMs?: number;
  /** Paid resources to report from this step on, until a step that `releases` them has been applied. */
  acquires?: string[];
  releases?: string[];
  /** Reads the backends, where it finds earlier steps' resources by name. It may run any number of times. */
  decideAction(context: StepContext): Promise<StepDecision>;
}

/** Runs after a failure, if one of the steps that it `compensates` may have had an effect. */
export interface Compensation extends SequenceStep {
  compensates: SequenceStep[];
  runsOnSuccess?: boolean;
}

export interface SequencePlan {
  subject: Subject;
  steps: SequenceStep[];
  /** In the order in which they run. */
  compensations: Compensation[];
  /** For the approver, without the repetitions of `steps`. */
  outline: string[];
  cost: string;
  downtime: string;
  /** What is and is not checked. */
  checks?: string;
  warnings: string[];
  /** What a person must do once the job has completed. */
  followUps: string[];
}

/** A kind of multi-step change. `Parameters` is stored with the job, so it is JSON without secrets. */
export interface Sequence<Parameters = unknown> {
  readonly name: string;
  /** Must return the same steps for the same `parameters`, in any process. */
  buildPlan(parameters: Parameters): SequencePlan;
}

export interface SequenceDefinition {
  sequence: string;
  parameters: unknown;
}

export interface StepData extends Pick<SequenceStep, 'name' | 'acquires' | 'releases'> {
  isCompensation: boolean;
}

export type StepItem = JobItem<StepData>;

export function mayHaveEffect({ status }: ItemOutcome): boolean {
  return ['running', 'applied', 'partial', 'unknown'].includes(status);
}

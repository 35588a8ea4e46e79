import type { Variables } from '../../settings/variables.js';
import type { MemberUnit } from '../job-capability.js';
import type { JobItem } from '../job.js';
import type { SegmentMember } from '../segment-source.js';

export const SEGMENT_KIND = 'segment';
/** The reason of an item that a retry makes pending again, together with the item that it depends on. */
export const EARLIER_STEP_REASON = 'earlier_step_not_applied';
/** The reason of an item whose member holds one of the step's `onceKeys`. */
export const DONE_BEFORE_REASON = 'done_before';

export interface SegmentStep {
  /** A write tool that declares `job`. */
  tool: string;
  /** Its arguments, without those that name the member. */
  arguments: Record<string, unknown>;
  /** Replaces the tool's own, as for a bonus that is given for each service. */
  unit?: MemberUnit;
  /**
   * For a step after the first. `earlier_applied`, the default: once an earlier step was applied to the member.
   * `earlier_left_out`: for the members that the plan leaves out of every earlier step.
   */
  runsIf?: 'earlier_applied' | 'earlier_left_out';
  /**
   * A member that had a write with one of these keys in the last 90 days, in any job, is left out. If this step has
   * keys, such a write of an earlier step counts as applied, so a repeated job finishes what the first did not.
   */
  onceKeys?: string[];
  /** The issuing tool's `resolveMemberArguments` adds arguments for each member. */
  hasMemberArguments?: boolean;
  /** Those of the tool's `variables` that were set when the job was planned. */
  requiredVariables?: (keyof Variables)[];
}

/** Implemented by a tool that issues a step with `hasMemberArguments`. A `ToolError` leaves the member out. */
export interface MemberArgumentSource {
  /** `input` is the issuing tool's. The result is stored with the plan, and is not resolved again. */
  resolveMemberArguments(
    input: Record<string, unknown>,
    stepIndex: number,
    member: SegmentMember,
  ): Promise<object>;
}

/** Without `segmentId`, the job reverses the applied items of the job in its `undoes`. */
export interface SegmentDefinition {
  segmentId?: string;
  steps: SegmentStep[];
  /** The issuing tool's part of the plan's preview. */
  preview?: object;
}

export interface MemberData {
  arguments?: object;
  /** The positions of the earlier items, of which one must be applied. */
  dependsOn?: number[];
  /** The attempt that it reverses. */
  undoes?: string;
}

export type MemberItem = JobItem<MemberData>;

import type { Attempt, Draft, VerificationOutcome } from '../plan/draft.js';
import type { Variables } from '../settings/variables.js';
import { ToolError, type ToolCall } from '../toolkit/index.js';
import type { SegmentMember } from './segment-source.js';

export const MEMBER_ID_KEYS = {
  client: 'shm_user_id',
  service: 'user_service_id',
  account: 'remna_user_id',
} as const satisfies Record<string, keyof SegmentMember>;

export type MemberUnit = keyof typeof MEMBER_ID_KEYS;

/** `id` is that of the capability's `unit`. */
export type JobMember = SegmentMember & { id: number };

export interface JobReview {
  /** Shown in the plan, to its author and its approver. Keep it under 200 tokens. */
  preview?: object;
  /** Each is a sentence on why a person must approve the job. */
  approvalReasons?: string[];
}

export interface OutcomeLabel {
  /** Such as `sent` or `blocked`. `job_status` counts the items by it. */
  label: string;
  /** A write that was not applied counts as skipped: it is not retried, and does not pause the job. */
  isExpected?: boolean;
}

/** Declared as the property `job` of a write tool, it lets `job_create` run that tool over a segment. */
export interface JobCapability<Input = object, Change = unknown, WriteResponse = unknown> {
  /** The tool runs once for each distinct record of this type. A member without one is left out. */
  unit: MemberUnit;
  /** Another unit for some arguments. The members' `id` stays that of `unit`. */
  selectUnit?(input: Input): MemberUnit | undefined;
  /** Optional settings that decide who is eligible. A process pauses the job if it lacks one that the plan had. */
  variables?: readonly (keyof Variables)[];
  /** The writer records each request before it leaves, so after a crash an effect of `none` proves that none did. */
  recordsBeforeSending?: boolean;
  /** The arguments that name the members. It gets one member, unless `group` is declared. */
  toArguments(members: [JobMember, ...JobMember[]]): Partial<Input>;
  /**
   * For a writer that drafts many members at once. The draft's subjects must include each changed member, and
   * the third field of each deduplication key must be its `id`, as in `shm:days:<id>:3`.
   */
  group?: {
    maxSize: number;
    /** The part of `change` that concerns `members`. */
    selectChange(change: Change, members: JobMember[]): Change;
    /**
     * There is no bulk route, so `performWrite` is called with each member's part of the change. Either way,
     * `verifyWrite` gets the whole change first, and then each part if the members' outcomes may differ.
     */
    writesSeparately?: boolean;
    /** By `id`, why the draft omits a member. The default reason is `no_change`. */
    listExclusions?(draft: Pick<Draft, 'before'>): ReadonlyMap<number, string>;
  };
  /** Limits how often one job calls `performWrite`. */
  maxWritesPerSecond?: number;
  /** Runs once the members are assessed. `input` names the first that is included. */
  reviewJob?(input: Input, includedCount: number, call: ToolCall): JobReview | Promise<JobReview>;
  labelOutcome?(
    outcome: VerificationOutcome,
    attempt: Attempt<Change, WriteResponse>,
  ): OutcomeLabel | undefined;
}

/**
 * A refusal that gives a short reason for each member's `id`, by which a job counts those that it leaves out. For
 * any other `ToolError`, a group is bisected and the reason is derived from the message.
 */
export class IneligibleMembersError extends ToolError {
  constructor(
    readonly reasonsById: ReadonlyMap<number, string>,
    ...details: ConstructorParameters<typeof ToolError>
  ) {
    super(...details);
  }
}

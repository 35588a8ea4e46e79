import { DAY_MS } from '../common/time.js';
import type { Author } from '../plan/author-directory.js';
import type { DiffRow, Target } from '../plan/draft.js';
import type { Plan } from '../plan/plan.js';
import type { Effects, Subject } from '../plan/policy/effects.js';
import type { QuotaUsage } from '../plan/policy/quota.js';
import type { SegmentMember } from './segment-source.js';

export const UNSTARTED_STATUSES = ['assessing', 'planned'] as const;
export const ACTIVE_STATUSES = ['queued', 'running'] as const;
export const FINISHED_STATUSES = ['completed', 'completed_with_errors', 'failed', 'cancelled'] as const;
export const JOB_STATUSES = [
  ...UNSTARTED_STATUSES,
  ...ACTIVE_STATUSES,
  'paused',
  ...FINISHED_STATUSES,
] as const;

export type JobStatus = (typeof JOB_STATUSES)[number];

/**
 * `left_out` is decided by the plan, and `skipped` at run time; nothing was sent for either. `failed` is proven
 * not to be applied, and `unknown` may have been.
 */
export const ITEM_STATUSES = [
  'left_out',
  'pending',
  'running',
  'applied',
  'partial',
  'skipped',
  'failed',
  'unknown',
] as const;

export type ItemStatus = (typeof ITEM_STATUSES)[number];

/** Why a job is paused or has failed. */
export interface JobReason {
  code: string;
  message: string;
}

/** A job has the id of its plan. `definition` and `state` belong to its kind, and are JSON. */
export interface Job<Definition = unknown, State = unknown> {
  id: string;
  kind: string;
  /** The tool that issued it, and that tool's arguments. */
  tool: string;
  input: Record<string, unknown>;
  /** The write tools of its steps. The author must be allowed each of them for every batch. */
  stepTools: string[];
  target: Target;
  installation: string;
  author: Author;
  /** The job that it reverses. */
  undoes?: string;
  definition: Definition;
  state?: State;
  status: JobStatus;
  reason?: JobReason;
  /** Set with the plan. */
  budget?: JobBudget;
  approvedBy?: string;
  /** Its approver granted `budget`, so its writes count towards neither the daily users nor the daily amount. */
  hasOwnBudget?: boolean;
  /** Counts the starts, resumptions and retries. */
  runNumber: number;
  itemsPerSecond?: number;
  createdAt: string;
  /** Until then, in epoch ms, the call that created it is assessing it, and workers leave it alone. */
  callDeadlineMs?: number;
  /** The call that created it returned no plan. */
  isAssessedInBackground?: boolean;
  /** From an `apply_when_approved` that came during the assessment. */
  earlyConfirmation?: Pick<Plan, 'confirmedBy' | 'statedReason'>;
  startedAt?: string;
  finishedAt?: string;
}

export interface JobBudget {
  quotaUsage: QuotaUsage;
  dailyUsage: QuotaUsage;
  /** The steps' own reasons for approval. */
  approvalReasons: string[];
  /** From `describeRisks`, for the approver of a job that is too large for the ordinary policy to describe. */
  risks: string[];
}

/** What the plan says of one item, which is the most that it may do. */
export interface PlannedWrite {
  subjects: Subject[];
  /** Without the kinds that do not occur. */
  effects: Partial<Effects>;
  amount: number;
  locks: string[];
  diff: DiffRow[];
  requestHash: string;
}

export interface ItemOutcome {
  status: ItemStatus;
  /** A short label, by which items are counted. */
  reason?: string;
  detail?: string;
}

/** One write. `data` belongs to the job's kind. */
export interface JobItem<Data = unknown> extends ItemOutcome {
  position: number;
  /** An index into the job's `stepTools`. */
  step: number;
  member: SegmentMember;
  claimCount: number;
  planned?: PlannedWrite;
  data: Data;
}

export function hasStatus({ status }: Pick<Job, 'status'>, statuses: readonly JobStatus[]): boolean {
  return statuses.includes(status);
}

/** After this time the plan, and its approval, no longer describe the business. */
const MAX_JOB_AGE_DAYS = 7;

export function findExpiryReason({ startedAt }: Pick<Job, 'startedAt'>): JobReason | undefined {
  if (!startedAt || Date.now() - Date.parse(startedAt) <= MAX_JOB_AGE_DAYS * DAY_MS) return undefined;
  return { code: 'expired', message: `It was confirmed more than ${MAX_JOB_AGE_DAYS} days ago.` };
}

/** The `plan_id` of an item's attempt: a UUID made of the job's prefix, the claim number and the position. */
export function getAttemptId(
  jobId: string,
  { position, claimCount }: Pick<JobItem, 'position' | 'claimCount'>,
): string {
  return `${jobId.slice(0, 20)}${claimCount.toString(16).padStart(3, '0')}-${position.toString(16).padStart(12, '0')}`;
}

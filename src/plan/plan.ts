import { uniq } from 'es-toolkit';
import { DAY_MS } from '../common/time.js';
import { MAX_CLOCK_SKEW_MS } from '../store/columns.js';
import type { Profile } from '../toolkit/caller.js';
import type { Author } from './author-directory.js';
import type { Attempt, DiffRow, Draft, VerificationOutcome } from './draft.js';
import type { ApprovalReason } from './policy/approval-rules.js';
import type { QuotaUsage } from './policy/quota.js';
import type { EffectSummary, JobSummary } from './write-output.js';

/** For a plan that needs no approval, and for one that does. */
const PLAN_LIFETIME_MS = { ready: 10 * 60_000, waiting: DAY_MS };

export interface Rejection {
  plan_id: string;
  by: string;
  at: string;
  reason?: string;
}

export interface JobPlanSummary {
  /** What a sequence acts on. The members of other jobs are paged apart from the plan. */
  subjects?: Draft['subjects'];
  summary: JobSummary;
  effects: EffectSummary;
}

export interface Plan extends Pick<
  Draft,
  'target' | 'subjects' | 'effects' | 'locks' | 'before' | 'after' | 'sideEffects' | 'undo'
> {
  id: string;
  tool: string;
  author: { name: string; profile: Profile };
  /** The installation id of the target's backend. */
  installation: string;
  /** With secret arguments as their hashes. */
  input: Record<string, unknown>;
  /** The vault item that holds the arguments, when some are secret. */
  fullInput?: string;
  /** The applied plan that this one reverses. */
  undoes?: string;
  /** The same for an equal write, whoever planned it. */
  requestHash: string;
  diff: DiffRow[];
  /** The vault entry with the masked diffs of the draft's documents. */
  documentDiffs?: string;
  /** A hash for each precondition, so that a refusal can name the one that changed. */
  preconditions: Record<string, string>;
  quotaUsage: QuotaUsage;
  /** An approval covers only the `rules` that the person was shown. */
  approval?: { reason: string; rules: ApprovalReason['rule'][]; by?: string };
  /** It changed after approvers could first see it, so an approval must name the version. */
  isRevised?: boolean;
  /** How many approvals of it were withdrawn. */
  withdrawalCount?: number;
  /** The latest rejection of an equal plan. */
  rejectedBefore?: Rejection;
  /** Confirming it starts the job with the same id, whose items hold the subjects and effects. */
  job?: JobPlanSummary;
  /** The author has confirmed it in advance, so the approval applies it. */
  confirmedBy?: Author;
  /** Why its author asks for it. Nothing verifies this text. */
  statedReason?: string;
  /** Version 1.0 made it, and counted its quota usage by other rules. */
  isFormat1?: boolean;
  createdAt: string;
  expiresAt: string;
}

export interface AttemptRecord
  extends
    Attempt,
    Pick<
      Plan,
      | 'tool'
      | 'target'
      | 'subjects'
      | 'effects'
      | 'author'
      | 'installation'
      | 'quotaUsage'
      | 'undoes'
      | 'undo'
      | 'locks'
    > {
  /** The id of its `applying` record. */
  id: string;
  /** The same for an equal write, whoever planned it. */
  requestHash: string;
  deduplicationKeys?: Draft['deduplicationKeys'];
  dailyUsage: QuotaUsage;
  /** An undo that was exempt from the daily caps. */
  isRestoration?: boolean;
  approvedBy?: string;
  /** The job that it is an item of. If that equals `planId`, it stands for the job itself. */
  jobId?: string;
  /** The latest time at which the applying process may still be running. */
  deadline: string;
  /** Its stored record was unreadable, so it has no `change`. */
  isDamaged?: boolean;
  /** Undefined until the attempt ends. */
  outcome?: VerificationOutcome;
}

export function isUnsettled({ outcome }: AttemptRecord): boolean {
  return outcome === undefined || outcome === 'unknown';
}

/** A start in the future means that the clock was set back, and then only the locks keep other writes out. */
export function isPossiblyInFlight({ outcome, startedAt, deadline }: AttemptRecord): boolean {
  const nowMs = Date.now();
  return (
    outcome === undefined &&
    Date.parse(startedAt) - MAX_CLOCK_SKEW_MS <= nowMs &&
    nowMs < Date.parse(deadline)
  );
}

/** Held while the plan is applied or settled. An undo shares it with the plan that it reverses. */
export function getPlanLockName(planId: string, undoes?: string): string {
  return `plan:${undoes ?? planId}`;
}

export function isWaitingForApproval({ approval }: Plan): boolean {
  return approval !== undefined && approval.by === undefined;
}

export function createApprovalRequest(reasons: readonly ApprovalReason[]): Plan['approval'] {
  if (reasons.length === 0) return undefined;
  return {
    reason: uniq(reasons.map(({ message }) => message)).join(' '),
    rules: reasons.map(({ rule }) => rule),
  };
}

export function computePlanExpiry(approval: Plan['approval']): string {
  return new Date(Date.now() + PLAN_LIFETIME_MS[approval ? 'waiting' : 'ready']).toISOString();
}

import type { DraftedWrite, WriteOutcome } from '../../plan/apply/read-back.js';
import type { Draft, VerificationOutcome } from '../../plan/draft.js';
import type { AttemptRecord } from '../../plan/plan.js';
import type { PolicyAssessment } from '../../plan/policy/policy.js';
import type { Writer } from '../../plan/writer.js';
import type { JobCapability } from '../job-capability.js';
import type { ItemOutcome, ItemStatus, JobItem } from '../job.js';

export type JobWriter = Writer & { job?: JobCapability };

/** One item's share of a draft, which becomes its attempt. */
export interface StepPart<Item = JobItem>
  extends PolicyAssessment, Pick<Draft, 'subjects' | 'change' | 'deduplicationKeys'> {
  item: Item;
  /** The arguments of the equal single write, and their hash. */
  input: object;
  requestHash: string;
  /** The attempt that it reverses. */
  undoes?: string;
}

/** A fresh draft for one item or, where the writer declares `group`, for several. */
export interface StepWrite<Item = JobItem> extends DraftedWrite {
  tool: string;
  writer: JobWriter;
  parts: StepPart<Item>[];
}

export interface StepResult {
  item: JobItem;
  attempt: AttemptRecord;
  /** Undefined when the write was not sent; the item is then pending again. */
  verification?: WriteOutcome;
  outcome: ItemOutcome;
}

const ITEM_STATUS_BY_OUTCOME: Record<VerificationOutcome, ItemStatus> = {
  verified: 'applied',
  accepted: 'applied',
  partial: 'partial',
  not_applied: 'failed',
  unknown: 'unknown',
};

export function toItemOutcome(
  writer: JobWriter | undefined,
  attempt: AttemptRecord,
  { outcome, error }: Pick<WriteOutcome, 'outcome' | 'error'>,
): ItemOutcome {
  const { label, isExpected } = writer?.job?.labelOutcome?.(outcome, attempt) ?? {};
  return {
    status: isExpected && outcome === 'not_applied' ? 'skipped' : ITEM_STATUS_BY_OUTCOME[outcome],
    reason: label ?? (outcome === 'accepted' ? 'queued_by_backend' : undefined),
    detail: outcome === 'verified' ? undefined : error,
  };
}

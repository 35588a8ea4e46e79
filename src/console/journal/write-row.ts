import type { JournalRecord } from '../../audit/journal.js';
import type { JobStatus } from '../../jobs/job.js';
import type { VerificationOutcome } from '../../plan/draft.js';
import type { JournalSubject } from '../../store/journal-records.js';
import { getAction } from '../api/write-action.js';

const MAX_SUBJECTS = 5;
const MAX_EVENTS = 20;

export const WRITE_STATUSES = [
  'planned',
  'approved',
  'rejected',
  'cancelled',
  'refused',
  'applying',
  'paused',
  'applied',
  'partial',
  'failed',
  'unknown',
] as const;

export type WriteStatus = (typeof WRITE_STATUSES)[number];

/** A journal record, with the details that a row reads. */
export interface WriteRecord extends JournalRecord {
  job_id?: string;
  undoes?: string;
  status?: JobStatus;
  verification?: { outcome: VerificationOutcome; error?: string };
  rejection?: { reason?: string };
  error?: { code: string; message: string };
}

export interface WriteEvent {
  at: string;
  by: string;
  status: WriteStatus | 'withdrawn' | 'settled';
  note?: string;
}

/** All the records of one plan, or one refusal that has no plan. */
export interface WriteRow {
  id: string;
  job_id?: string;
  at: string;
  tool: string;
  action?: string;
  undoes?: string;
  status: WriteStatus;
  by: string;
  approved_by?: string;
  subjects: JournalSubject[];
  subject_count: number;
  input?: unknown;
  before?: unknown;
  after?: unknown;
  events: WriteEvent[];
}

const STATUS_BY_VERIFICATION: Record<VerificationOutcome, WriteStatus> = {
  verified: 'applied',
  accepted: 'applied',
  partial: 'partial',
  not_applied: 'failed',
  unknown: 'unknown',
};

const STATUS_BY_JOB_STATUS: Record<JobStatus, WriteStatus> = {
  assessing: 'planned',
  planned: 'planned',
  queued: 'applying',
  running: 'applying',
  paused: 'paused',
  completed: 'applied',
  completed_with_errors: 'partial',
  failed: 'failed',
  cancelled: 'cancelled',
};

/** `records` are oldest first. `jobRecords` are those of the job that the write is an item of. */
export function toWriteRow(records: [WriteRecord, ...WriteRecord[]], jobRecords: WriteRecord[]): WriteRow {
  const first = records.find(({ outcome }) => outcome !== 'rejected') ?? records[0];
  // A refused confirmation leaves the plan as it was, unless the plan is stale.
  const last =
    records.findLast(({ outcome, error }) => outcome !== 'rejected' || error?.code === 'state_changed') ??
    first;
  const { subjects = [], target } = first;
  const targets =
    target?.id === undefined ? [] : [{ system: target.system, type: target.system, id: target.id }];
  const allSubjects = subjects.length > 0 ? subjects : targets;
  return {
    id: first.plan_id ?? first.id,
    job_id: first.job_id ?? records.find(({ outcome }) => outcome === 'job')?.plan_id,
    at: last.at,
    tool: first.tool,
    action: getAction(first.input),
    undoes: first.undoes,
    status: getWriteStatus(last),
    by: first.caller,
    approved_by: findApprover(records) ?? findApprover(jobRecords),
    subjects: allSubjects.slice(0, MAX_SUBJECTS),
    subject_count: allSubjects.length,
    input: first.input,
    before: first.before,
    after: first.after,
    events: records.slice(-MAX_EVENTS).map(toWriteEvent),
  };
}

function findApprover(records: WriteRecord[]): string | undefined {
  const decision = records.findLast(({ outcome }) => outcome === 'approved' || outcome === 'withdrawn');
  return decision?.outcome === 'approved' ? decision.caller : undefined;
}

function getWriteStatus({ outcome, verification, rejection, status }: WriteRecord): WriteStatus {
  if (verification) return STATUS_BY_VERIFICATION[verification.outcome];
  switch (outcome) {
    case 'job':
      return status ? STATUS_BY_JOB_STATUS[status] : 'unknown';
    case 'cancelled':
      return rejection ? 'rejected' : 'cancelled';
    case 'rejected':
      return 'refused';
    case 'withdrawn':
      return 'planned';
    case 'settled':
      return 'unknown';
    default:
      return outcome;
  }
}

function toWriteEvent(record: WriteRecord): WriteEvent {
  const { at, caller, outcome, rejection, error, verification } = record;
  return {
    at,
    by: caller,
    status: outcome === 'withdrawn' || outcome === 'settled' ? outcome : getWriteStatus(record),
    note: rejection?.reason ?? error?.message ?? verification?.error,
  };
}

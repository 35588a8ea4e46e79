import { IneligibleMembersError } from '../../../jobs/index.js';
import { formatIdList } from '../../../remna/domain/user-edits/side-effects.js';
import type { UserEditProposal } from '../../../remna/domain/user-edits/user-edit-draft.js';
import { buildPerUserWrites } from '../../../remna/domain/user-edits/write-stages.js';
import type { RepairableBucket } from '../scan/finding.js';
import {
  EXCLUSION_REASONS,
  type ExclusionReason,
  type PlannedRepair,
  type RepairOptions,
} from './repair-rules.js';
import type { RepairSelection } from './repair-selector.js';

const BUCKET_NOTES: Record<RepairableBucket, string> = {
  statusMismatch:
    'An account that was disabled on purpose in the panel itself is enabled too; choose with ids.',
  activeButUnpaid: "After a payment, access returns only if the tariff's ACTIVATE event enables the account.",
  blockedButActiveInPanel:
    'Unblocking a client in SHM does not enable the account; repair statusMismatch then.',
  expiryDrift:
    'Some templates never move the expiry again, and access then ends on this date even after a renewal.',
};

/** Throws when the selection has nothing to repair. */
export function buildRepairProposal(
  { repairs, leftOut }: RepairSelection,
  options: RepairOptions,
  scan_id: string | null,
): UserEditProposal {
  const { bucket } = options;
  if (repairs.length === 0) {
    const isConsistent = Object.keys(leftOut).every((reason) => reason === 'not_in_bucket');
    const message = [`There is nothing to repair in ${bucket}.`, ...describeExclusions(leftOut)].join(' ');
    throw new IneligibleMembersError(
      indexExclusions(leftOut),
      isConsistent ? 'no_change' : 'precondition_failed',
      message,
    );
  }

  const rows = repairs.map(({ service: { user_service_id, user_id, status }, user: { id, username } }) => ({
    user_service_id,
    user_id,
    shmStatus: status,
    id,
    username,
  }));
  return {
    asked: { action: 'sync_repair', bucket },
    plannedEdits: repairs,
    stages: buildPerUserWrites(repairs),
    notes: [BUCKET_NOTES[bucket], ...describeExpiryOffset(repairs, options), ...describeExclusions(leftOut)],
    before: { bucket, scan_id, affectedCount: rows.length, leftOut, rows },
    after: { op: 'sync_repair', expiryOffsetSeconds: options.rules.offset?.seconds ?? null },
    preconditions: { services: rows },
  };
}

export function indexExclusions(leftOut: RepairSelection['leftOut']): Map<number, string> {
  return new Map(Object.entries(leftOut).flatMap(([reason, ids]) => ids.map((id) => [id, reason])));
}

function describeExclusions(leftOut: RepairSelection['leftOut']): string[] {
  return Object.entries(leftOut).map(
    ([reason, ids]) =>
      `Left out, ${formatIdList('service', ids)}: ${EXCLUSION_REASONS[reason as ExclusionReason]}.`,
  );
}

function describeExpiryOffset(repairs: PlannedRepair[], { rules: { offset } }: RepairOptions): string[] {
  if (!repairs.some(({ edit }) => edit.to.expireAt)) return [];
  if (!offset) return ["The new expiry is billing's own, since the accounts share no offset from it."];
  if (offset.seconds === null)
    return [
      "The template does not seem to set the panel's expiry, so access ends on the new date even after a renewal.",
    ];
  return [`The new expiry keeps the offset of ${offset.seconds} s from billing that most accounts share.`];
}

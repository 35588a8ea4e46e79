import { Injectable } from '@nestjs/common';
import { pick } from 'es-toolkit';
import { ToolError } from '../../../toolkit/index.js';
import { SquadRepository } from '../../api/squad.repository.js';
import { describeUndoLimitations, getRestorableFields } from './reversibility.js';
import { formatIdList } from './side-effects.js';
import type { UserEditProposal } from './user-edit-draft.js';
import { hasDiverged, isFieldApplied, type ObservedEdit, UserEditVerifier } from './user-edit-verifier.js';
import {
  createPlannedEdit,
  hasChanges,
  listFieldNames,
  planFieldUpdate,
  type PlannedUserEdit,
  type UserChange,
} from './user-edit.js';
import { buildPerUserWrites, prependNodeRemoval, wrapWithTemporaryDeviceLimit } from './write-stages.js';

/** Drafts an undo. A value that has changed again since the write is skipped: it may be a paid renewal. */
@Injectable()
export class UserUndoService {
  constructor(
    private readonly verifier: UserEditVerifier,
    private readonly squads: SquadRepository,
  ) {}

  async proposeUndo({ edits, wholeFleet, undoNote }: UserChange): Promise<UserEditProposal> {
    const [observedEdits, squads] = await Promise.all([
      this.verifier.readCurrentState(edits),
      edits.some(({ from }) => from.activeInternalSquads) ? this.squads.listInternalSquads() : [],
    ]);
    const existingSquadUuids = new Set(squads.map(({ uuid }) => uuid));
    const plannedEdits = observedEdits
      .flatMap((observedEdit) => planReversal(observedEdit, existingSquadUuids) ?? [])
      .filter(hasChanges);

    const describeMatching = (
      applies: (observedEdit: ObservedEdit) => boolean,
      message: string,
    ): string[] => {
      const ids = observedEdits.filter(applies).map(({ edit }) => edit.id);
      return ids.length > 0 ? [`${message}: ${formatIdList('user', ids)}.`] : [];
    };
    const notes = [
      ...describeMatching(({ user }) => !user, 'Deleted since, and not restored'),
      ...describeMatching(hasDiverged, 'Values changed again since the write are skipped'),
      ...describeMatching(
        ({ edit }) => edit.from.activeInternalSquads?.some((uuid) => !existingSquadUuids.has(uuid)) ?? false,
        'An old squad no longer exists, so squads are unchanged',
      ),
    ];
    if (plannedEdits.length === 0)
      throw new ToolError(
        'not_reversible',
        ['Nothing is left to restore.', ...notes, ...describeUndoLimitations(edits)].join(' '),
      );

    const userIds = plannedEdits.map(({ edit }) => edit.id);
    const proposal = {
      asked: { action: 'undo' },
      plannedEdits,
      stages: buildPerUserWrites(plannedEdits),
      // An expiry may have passed since the plan described its undo.
      notes: [
        ...notes,
        ...describeUndoLimitations(edits).filter((limitation) => !undoNote.includes(limitation)),
      ],
      before: { affectedCount: userIds.length, userIds },
      after: { op: 'undo' },
      wholeFleet,
    };
    return wrapWithTemporaryDeviceLimit(prependNodeRemoval(proposal, squads));
  }
}

function planReversal(
  { edit, user, hwids = [] }: ObservedEdit,
  squads: Set<string>,
): PlannedUserEdit | undefined {
  if (!user) return undefined;
  if (edit.devices) {
    const added = edit.devices.removed.filter(({ hwid }) => !hwids.includes(hwid));
    const removed = edit.devices.added.filter(({ hwid }) => hwids.includes(hwid));
    return added.length + removed.length > 0
      ? createPlannedEdit(user, { devices: { removed, added } })
      : undefined;
  }
  const previousFields = getRestorableFields(edit);
  const squadsExist = previousFields.activeInternalSquads?.every((uuid) => squads.has(uuid));
  const fields = listFieldNames(previousFields).filter(
    (field) => isFieldApplied(user, edit, field) && (field !== 'activeInternalSquads' || squadsExist),
  );
  return planFieldUpdate(user, pick(previousFields, fields));
}

import { omit } from 'es-toolkit';
import { computeDiff, type DiffRow, type Draft } from '../../../plan/index.js';
import { ToolError } from '../../../toolkit/index.js';
import type { PanelUser } from '../../api/panel-user.schema.js';
import type { WriteStages } from '../../api/user-write-sender.js';
import { assessReversibility } from './reversibility.js';
import { describeSideEffects, isTrafficReset } from './side-effects.js';
import type { PlannedUserEdit, UserChange, UserEdit } from './user-edit.js';

export type UserEditDraft = Draft<UserChange, WriteStages>;

export interface UserEditProposal extends Pick<Draft, 'before' | 'after' | 'queuedForMs'> {
  asked: UserChange['asked'];
  plannedEdits: PlannedUserEdit[];
  stages: WriteStages;
  /** Appended to the side effects that are derived from the edits. */
  notes: string[];
  /** Preconditions in addition to those of the edits. */
  preconditions?: object;
  wholeFleet?: boolean;
  /** Every user of the panel, when the write goes through a route that takes no ids. */
  fleetUsers?: PanelUser[];
}

export function buildDraft(proposal: UserEditProposal): Omit<UserEditDraft, 'subjects' | 'effects'> {
  const { asked, plannedEdits, stages, notes, before, after, queuedForMs, wholeFleet = false } = proposal;
  const edits = plannedEdits.map(({ edit }) => edit);
  if (edits.length === 0)
    throw new ToolError(
      'no_change',
      `No change: every user targeted by action=${asked.action} already has the requested values`,
    );
  const undo = assessReversibility(edits);
  return {
    target: { system: 'remna', id: edits.length === 1 ? edits[0]?.id : undefined },
    locks: ['remna:users'],
    before,
    after,
    diff: diffEdits(plannedEdits),
    preconditions: {
      userIds: edits.map(({ id }) => id),
      values: edits.map(getEditPreconditions),
      ...proposal.preconditions,
    },
    sideEffects: [...describeSingleAccount(edits), ...describeSideEffects(plannedEdits), ...notes],
    undo,
    deduplicationKeys: edits.flatMap(({ id, addedDays }) =>
      addedDays ? `remna:days:${id}:${addedDays}` : [],
    ),
    queuedForMs,
    change: { edits, asked, wholeFleet, undoNote: undo.note },
    payload: stages,
  };
}

/** The changed fields, with their expected values. */
export function predictChangedFields({ edit }: PlannedUserEdit): object {
  return {
    ...edit.to,
    ...(edit.revivedFrom && { status: 'ACTIVE' }),
    ...(edit.stamp && { [edit.stamp.name]: 'when applied' }),
    ...(isTrafficReset(edit) && { usedTrafficBytes: 0 }),
    ...(edit.deleted && { exists: false }),
  };
}

/** An id alone does not tell the approver whose account it is. */
function describeSingleAccount([edit, ...others]: readonly UserEdit[]): string[] {
  return edit && others.length === 0
    ? [`Panel user ${edit.id} is the account ${JSON.stringify(edit.username)}.`]
    : [];
}

function diffEdits(plannedEdits: readonly PlannedUserEdit[]): DiffRow[] {
  return plannedEdits.flatMap((plannedEdit) =>
    diffEdit(plannedEdit, plannedEdits.length > 1 ? `users.${plannedEdit.edit.id}.` : ''),
  );
}

function diffEdit({ user, edit }: PlannedUserEdit, prefix: string): DiffRow[] {
  const currentValues = { ...user, ...user.userTraffic, ...edit.from, exists: true };
  return [
    ...computeDiff(currentValues, predictChangedFields({ user, edit }), prefix),
    ...(edit.devices?.removed ?? []).map(({ hwid }) => ({ path: `${prefix}deviceHwids`, from: hwid })),
    ...(edit.devices?.added ?? []).map(({ hwid }) => ({ path: `${prefix}deviceHwids`, to: hwid })),
  ];
}

function getEditPreconditions({ from, to, countedFromNow, revivedFrom, stamp, devices }: UserEdit): object {
  // A device's other fields change whenever it fetches the subscription.
  const hwids = devices && [...devices.removed, ...devices.added].map(({ hwid }) => hwid).sort();
  return { from, to: countedFromNow ? omit(to, ['expireAt']) : to, revivedFrom, stamp, hwids };
}

/** Throws `cap_exceeded` if a write to `userCount` users would exceed the caller's cap for one operation. */
export type UserCountCheck = (userCount: number) => void;

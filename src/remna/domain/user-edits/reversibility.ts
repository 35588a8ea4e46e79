import type { Draft } from '../../../plan/index.js';
import { formatIdList, isRevocation, isTrafficReset } from './side-effects.js';
import { isPast, listFieldNames, type UserEdit, type UserFields } from './user-edit.js';

const UNDO_LIMITATION_RULES: [applies: (edit: UserEdit) => boolean, text: (userList: string) => string][] = [
  [({ deleted }) => deleted === true, () => 'Deleted users cannot be restored.'],
  [isRevocation, () => 'Old links and credentials cannot be restored.'],
  [isTrafficReset, () => 'Traffic counters cannot be restored.'],
  [
    ({ from }) => from.expireAt !== undefined && isPast(from.expireAt),
    (userList) =>
      `The panel rejects a past expiry, so that of ${userList} cannot be restored; disable to end access.`,
  ],
  [
    ({ from, revivedFrom }) => revivedFrom === 'LIMITED' || isSetByPanel(from.status),
    (userList) =>
      `Only the panel sets LIMITED and EXPIRED; it does so again for ${userList} within a minute if the cause persists.`,
  ],
  [({ devices }) => devices !== undefined, () => 'Devices are restored with new timestamps.'],
];

/** The old values that the panel would accept. */
export function getRestorableFields({ from, to }: UserEdit): UserFields {
  const { status, expireAt, ...fields } = from;
  const oldStatus = isSetByPanel(status) ? to.status === 'DISABLED' && 'ACTIVE' : status;
  return {
    ...fields,
    ...(oldStatus && { status: oldStatus }),
    ...(expireAt !== undefined && !isPast(expireAt) && { expireAt }),
  };
}

export function assessReversibility(edits: readonly UserEdit[]): Draft['undo'] {
  const possible = edits.some(
    (edit) => edit.devices !== undefined || listFieldNames(getRestorableFields(edit)).length > 0,
  );
  const restoreNotes = possible
    ? ['Undoing restores the old values user by user, except those changed again since.']
    : [];
  return { possible, note: [...restoreNotes, ...describeUndoLimitations(edits)].join(' ') };
}

export function describeUndoLimitations(edits: readonly UserEdit[]): string[] {
  return UNDO_LIMITATION_RULES.flatMap(([applies, describe]) => {
    const ids = edits.filter(applies).map(({ id }) => id);
    return ids.length > 0 ? [describe(formatIdList('user', ids))] : [];
  });
}

function isSetByPanel(status: string | undefined): boolean {
  return status !== undefined && status !== 'ACTIVE' && status !== 'DISABLED';
}

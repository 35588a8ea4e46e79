import { computeDiff, type DiffRow } from '../../../plan/index.js';
import type { ApiOperation } from '../../api/operations/operations.js';
import type { HetznerChange, WriteContext } from '../state/change.js';

/** The `after` state and the diff that a plan shows. */
export function predictOutcome(
  operation: ApiOperation,
  { state, body }: WriteContext,
  expected: HetznerChange['expected'],
): { after: object; diff: DiffRow[] } {
  if (operation.isCreation) return { after: body, diff: computeDiff({}, body) };
  if (expected === null)
    return {
      after: { deleted: true },
      diff: [
        { path: 'deleted', from: false, to: true },
        { path: 'name', from: state.name ?? state.description },
      ],
    };
  const extraFields = Object.entries(body).filter(([field]) => !expected || field === 'upgrade_disk');
  const after = {
    ...(expected ?? { action: operation.path.split('/').at(-1) }),
    ...Object.fromEntries(extraFields),
  };
  // A field that the write omits, such as the id of a type given by name, is not removed.
  const diff = computeDiff(expected ? state : {}, after).filter(
    ({ path, to }) => to !== undefined || path.startsWith('labels.'),
  );
  return { after, diff };
}

import type { VerificationResult } from '../../../plan/index.js';
import { type Action, isRunning } from '../../api/action.repository.js';
import { getOperation } from '../../api/operations/operations.js';
import type { Fields, HetznerChange, WriteResponse } from '../state/change.js';
import { matchesExpected } from '../state/resource-state.js';

export function classifyObservedEffect(
  { operation, expected }: HetznerChange,
  actions: Action[],
  state: Fields | null,
): VerificationResult['effect'] {
  const isObserved = getOperation(operation).isCreation
    ? state !== null
    : expected === undefined
      ? undefined
      : matchesExpected(state, expected);
  if (actions.length === 0) return isObserved ? 'whole' : 'none';
  if (actions.some(({ status }) => status === 'error'))
    return isObserved || actions.some(({ status }) => status !== 'error') ? 'part' : 'none';
  return actions.some(isRunning) || isObserved === false ? 'under_way' : 'whole';
}

/** The fallback when the state cannot be read: classifies the write by its response alone. */
export function classifyResponseEffect({ actions, returned }: WriteResponse): VerificationResult['effect'] {
  const failed = actions.filter(({ status }) => status === 'error');
  if (failed.length === 0) return 'under_way';
  return failed.length === actions.length && Object.keys(returned).length === 0 ? 'none' : 'part';
}

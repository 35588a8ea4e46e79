import type { ErrorCode } from './tool-error.js';

export const FAILURE_MEANINGS: Record<ErrorCode, string> = {
  invalid_input: 'An argument is missing, unknown or wrong.',
  not_found: 'No such tool, or for a bot no such customer.',
  budget: 'A rate limit; wait and call again.',
  handler_failed: 'A backend failed, or hq-mcp did.',
  store_unavailable: 'Plans or the journal cannot be stored, so nothing was sent.',
  target_not_found: 'The target of the write does not exist.',
  precondition_failed: 'The target is not in a state that allows the write.',
  no_change: 'The target already has the requested state.',
  cap_exceeded: 'Over a cap, or the amount or count could not be established.',
  approval_required: 'A person must approve the plan first.',
  plan_not_found: 'No such plan for this caller and backend.',
  plan_expired: 'The plan is too old; make a new one.',
  plan_used: 'The plan has been attempted already.',
  plan_rejected: 'A person rejected the plan; the message has their reason.',
  plan_mismatch: 'The plan was made for another tool or other arguments.',
  state_changed: 'A precondition of the plan has changed; make a new one.',
  outcome_unsettled: 'An equal write may yet take effect.',
  not_reversible: 'It cannot be undone, or has been already.',
  busy: 'Another write holds a lock on the target; try again.',
};

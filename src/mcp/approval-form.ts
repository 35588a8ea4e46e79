import { MAX_REASON_LENGTH } from '../plan/storage/rejection.repository.js';
import type { Decision } from '../toolkit/tool-call.js';

/** The elicitation form in which a person decides on a plan. */
export const APPROVAL_FORM = {
  type: 'object' as const,
  properties: {
    approve: { type: 'boolean' as const, title: 'Apply this change', default: false },
    reject: { type: 'boolean' as const, title: 'Reject this change', default: false },
    reason: { type: 'string' as const, title: 'Reason for rejecting', maxLength: MAX_REASON_LENGTH },
  },
  required: ['approve'],
};

/** Some clients decline, or submit the defaults, without prompting the user. Neither is a decision. */
export function parseDecision({ approve, reject, reason }: Record<string, unknown> = {}):
  Decision | undefined {
  const text = typeof reason === 'string' ? reason.trim().slice(0, MAX_REASON_LENGTH) : '';
  if (reject === true || (approve !== true && text)) return { action: 'reject', reason: text };
  return approve === true ? { action: 'approve' } : undefined;
}

import type { ToolError } from '../../toolkit/index.js';

/** Why nothing is sent for a member. `reason` is shared by many members, and `detail` is this one's. */
export interface Exclusion {
  reason: string;
  detail?: string;
}

const SELF_EXPLANATORY_CODES = new Set([
  'no_change',
  'target_not_found',
  'outcome_unsettled',
  'not_reversible',
]);
const MAX_REASON_LENGTH = 80;

export function toExclusion({ code, message }: ToolError, reason?: string): Exclusion {
  if (reason) return { reason };
  if (message.includes('allow_duplicate')) return { reason: 'duplicate', detail: message };
  const summary = SELF_EXPLANATORY_CODES.has(code)
    ? code
    : removeSpecifics(message).slice(0, MAX_REASON_LENGTH);
  return { reason: summary, detail: message };
}

/** Replaces quoted names, ids and numbers, so that the same sentence about two members is counted as one. */
export function removeSpecifics(text: string): string {
  return text
    .replace(/"(?:[^"\\]|\\.)*"|[^\s=(]*\d(?:[^\s,;)]*[^\s,;).])?/g, '#')
    .replace(/#(?:, #)+(?: and # more)?/g, '#');
}

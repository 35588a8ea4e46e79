import { type DateRange, parseDateRange, ToolError } from '../../../toolkit/index.js';
import { FILTER_ARGUMENT, listFilterProblems } from './filter-argument.js';
import { type FilterKey, hasAnyKey, type SegmentFilter } from './segment-filter.js';

const REQUIRED_KEYS: [key: FilterKey, requiredKey: FilterKey][] = [
  ['used_node', 'used_from'],
  ['used_from', 'used_node'],
  ['used_to', 'used_node'],
  ['scan_id', 'audit_bucket'],
];

/** The keys that SQL evaluates on a panel account. */
export const ACCOUNT_KEYS: readonly FilterKey[] = ['squad', 'tag', 'never_connected', 'remna_user_ids'];

const PANEL_KEYS: readonly FilterKey[] = [...ACCOUNT_KEYS, 'used_node', 'audit_bucket', 'abuse_finding'];

/** Refuses a filter with a key that would be ignored, or that nobody can match. */
export function assertValidFilter(filter: SegmentFilter, hasPanel: boolean): void {
  // A filter that was built in code has not passed a tool's validation.
  const problems = listFilterProblems(FILTER_ARGUMENT.normalizeValue?.(filter));
  if (problems.length > 0) throw new ToolError('invalid_input', problems.join('; '));
  for (const [key, requiredKey] of REQUIRED_KEYS) {
    if (hasAnyKey(filter, [key]) && !hasAnyKey(filter, [requiredKey]))
      throw new ToolError('invalid_input', `filter.${key} requires filter.${requiredKey}`);
  }
  const { balance_min = -Infinity, balance_max = Infinity } = filter;
  if (balance_min > balance_max)
    throw new ToolError(
      'invalid_input',
      `filter.balance_min=${balance_min} exceeds balance_max=${balance_max}`,
    );
  const panelKey = PANEL_KEYS.find((key) => filter[key] !== undefined);
  if (panelKey && !hasPanel)
    throw new ToolError(
      'invalid_input',
      `filter.${panelKey} requires the panel, and REMNA_BASE_URL is not set`,
    );
}

export function parseFilterRange(
  filter: SegmentFilter,
  name: 'lapsed' | 'registered',
  zone: string,
): DateRange {
  const [from, to] = [filter[`${name}_from`], filter[`${name}_to`]];
  try {
    return parseDateRange({ from, to }, zone);
  } catch (error) {
    if (!(error instanceof ToolError)) throw error;
    throw new ToolError('invalid_input', `filter.${name}_from=${from} is after ${name}_to=${to}`);
  }
}

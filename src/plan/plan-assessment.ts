import { Decimal } from 'decimal.js';
import { isEqual, isPlainObject, mapValues } from 'es-toolkit';
import { hasRedactionMarker } from '../redaction/markers.js';
import { computeHash } from '../common/hash.js';
import { getOwnValue } from '../common/objects.js';
import { ToolError } from '../toolkit/index.js';
import type { DiffRow, Draft, VerificationResult } from './draft.js';
import type { Plan } from './plan.js';
import { listCutoffKeys } from './policy/approval-rules.js';
import type { PolicyAssessment } from './policy/policy.js';

export type PlanAssessment = Pick<Plan, 'diff' | 'preconditions'>;

/** What the framework derives from a draft, the same way when planning and when applying. */
export function assessDraft(
  draft: Draft<unknown, unknown>,
  { quotaUsage }: PolicyAssessment,
): PlanAssessment {
  const diff = draft.diff ?? computeDiff(draft.before, draft.after);
  if (diff.length === 0)
    throw new ToolError(
      'no_change',
      `No change: ${draft.target.system} ${JSON.stringify(draft.target.id ?? 'target')} already has the requested ${Object.keys(draft.after).join(', ')}`,
    );
  const preconditions = {
    ...(draft.preconditions ?? draft.before),
    ...quotaUsage,
    locks: draft.locks.toSorted(),
  };
  return { diff, preconditions: mapValues(preconditions, (value) => computeHash([value]).slice(0, 16)) };
}

/** Lists the fields of `after` that differ from `before`, by dotted path. Arrays are compared as single values. */
export function computeDiff(before: object, after: object, prefix = ''): DiffRow[] {
  return Object.entries(after).flatMap(([key, to]): DiffRow[] => {
    const from = getOwnValue(before, key);
    if (to === undefined || isEqual(from, to)) return [];
    if (!isPlainObject(from) || !isPlainObject(to)) return [{ path: prefix + key, from, to }];
    const removed = Object.keys(from).filter((inner) => !Object.hasOwn(to, inner));
    return [
      ...computeDiff(from, to, `${prefix}${key}.`),
      ...removed.map((inner) => ({ path: `${prefix}${key}.${inner}`, from: from[inner] })),
    ];
  });
}

/** Classifies a full replacement. A stored value that is neither `previous` nor `expected` is `part`. */
export function classifyReplacement<Value>(
  current: Value,
  previous: Value,
  expected: Value,
): VerificationResult['effect'] {
  if (isEqual(current, expected)) return 'whole';
  return isEqual(current, previous) ? 'none' : 'part';
}

/** Names what differs between a plan and its draft at confirmation. */
export function findChangedPreconditions(
  plan: Plan,
  {
    preconditions,
    quotaUsage,
    effects,
    draft,
  }: PlanAssessment & PolicyAssessment & { draft: Pick<Draft, 'locks' | 'effects'> },
): string[] {
  // Time that is counted from now is worth less with every minute.
  const isSmallerGrant =
    effects.valueMoved.every(({ asset }) => asset === 'time') &&
    (quotaUsage.amount ?? 0) < (plan.quotaUsage.amount ?? 0);
  const changed = Object.keys({ ...plan.preconditions, ...preconditions }).filter(
    (name) =>
      plan.preconditions[name] !== preconditions[name] &&
      !(plan.isFormat1 && isFormat1Difference(name, plan, draft)) &&
      !(name === 'amount' && isSmallerGrant),
  );
  // A format 1 plan has no subjects, and stated no effects to compare with.
  const hasNewPayer =
    plan.subjects.length > 0 &&
    !listCutoffKeys(effects, 'paid_cutoff').isSubsetOf(listCutoffKeys(plan.effects, 'paid_cutoff'));
  return hasNewPayer ? [...changed, 'who has paid for the access that it removes'] : changed;
}

/**
 * Whether precondition `name` differs only because version 1.0 derived it differently. It had fewer preconditions
 * and locks, counted users by other rules, kept an amount's sign, added both directions, and did not price time.
 */
function isFormat1Difference(
  name: string,
  plan: Plan,
  { locks, effects }: Pick<Draft, 'locks' | 'effects'>,
): boolean {
  if (name === 'amount') {
    const plannedAmount = Decimal.abs(plan.quotaUsage.amount ?? 0);
    const amounts = effects.valueMoved.map(({ amount, maxAmount = amount }) => maxAmount ?? 0);
    return plannedAmount.isZero() || plannedAmount.equals(Decimal.sum(0, ...amounts));
  }
  if (name === 'locks') return new Set(plan.locks).isSubsetOf(new Set(locks));
  return name === 'users' || !(name in plan.preconditions);
}

/** Prevents a model that edits redacted output from overwriting a secret with its redaction marker. */
export function rejectRedactionMarkers(input: object): void {
  const marked = Object.entries(input).find(([, value]) => hasRedactionMarker(JSON.stringify(value) ?? ''));
  if (marked)
    throw new ToolError(
      'invalid_input',
      `${marked[0]} contains a redaction marker, which would overwrite the masked value`,
    );
}

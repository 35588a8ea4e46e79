import { Decimal } from 'decimal.js';
import { mergeWith, pickBy, sumBy } from 'es-toolkit';
import { listEffectKeys } from '../../plan/approval/approval-requirement.js';
import { listCutoffKeys } from '../../plan/policy/approval-rules.js';
import { type Effects, getSubjectKey, NO_EFFECTS, type ValueMovement } from '../../plan/policy/effects.js';
import { computeQuotaUsage, type QuotaUsage } from '../../plan/policy/quota.js';
import type { EffectSummary } from '../../plan/write-output.js';
import type { PlannedWrite } from '../job.js';

export const NO_USAGE: Readonly<QuotaUsage> = { amount: 0, users: 0, monthlyCost: 0 };

/** Null, which is "unknown", makes the sum unknown. */
function addValues(a: number | null = 0, b: number | null = 0): number | null {
  return a === null || b === null ? null : Decimal.add(a, b).toNumber();
}

export function sumUsage(usages: QuotaUsage[]): QuotaUsage {
  return usages.reduce(
    (total, usage) => ({
      amount: addValues(total.amount, usage.amount),
      users: addValues(total.users, usage.users),
      monthlyCost: addValues(total.monthlyCost, usage.monthlyCost),
    }),
    NO_USAGE,
  );
}

export function omitEmptyEffects(effects: Effects): Partial<Effects> {
  return pickBy(effects, (value) => (Array.isArray(value) ? value.length > 0 : value !== 0));
}

export function mergeEffects(parts: Partial<Effects>[]): Effects {
  const entries = Object.keys(NO_EFFECTS).map((kind) => [
    kind,
    parts.flatMap((part): unknown => part[kind as keyof Effects] ?? []),
  ]);
  const monthlyCost = parts.reduce<number | null>((total, part) => addValues(total, part.monthlyCost), 0);
  return { ...(Object.fromEntries(entries) as Effects), monthlyCost };
}

export function addEffectSummaries(a: EffectSummary, b: EffectSummary): EffectSummary {
  const addFields = (left: unknown, right: unknown, key: string): unknown => {
    if (key === 'value_moved') return addMovementTotals([...(a.value_moved ?? []), ...(b.value_moved ?? [])]);
    return typeof right === 'number' || right === null
      ? addValues(left as number | undefined, right)
      : undefined;
  };
  return mergeWith(structuredClone(a), b, addFields);
}

function addMovementTotals(totals: NonNullable<EffectSummary['value_moved']>): EffectSummary['value_moved'] {
  const groups = Map.groupBy(totals, ({ asset, direction }) => `${asset} ${direction}`);
  return Array.from(groups.values(), (group) =>
    group.reduce((a, b) => ({
      ...a,
      amount: addValues(a.amount, b.amount),
      days: addValues(a.days ?? null, b.days ?? null) ?? undefined,
    })),
  );
}

/** Names what `effects` would do beyond `planned`, or returns undefined. */
export function findExcess(effects: Effects, planned: PlannedWrite): string | undefined {
  const plannedEffects = { ...NO_EFFECTS, ...planned.effects };
  const [newEffect] = listEffectKeys(effects).difference(listEffectKeys(plannedEffects));
  if (newEffect) return `It would have an effect that the plan lacks: ${newEffect.replaceAll(/ +/g, ' ')}`;
  if (!listCutoffKeys(effects, 'paid_cutoff').isSubsetOf(listCutoffKeys(plannedEffects, 'paid_cutoff')))
    return 'It would remove access that has been paid for since the plan';
  const { amount, monthlyCost } = computeQuotaUsage([], effects);
  if (amount === null || amount > planned.amount)
    return `Its amount is ${amount ?? 'unknown'}, and the plan's is ${planned.amount}`;
  if (monthlyCost === null || monthlyCost > (plannedEffects.monthlyCost ?? 0))
    return `Its monthly cost is ${monthlyCost ?? 'unknown'}, and the plan's is ${plannedEffects.monthlyCost}`;
  if (sumDays(effects.valueMoved) > sumDays(plannedEffects.valueMoved))
    return 'It would move more days than the plan';
  return listOverdrafts(effects).isSubsetOf(listOverdrafts(plannedEffects))
    ? undefined
    : 'It would take a balance below zero, and the plan does not';
}

function sumDays(movements: ValueMovement[]): number {
  return sumBy(movements, ({ asset, days = Infinity }) => (asset === 'time' ? days : 0));
}

function listOverdrafts({ valueMoved }: Effects): Set<string> {
  return new Set(
    valueMoved
      .filter(({ direction, resultingBalance = 0 }) => direction === 'from_customer' && resultingBalance < 0)
      .map(({ subject }) => getSubjectKey(subject)),
  );
}

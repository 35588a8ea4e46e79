import { Decimal } from 'decimal.js';
import { countBy, snakeCase, upperFirst } from 'es-toolkit';
import type { AccessChange, Effect, Effects, Subject, ValueMovement } from '../../policy/effects.js';
import type { EffectSummary } from '../../write-output.js';

/** One effect as its approver sees it. */
export interface EffectView {
  kind: string;
  /** For access, value and cost. The other kinds have one direction, which their name gives. */
  direction?: 'removed' | 'restored' | ValueMovement['direction'] | 'increase' | 'decrease' | 'unknown';
  /** The kind, the direction and the figures, as one phrase. */
  label: string;
  subject?: Subject;
  description?: string;
  payment?: AccessChange['payment'];
  asset?: ValueMovement['asset'];
  amount?: number | null;
  days?: number;
  resulting_balance?: number;
}

const PAYMENT_LABELS = { paid: 'paid for', unpaid: 'not paid for', unknown: 'payment unknown' };

export function listEffects(effects: Effects): EffectView[] {
  const { accessRemoved, accessRestored, valueMoved, monthlyCost, ...risks } = effects;
  return [
    ...accessRemoved.map((change) => describeAccess(change, 'removed')),
    ...accessRestored.map((change) => describeAccess(change, 'restored')),
    ...valueMoved.map(describeMovement),
    ...(monthlyCost === 0 ? [] : [describeCost(monthlyCost)]),
    ...Object.entries<Effect[]>(risks).flatMap(([name, entries]) =>
      entries.map(({ subject, description }) => {
        const kind = snakeCase(name);
        return { kind, label: formatKind(kind), subject, description };
      }),
    ),
  ];
}

/** For the plan's author: counts and totals of the kinds that occur. */
export function summarizeEffects(effects: Effects): EffectSummary {
  const { accessRemoved, valueMoved, monthlyCost } = effects;
  const movements = Map.groupBy(valueMoved, ({ asset, direction }) => `${asset} ${direction}`);
  return {
    ...countBy(listEffects(effects), ({ kind }) => kind),
    ...(accessRemoved.length > 0 && { access_removed: countBy(accessRemoved, ({ payment }) => payment) }),
    ...(valueMoved.length > 0 && { value_moved: [...movements.values()].flatMap(sumMovements) }),
    ...(monthlyCost !== 0 && { monthly_cost: monthlyCost }),
  };
}

/** For a job, whose effects on each member are paged apart from its review. */
export function listTotalEffects(summary: EffectSummary): EffectView[] {
  const { access_removed = {}, value_moved = [], monthly_cost = 0, ...counts } = summary;
  return [
    ...Object.entries(access_removed).map(([payment, count]): EffectView => ({
      kind: 'access_removed',
      direction: 'removed',
      label: `Access removed (${PAYMENT_LABELS[payment as AccessChange['payment']]}): ${count} in total`,
    })),
    ...value_moved.map((total) => ({
      kind: 'value_moved',
      ...total,
      label: `${formatMovement(total)} in total`,
    })),
    ...(monthly_cost === 0 ? [] : [describeCost(monthly_cost)]),
    ...Object.entries(counts).map(([kind, count]) => ({
      kind,
      label: `${formatKind(kind)}: ${count} in total`,
    })),
  ];
}

function formatKind(kind: string): string {
  return upperFirst(kind.replaceAll('_', ' '));
}

function sumMovements(movements: ValueMovement[]): NonNullable<EffectSummary['value_moved']> {
  const sumValues = (values: (number | null | undefined)[]): number | null =>
    values.every((value) => typeof value === 'number')
      ? values.reduce((total, value) => total.plus(value), new Decimal(0)).toNumber()
      : null;
  return movements.slice(0, 1).map(({ asset, direction }) => ({
    asset,
    direction,
    amount: sumValues(movements.map(({ amount }) => amount)),
    days: sumValues(movements.map(({ days }) => days)) ?? undefined,
  }));
}

function describeAccess(change: AccessChange, direction: 'removed' | 'restored'): EffectView {
  const { subject, description, payment } = change;
  const label = `Access ${direction} (${PAYMENT_LABELS[payment]})`;
  return { kind: `access_${direction}`, direction, label, subject, description, payment };
}

function describeMovement(movement: ValueMovement): EffectView {
  const { subject, description, asset, direction, amount, days } = movement;
  return {
    kind: 'value_moved',
    direction,
    label: formatMovement(movement),
    subject,
    description,
    asset,
    amount,
    days,
    resulting_balance: movement.resultingBalance,
  };
}

function formatMovement({
  asset,
  direction,
  amount,
  days,
  resultingBalance,
}: Omit<ValueMovement, keyof Effect>): string {
  const figures = [
    days !== undefined && `${days} days`,
    `${asset === 'time' ? 'worth' : 'amount'} ${amount ?? 'unknown'}`,
    resultingBalance !== undefined && `leaves ${resultingBalance}`,
  ].filter(Boolean);
  return `${upperFirst(asset)} ${direction.replace('_', ' the ')} (${figures.join(', ')})`;
}

function describeCost(change: number | null): EffectView {
  if (change === null)
    return { kind: 'monthly_cost', direction: 'unknown', label: 'Monthly cost unknown', amount: null };
  const direction = change > 0 ? 'increase' : 'decrease';
  const amount = Math.abs(change);
  return { kind: 'monthly_cost', direction, label: `Monthly cost ${direction} of ${amount}`, amount };
}

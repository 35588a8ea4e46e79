import { Decimal } from 'decimal.js';
import { uniqBy } from 'es-toolkit';
import { type Effects, getSubjectKey, type Subject, type ValueMovement } from './effects.js';

/** What a write counts towards the caps. Null is "could not be established". */
export interface QuotaUsage {
  amount: number | null;
  users: number | null;
  monthlyCost: number | null;
}

export function computeQuotaUsage(subjects: readonly Subject[], effects: Effects): QuotaUsage {
  const distinctSubjects = uniqBy(subjects, getSubjectKey);
  const countSubjects = (type: string): number =>
    distinctSubjects.filter((each) => each.type === type).length;
  return {
    amount: computeAmount(effects.valueMoved),
    users: Math.max(countSubjects('account'), countSubjects('client')),
    monthlyCost: effects.monthlyCost,
  };
}

/** The larger direction, since a refund that pays for a new period is the same money twice. */
function computeAmount(movements: readonly ValueMovement[]): number | null {
  const totals = { to_customer: new Decimal(0), from_customer: new Decimal(0) };
  for (const { asset, direction, amount, maxAmount = amount } of movements) {
    if (maxAmount === null && asset !== 'time') return null;
    totals[direction] = totals[direction].plus(Math.abs(maxAmount ?? 0));
  }
  return Decimal.max(totals.to_customer, totals.from_customer).toNumber();
}

import { round } from 'es-toolkit';
import type { Effects, Subject } from '../../plan/index.js';

export const MAX_UNAPPROVED_CUT_PERCENT = 30;

/** A lower price has no end date, so it is valued over this many days. */
export const VALUATION_DAYS = 90;

export interface PriceCut {
  subject: Subject;
  percent: number;
  description: string;
  isSteep: boolean;
  /** What it costs in `VALUATION_DAYS`. Null when the buyers cannot be counted. */
  amount: number | null;
}

/** Declares a lower price as free days, so that the policy adds up the small cuts of 24 hours. */
export function buildPriceCutEffects(cut: PriceCut): Pick<Effects, 'valueMoved' | 'unpredictable'> {
  const { subject, percent, description, isSteep, amount } = cut;
  const days = round((VALUATION_DAYS * percent) / 100, 2);
  return {
    valueMoved: [{ subject, description, asset: 'time', direction: 'to_customer', amount, days }],
    unpredictable: isSteep
      ? [{ subject, description: `${description} What that gives away has no limit.` }]
      : [],
  };
}

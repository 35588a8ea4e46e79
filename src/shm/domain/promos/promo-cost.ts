import { Decimal } from 'decimal.js';
import { sumAmounts } from '../../../common/money.js';
import { type Effects, NO_EFFECTS, type Subject } from '../../../plan/index.js';

const DIRECTIVE = /\{\{(.*?)\}\}/gs;
const BONUS_CALL =
  /^-?\s*(?:\w+\s*=\s*)?user\.add_bonus\(\s*(?<bonus>\d+(?:\.\d+)?|promo\.settings\.amount)\s*(?:,\s*(?:'[^'\\]*'|"[^"\\$]*")\s*)?\)\s*;?\s*-?$/;

export interface PromoExposure {
  uses: number | null;
  /** The bonus that one redemption gives. Null is unknown. */
  bonusPerUse: number | null;
}

/** A template is a program, so its cost is known only if its single directive adds a bonus. */
export function parseBonus(templateBody: string | null): number | 'amount' | null {
  const directives = (templateBody ?? '').matchAll(DIRECTIVE).toArray();
  if (directives.length !== 1 || templateBody?.includes('[%')) return null;
  const bonus = BONUS_CALL.exec(directives[0]?.[1] ?? '')?.groups?.bonus;
  if (bonus === undefined) return null;
  return bonus.startsWith('promo') ? 'amount' : Number(bonus);
}

export function getBonusPerUse(
  templateBody: string | null,
  amount: number | null | undefined,
): number | null {
  const bonus = parseBonus(templateBody);
  return bonus === 'amount' ? (amount ?? null) : bonus;
}

/** Null when a template's cost is unknown or the uses are unlimited. */
export function computeMaxCost(exposures: PromoExposure[]): number | null {
  const costs: number[] = [];
  for (const { uses, bonusPerUse } of exposures) {
    if (uses === 0) continue;
    if (uses === null || bonusPerUse === null) return null;
    costs.push(new Decimal(bonusPerUse).times(uses).abs().toNumber());
  }
  return sumAmounts(costs);
}

export function buildPromoEffects(subject: Subject, maxCost: number | null): Effects {
  if (maxCost === 0) return NO_EFFECTS;
  if (maxCost === null) {
    const description =
      'What the codes can cost is unknown: the template is not one fixed bonus, or the uses are unlimited.';
    return { ...NO_EFFECTS, unpredictable: [{ subject, description }] };
  }
  const description = 'The most bonus that the codes can give.';
  return {
    ...NO_EFFECTS,
    valueMoved: [{ subject, description, asset: 'bonus', direction: 'to_customer', amount: maxCost }],
  };
}

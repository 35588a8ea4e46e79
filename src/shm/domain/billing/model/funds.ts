import { sumAmounts } from '../../../../common/money.js';
import type { TariffTerms } from '../../../api/tariff.repository.js';
import type { Funds } from './snapshot.js';

// SHM computes in floating point, and its rounding errors decide outcomes, so these keep its order of operations.

const MINOR_UNIT = 0.01;

export interface Amounts {
  cash: number;
  bonus: number;
}

export function roundLikeShm(amount: number): number {
  return Math.trunc(amount * 100 + 0.5) / 100;
}

/** The bonus that counts towards a charge of `total`, under the tariff's `limit_bonus_percent`. */
export function getUsableBonus({ bonus }: Funds, total: number, { config }: TariffTerms): number {
  const percent = Math.trunc(config.limit_bonus_percent ?? 100);
  if (bonus <= 0 || percent >= 100) return Math.max(bonus, 0);
  return total <= 0 ? 0 : roundLikeShm(Math.min(bonus, (total * percent) / 100));
}

/**
 * What the balance lacks for a charge of `total`; 0 when SHM makes it. `checkedTotal` is larger for a composite.
 * A tariff's `pay_in_credit` does not help: SHM looks for it on the service, which has no such column.
 */
export function computeDeficit(
  funds: Funds,
  total: number,
  tariff: TariffTerms,
  checkedTotal = total,
): number {
  const bonus = getUsableBonus(funds, total, tariff);
  const isCovered = (balance: number): boolean => balance + funds.credit + bonus >= checkedTotal;
  if (checkedTotal <= 0 || funds.can_overdraft || isCovered(funds.balance)) return 0;
  const deficit = sumAmounts([checkedTotal, -funds.balance, -funds.credit, -bonus]);
  return isCovered(sumAmounts([funds.balance, deficit])) ? deficit : sumAmounts([deficit, MINOR_UNIT]);
}

/** SHM takes bonus first. */
export function splitCharge(funds: Funds, total: number, tariff: TariffTerms): Amounts {
  const bonus = Math.min(getUsableBonus(funds, total, tariff), total);
  return { cash: sumAmounts([total, -bonus]), bonus };
}

export function addFunds<Payer extends Funds>(funds: Payer, { cash, bonus }: Amounts): Payer {
  return { ...funds, balance: sumAmounts([funds.balance, cash]), bonus: sumAmounts([funds.bonus, bonus]) };
}

export function subtractFunds<Payer extends Funds>(funds: Payer, { cash, bonus }: Amounts): Payer {
  return addFunds(funds, { cash: -cash, bonus: -bonus });
}

export function sumCharges(charges: readonly Amounts[]): Amounts {
  return {
    cash: sumAmounts(charges.map(({ cash }) => cash)),
    bonus: sumAmounts(charges.map(({ bonus }) => bonus)),
  };
}

import { Decimal } from 'decimal.js';

export function roundMoney(amount: Decimal.Value): number {
  return new Decimal(amount).toDecimalPlaces(2, Decimal.ROUND_HALF_UP).toNumber();
}

export function addMoney(...amounts: number[]): number {
  return roundMoney(Decimal.sum(...amounts));
}

export function computeProportion(amount: number, numerator: number, denominator: number): number {
  return roundMoney(new Decimal(amount).times(numerator).dividedBy(denominator));
}

/** SHM's own rounding, whose floating-point error can move a half down. */
export function roundLikePerl(amount: number): number {
  return Math.trunc(amount * 100 + 0.5) / 100;
}

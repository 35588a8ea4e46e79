import { Decimal } from 'decimal.js';

/** Nine thousand such amounts, in cents, still sum to a safe integer. */
const MAX_INTEGER_AMOUNT = 1e10;

/** To the two places that SHM stores. */
export function sumAmounts(amounts: readonly number[]): number {
  // Integer arithmetic is exact too, and a forecast for thousands of clients spends most of its time here.
  if (amounts.every(isWholeCents))
    return fromCents(amounts.reduce((sum, amount) => sum + toCents(amount), 0));
  return amounts
    .reduce((sum, amount) => sum.plus(amount), new Decimal(0))
    .toDecimalPlaces(2)
    .toNumber();
}

function isWholeCents(amount: number): boolean {
  return Math.abs(amount) < MAX_INTEGER_AMOUNT && fromCents(toCents(amount)) === amount;
}

/** SHM computes prices in floating point. */
export function roundAmount(amount: number): number {
  return sumAmounts([amount]);
}

/** `part` as a percentage of `whole`, to one decimal place. Null unless `whole` is positive. */
export function computePercentage(part: Decimal.Value, whole: number): number | null {
  return whole > 0 ? new Decimal(part).times(100).div(whole).toDecimalPlaces(1).toNumber() : null;
}

/** Exact for an amount with two decimal places. */
export function toCents(amount: number): number {
  return Math.round(amount * 100) || 0;
}

export function fromCents(cents: number): number {
  return cents / 100;
}

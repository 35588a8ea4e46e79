import { Decimal } from 'decimal.js';
import { computeHash } from '../common/hash.js';

/** The `counted_until` of an attempt with no known outcome. */
export const UNSETTLED = 8_640_000_000_000_000;
/** Processes' clocks may differ by this much. A stored time further ahead means that the clock was set back. */
export const MAX_CLOCK_SKEW_MS = 60_000;
export const USAGE_BUCKET_MS = 60_000;
/** Keeps a multi-row insert under SQLite's limit of 32,766 parameters. */
export const INSERT_BATCH_SIZE = 500;
const USAGE_SCALE = 1_000_000;

/** Hashes text that an index cannot hold: PostgreSQL refuses NUL, and entries of a few kilobytes. */
export function toIndexKey(text: string): string {
  return /^[ -~]{0,200}$/.test(text) ? text : computeHash(text);
}

export function toInstallationKey(system: string, address: string): string {
  return toIndexKey(`${system} ${address}`);
}

/** Rounds up, so that a cap is never undercounted. */
export function toUsageColumn(value: Decimal.Value): number {
  return Decimal.mul(value, USAGE_SCALE).ceil().toNumber();
}

export function fromUsageColumn(value: Decimal.Value): Decimal {
  return Decimal.div(value, USAGE_SCALE);
}

export function getUsageBucket(countedUntil: number): number {
  return Math.floor(countedUntil / USAGE_BUCKET_MS);
}

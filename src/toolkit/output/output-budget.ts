import { Injectable } from '@nestjs/common';
import { maxBy } from 'es-toolkit';
import type * as z from 'zod';
import { Settings } from '../../settings/settings.js';
import { ReadContext } from '../read-context.js';
import { visitMarkedValues } from './output-marks.js';

export interface Truncation {
  path: string;
  kept: number;
  total: number;
}

type Holder = Record<string, unknown>;

interface TruncatableValue {
  holder: Holder;
  key: string;
  path: string;
  bytes: number;
}

export const TRUNCATED = '<truncated>';

/** Top-level result keys that are never truncated. */
const UNTRUNCATED_KEYS = new Set(['warnings', 'degraded', 'suppressed', 'next', 'sideEffects']);
const MIN_TEXT_LENGTH = 400;
/** For the `output_truncated` warning. */
const WARNING_RESERVE_BYTES = 600;
/** Masking runs after the tool, and a marker can be longer than the value that it replaces. */
const MASKING_RESERVE_RATIO = 0.1;

/** Applies `MAX_OUTPUT_BYTES`. */
@Injectable()
export class OutputBudget {
  readonly maxResultBytes: number;

  constructor(settings: Settings) {
    this.maxResultBytes = settings.values.MAX_OUTPUT_BYTES - WARNING_RESERVE_BYTES;
  }

  /**
   * Renders the longest prefix of `rows` that fits, and at least one row. It is for a result whose summary, warnings
   * or paging derive from the rows, which truncation could not correct. `render` runs several times, and must add its
   * warnings to the context that it receives.
   */
  renderLargestPrefix<Row, Result extends object>(
    context: ReadContext,
    rows: readonly Row[],
    render: (prefix: Row[], context: ReadContext) => Result,
  ): Result {
    const isWithinBudget = (rowCount: number): boolean => {
      const trial = new ReadContext();
      const result = render(rows.slice(0, rowCount), trial);
      const envelope = { warnings: [...context.warnings, ...trial.warnings], degraded: context.degraded };
      return measureBytes({ ...result, ...envelope }) <= this.maxResultBytes * (1 - MASKING_RESERVE_RATIO);
    };
    let [low, high] = [isWithinBudget(rows.length) ? rows.length : 1, rows.length];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if (isWithinBudget(middle)) low = middle;
      else high = middle - 1;
    }
    return render(rows.slice(0, low), context);
  }
}

/**
 * Shortens the largest lists and texts of `result`, in place, until it fits. A list keeps whole rows. Where `schema`
 * marks it as pageable, its paging fields are corrected so that the next page skips no row.
 */
export function truncateToFit(result: Holder, maxBytes: number, schema?: z.ZodType): Truncation[] {
  const truncations = new Map<string, Truncation>();
  for (let excess = measureBytes(result) - maxBytes; excess > 0; excess = measureBytes(result) - maxBytes) {
    const largest = maxBy(findTruncatableValues(result, ''), ({ bytes }) => bytes);
    if (!largest) break;
    const { holder, key, path, bytes } = largest;
    const value = holder[key] as string | unknown[];
    // Removes at most half per step, so that several large lists are truncated evenly.
    const kept = Math.max(1, Math.floor(value.length * Math.max(0.5, 1 - excess / bytes)));
    if (typeof value === 'string') {
      holder[key] = value.slice(0, kept - TRUNCATED.length).toWellFormed() + TRUNCATED;
    } else {
      holder[key] = value.slice(0, kept);
      if (!schema || isPageable(schema, result, largest)) adjustPaging(holder, value.length, kept);
    }
    truncations.set(path, { path, kept, total: truncations.get(path)?.total ?? value.length });
  }
  return [...truncations.values()];
}

function isPageable(schema: z.ZodType, result: Holder, list: TruncatableValue): boolean {
  let isMarked = false;
  visitMarkedValues(schema, result, 'x-pageable', (holder, key) => {
    isMarked ||= holder === list.holder && key === list.key;
  });
  return isMarked;
}

function adjustPaging(holder: Holder, before: number, kept: number): void {
  if (typeof holder.offset === 'number') {
    const next = typeof holder.next_offset === 'number' ? holder.next_offset : Infinity;
    holder.next_offset = Math.min(next, holder.offset + kept);
  }
  if (holder.returned === before) holder.returned = kept;
  if (holder.truncated === false) holder.truncated = true;
}

function findTruncatableValues(holder: Holder, prefix: string): TruncatableValue[] {
  return Object.entries(holder).flatMap(([key, value]) => {
    const path = prefix + key;
    if (UNTRUNCATED_KEYS.has(path)) return [];
    const isTruncatable =
      typeof value === 'string' ? value.length > MIN_TEXT_LENGTH : Array.isArray(value) && value.length > 1;
    if (isTruncatable) return [{ holder, key, path, bytes: measureBytes(value) }];
    return typeof value === 'object' && value !== null
      ? findTruncatableValues(value as Holder, `${path}.`)
      : [];
  });
}

function measureBytes(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value));
}

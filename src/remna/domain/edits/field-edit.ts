import { isEqual, isUndefined, omitBy, pick, pickBy } from 'es-toolkit';
import type { VerificationResult } from '../../../plan/index.js';
import { argType } from '../../../toolkit/index.js';

export const HOSTS_LOCK = 'remna:hosts';
export const NODES_LOCK = 'remna:nodes';

export const TAG_LIST = argType.listOf(argType.text({ max: 36, pattern: /^[A-Z0-9_:]+$/ }), { max: 10 });
export const PORT_NUMBER = argType.integer({ min: 1, max: 65_535 });

/** The stored response of a write that leaves no state to read back. */
export const WRITE_ACCEPTED = { taken: true };

export function omitUndefined<Fields extends object>(fields: Fields): Partial<Fields> {
  return omitBy(fields, isUndefined);
}

/** The `requested` fields that differ from `current`, with their current values. */
export function diffFields<Fields extends object>(
  current: Fields,
  requested: Partial<Fields>,
): { from: Partial<Fields>; to: Partial<Fields> } {
  const to = pickBy(
    omitUndefined(requested),
    (value, name) => !isEqual(value, current[name as keyof Fields]),
  );
  return { from: pick(current, Object.keys(to) as (keyof Fields)[]) as Partial<Fields>, to };
}

export function classifyProgress(doneCount: number, totalCount: number): VerificationResult['effect'] {
  if (doneCount === totalCount) return 'whole';
  return doneCount > 0 ? 'part' : 'none';
}

/** A field that equals neither `from` nor `to` was stored in a normalised form, which is a partial effect. */
export function classifyEditProgress<Fields extends object>(
  current: Fields,
  { from, to }: { from: Partial<Fields>; to: Partial<Fields> },
): VerificationResult['effect'] {
  const hasDifferenceFrom = (fields: Partial<Fields>): boolean =>
    Object.keys(diffFields(current, fields).to).length > 0;
  return !hasDifferenceFrom(to) ? 'whole' : hasDifferenceFrom(from) ? 'part' : 'none';
}

export function compactMessages(...messages: (string | false)[]): string[] {
  return messages.filter((message) => message !== false);
}

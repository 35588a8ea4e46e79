import { escapeRegExp } from 'es-toolkit';
import { parseJsonColumn } from './shm-values.js';

type Scalar = string | number;

/**
 * A condition in SHM's wire format, with a local predicate for the returned rows: SHM ignores a filter that it cannot
 * parse and returns all rows. It does not validate operators before they reach its SQL, so never build one from input.
 */
export interface Condition {
  wire: unknown;
  matches(value: unknown): boolean;
}

/** Columns, or dotted paths into a JSON column. A plain value means equality, and a list "any of". */
export type Where = Record<string, Scalar | readonly Scalar[] | Condition | undefined>;

export interface Filter {
  where?: Where;
  /** At least one of these must match too. On clients, `settings.*` works only here. */
  anyOf?: Where[];
}

/** Roughly MySQL's default collation, which ignores case and accents. */
function normalizeText(value: unknown): string {
  return String(value).normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase().trimEnd();
}

function matchAnyValue(values: readonly Scalar[]): Condition {
  const [first] = values;
  const normalizedValues = new Set(values.map(normalizeText));
  // A lone string would be a LIKE pattern; in a list it is only text.
  return {
    wire: values.length === 1 && typeof first === 'number' ? first : values,
    matches: (value) => normalizedValues.has(normalizeText(value)),
  };
}

function compareToBound(value: unknown, bound: Scalar): number {
  if (value === null || value === undefined) return NaN;
  return typeof bound === 'number' ? Number(value) - bound : (value as string).localeCompare(bound);
}

export const IS_NULL: Condition = { wire: null, matches: (value) => value === null };

export function matchGreaterThan(bound: Scalar): Condition {
  return { wire: { '>': bound }, matches: (value) => compareToBound(value, bound) > 0 };
}

/** Both ends included. Dates are given in SHM's format and time zone. */
export function matchBetween<T extends Scalar>(low: T, high: T): Condition {
  return {
    wire: { '-between': [low, high] },
    matches: (value) => compareToBound(value, low) >= 0 && compareToBound(value, high) <= 0,
  };
}

export function escapeLike(text: string): string {
  return text.replace(/[\\%_]/g, '\\$&');
}

/** Equality, for a column that takes only a LIKE pattern. */
export function matchLiteral(text: string): Condition {
  return { ...matchAnyValue([text]), wire: escapeLike(text) };
}

export function matchPrefix(text: string): Condition {
  return {
    wire: { '-like': `${escapeLike(text)}%` },
    matches: (value) => normalizeText(value).startsWith(normalizeText(text)),
  };
}

/** Matches text that contains `substrings` in this order. */
export function matchSubstrings(...substrings: string[]): Condition {
  return {
    wire: { '-like': `%${substrings.map(escapeLike).join('%')}%` },
    matches: (value) => {
      const text = normalizeText(value);
      let position = 0;
      return substrings.map(normalizeText).every((substring) => {
        const matchIndex = text.indexOf(substring, position);
        position = matchIndex + substring.length;
        return matchIndex >= 0;
      });
    },
  };
}

/** For text inside a JSON column, where SHM's equality is case-sensitive. */
export function matchIgnoringCase(text: string): Condition {
  return {
    wire: { '-regexp': `(?i)^${escapeRegExp(text)}$` },
    matches: (value) => normalizeText(value) === normalizeText(text),
  };
}

function listConditions(where: Where): [path: string, condition: Condition][] {
  return Object.entries(where).flatMap(([path, operand]): [string, Condition][] => {
    if (operand === undefined) return [];
    return [
      [path, typeof operand === 'object' && 'wire' in operand ? operand : matchAnyValue([operand].flat())],
    ];
  });
}

function toWireFormat(where: Where): Record<string, unknown> {
  const wire: Record<string, unknown> = {};
  for (const [path, condition] of listConditions(where)) {
    const [column = path, inner] = path.split(/\.(.*)/);
    wire[column] = inner ? { ...(wire[column] as object), [inner]: condition.wire } : condition.wire;
  }
  return wire;
}

export function serializeFilter({ where = {}, anyOf }: Filter): string | undefined {
  const wire = { ...toWireFormat(where), ...(anyOf && { '-or': anyOf.map(toWireFormat) }) };
  return Object.keys(wire).length > 0 ? JSON.stringify(wire) : undefined;
}

/** Tests a row as SHM sent it. */
export function createRowPredicate({ where = {}, anyOf }: Filter): (row: unknown) => boolean {
  const createPredicate = (part: Where): ((row: unknown) => boolean) => {
    const conditions = listConditions(part).map(([path, condition]) => ({
      keys: path.split('.'),
      condition,
    }));
    return (row) => conditions.every(({ keys, condition }) => condition.matches(keys.reduce(getField, row)));
  };
  const [matchesWhere, alternatives] = [createPredicate(where), anyOf?.map(createPredicate)];
  return (row) => matchesWhere(row) && (alternatives?.some((test) => test(row)) ?? true);
}

function getField(container: unknown, key: string): unknown {
  return (parseJsonColumn(container) as Record<string, unknown> | null | undefined)?.[key];
}

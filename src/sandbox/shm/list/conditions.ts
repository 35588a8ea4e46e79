import type { ColumnKind } from '../db/columns.js';
import { toNumber, toText, toCollationKey, isJsonObject } from '../json.js';

/** The database rejected the query. The resulting response depends on the route. */
export class QueryError extends Error {}

/** `binary` is text read out of a JSON column, which is compared case-sensitively. */
export type ValueKind = ColumnKind | 'binary';
export type ValuePredicate = (value: unknown) => boolean;

const ORDERINGS = new Map<string, (order: number) => boolean>([
  ['=', (order) => order === 0],
  ['!=', (order) => order !== 0],
  ['<>', (order) => order !== 0],
  ['>', (order) => order > 0],
  ['>=', (order) => order >= 0],
  ['<', (order) => order < 0],
  ['<=', (order) => order <= 0],
]);

export function toComparable(kind: ValueKind, value: unknown): number | string {
  if (kind === 'number' || kind === 'money') return toNumber(value);
  return kind === 'text' || kind === 'exact' ? toCollationKey(toText(value)) : toText(value);
}

export function compareValues(left: number | string, right: number | string): number {
  return Number(left > right) - Number(left < right);
}

/** A value means equality, an array any of its members, and an object all of its operators. */
export function compileCondition(kind: ValueKind, condition: unknown): ValuePredicate {
  if (Array.isArray(condition)) {
    if (condition.every((member) => typeof member !== 'object')) return compileInList(kind, condition);
    const predicates = condition.map((member) => compileCondition(kind, member));
    return (value) => predicates.some((predicate) => predicate(value));
  }
  if (!isJsonObject(condition)) return compileOperator(kind, '=', condition);
  const predicates = Object.entries(condition).map(([name, operand]) => compileOperator(kind, name, operand));
  return (value) => predicates.every((predicate) => predicate(value));
}

export function compileLike(kind: ValueKind, pattern: string): ValuePredicate {
  const fold = kind === 'binary' ? (text: string): string => text : toCollationKey;
  const source = fold(pattern).replaceAll(/\\(.)|%+|./gsu, (token, escaped?: string) => {
    if (token.startsWith('%')) return '.*';
    return token === '_' ? '.' : RegExp.escape(escaped ?? token);
  });
  const expression = new RegExp(`^${source}$`, 'su');
  return (value) => value != null && expression.test(fold(toText(value)));
}

function compileOperator(kind: ValueKind, name: string, operand: unknown): ValuePredicate {
  const operator = name.replace(/^-/, '').replace('_', ' ').toLowerCase();
  if (operator.startsWith('not ')) {
    const predicate = compileOperator(kind, operator.slice('not '.length), operand);
    return (value) => value != null && !predicate(value);
  }
  if (operator === 'in') return compileInList(kind, [operand].flat());
  if (operator === 'between') return compileBetween(kind, operand);
  if (Array.isArray(operand)) {
    const predicates = operand.map((member) => compileOperator(kind, name, member));
    return (value) => predicates.some((predicate) => predicate(value));
  }
  if (isJsonObject(operand)) throw new QueryError(`Operator ${name} needs a value`);
  if (operator === 'like') return compileLike(kind, toText(operand));
  if (operator === 'regexp' || operator === 'rlike') return compileRegexp(kind, toText(operand));

  const matchesOrdering = ORDERINGS.get(operator);
  if (!matchesOrdering) throw new QueryError(`Unknown operator ${name}`);
  if (operand === null) return (value) => (value == null) === (operator === '=');
  const bound = parseOperand(kind, operand);
  return (value) => value != null && matchesOrdering(compareValues(toComparable(kind, value), bound));
}

function compileInList(kind: ValueKind, operands: unknown[]): ValuePredicate {
  const expectedValues = new Set(operands.map((operand) => parseOperand(kind, operand)));
  return (value) => value != null && expectedValues.has(toComparable(kind, value));
}

function compileBetween(kind: ValueKind, bounds: unknown): ValuePredicate {
  if (!Array.isArray(bounds) || bounds.length !== 2)
    throw new QueryError(`BETWEEN needs two values, got ${toText(bounds)}`);
  return compileCondition(kind, { '>=': bounds[0], '<=': bounds[1] });
}

function compileRegexp(kind: ValueKind, pattern: string): ValuePredicate {
  const source = pattern.replace(/^\(\?i\)/, '');
  try {
    const expression = new RegExp(source, source === pattern && kind === 'binary' ? '' : 'i');
    return (value) => value != null && expression.test(toText(value));
  } catch {
    throw new QueryError(`Malformed regular expression: ${pattern}`);
  }
}

function parseOperand(kind: ValueKind, operand: unknown): number | string {
  if (kind !== 'date') return toComparable(kind, operand);
  const parts = /^(\d{4}-\d\d-\d\d)(?:[ T](\d\d:\d\d:\d\d))?/.exec(toText(operand));
  if (!parts) throw new QueryError('Incorrect DATETIME value');
  return `${parts[1]} ${parts[2] ?? '00:00:00'}`;
}

import { toText, type JsonObject } from '../json.js';
import { roundMoney } from '../money.js';
import type { ColumnKind } from './columns.js';
import type { Table } from './table.js';

const REJECTED = Symbol('rejected');
const MAX_LENGTH: Record<string, number> = { phone: 20, category: 16, login: 128, login2: 128 };
const DEFAULT_MAX_LENGTH = 255;

/** Coerces the `params` that name columns to their stored types. Returns `undefined` if the database would reject one. */
export function parseWritableValues<Row extends JsonObject>(
  table: Table<Row>,
  params: JsonObject,
): Partial<Row> | undefined {
  const values: JsonObject = {};
  for (const [name, kind] of table.columns) {
    if (name === table.key || params[name] === undefined) continue;
    values[name] = coerceColumnValue(name, kind, params[name]);
    if (values[name] === REJECTED) return undefined;
  }
  return values as Partial<Row>;
}

function coerceColumnValue(name: string, kind: ColumnKind, value: unknown): unknown {
  if (value === null) return null;
  if (kind === 'json') return typeof value === 'object' ? value : REJECTED;
  const text = toText(value);
  if (kind === 'number' || kind === 'money') {
    if (!/^-?\d+(\.\d+)?$/.test(text)) return REJECTED;
    return kind === 'money' ? roundMoney(text) : Number(text);
  }
  return text.length > (MAX_LENGTH[name] ?? DEFAULT_MAX_LENGTH) ? REJECTED : text;
}

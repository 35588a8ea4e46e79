import type { Table } from '../db/table.js';
import { toNumber, isJsonObject, type JsonObject } from '../json.js';
import { groupBranches } from './filter.js';

/** A superset of the filter's rows in key order, taken from an index where one applies. */
export function listCandidateRows<Row extends JsonObject>(table: Table<Row>, filter: JsonObject): Row[] {
  const indexed = findIndexedRows(table, filter);
  if (!indexed) return listKeyRange(table, filter[table.key]);
  return [...new Set(indexed)].sort((left, right) => table.getRowId(left) - table.getRowId(right));
}

function findIndexedRows<Row extends JsonObject>(table: Table<Row>, filter: JsonObject): Row[] | undefined {
  for (const [name, condition] of Object.entries(filter)) {
    const rows =
      name === '-or'
        ? findIndexedUnion(table, groupBranches(condition))
        : findRowsByColumn(table, name, condition);
    if (rows) return rows;
  }
  return undefined;
}

function findIndexedUnion<Row extends JsonObject>(
  table: Table<Row>,
  branches: JsonObject[],
): Row[] | undefined {
  const found = branches.map((branch) => findIndexedRows(table, branch));
  return found.length > 0 && found.every((rows) => rows !== undefined) ? found.flat() : undefined;
}

function findRowsByColumn<Row extends JsonObject>(
  table: Table<Row>,
  name: string,
  condition: unknown,
): Row[] | undefined {
  const kind = table.columns.get(name);
  const values = kind && extractExactValues(condition);
  if (!values) return undefined;
  if (name === table.key)
    return values.map((id) => table.getRow(toNumber(id))).filter((row) => row !== undefined);
  if (!table.isIndexed(name)) return undefined;
  return values.flatMap((value) => table.findRows(name, kind === 'number' ? toNumber(value) : value));
}

function extractExactValues(condition: unknown): unknown[] | undefined {
  if (typeof condition === 'string' && /[%_\\]/.test(condition)) return undefined;
  const values = [isJsonObject(condition) ? (condition['-in'] ?? condition['=']) : condition].flat();
  return values.every((value) => typeof value === 'string' || typeof value === 'number') ? values : undefined;
}

function listKeyRange<Row extends JsonObject>(table: Table<Row>, condition: unknown): Row[] {
  if (!isJsonObject(condition) || !table.columns.has(table.key)) return table.listRows();
  const bounds = [condition['-between']].flat();
  const first = bounds[0] ?? condition['>'] ?? condition['>='] ?? 0;
  const last = bounds[1] ?? condition['<'] ?? condition['<='] ?? Infinity;
  return table.listRange(toNumber(first), toNumber(last));
}

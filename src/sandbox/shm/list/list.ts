import { pick } from 'es-toolkit';
import type { Table } from '../db/table.js';
import { toNumber, toObject, toText, parseJson, type JsonObject } from '../json.js';
import { listCandidateRows } from './candidates.js';
import { toComparable, compareValues, QueryError } from './conditions.js';
import { compileFilter } from './filter.js';

export const DEFAULT_LIMIT = 25;

export interface ListQuery<Row extends JsonObject> {
  table: Table<Row>;
  params: JsonObject;
  maxPageSize: number;
  /** Replaces `buildRequestFilter`, for routes that hide rows or parse their parameters differently. */
  filter?: JsonObject;
  matches?: (row: Row) => boolean;
  /** The column that the API treats as the key, where the table's own is internal. */
  visibleKey?: string;
  renderRow?: (row: Row) => JsonObject;
}

export interface Page {
  data: unknown[];
  items: number;
}

export function parseFilter(params: JsonObject): JsonObject {
  const filter = typeof params.filter === 'string' ? parseJson(params.filter) : params.filter;
  if (Array.isArray(filter)) throw new QueryError(`filter=${toText(filter)} is not an object`);
  return { ...toObject(filter) };
}

/** Combines `filter` with the only plain parameters that SHM applies: `user_id` and `key`. */
export function buildRequestFilter(params: JsonObject, key: string): JsonObject {
  const plainParamNames = ['user_id', key].filter((name) => isSet(params[name]));
  return { ...buildDateRangeFilter(params), ...parseFilter(params), ...pick(params, plainParamNames) };
}

export function isSet(param: unknown): boolean {
  return toText(param) !== '' && toText(param) !== '0';
}

export function queryPage<Row extends JsonObject>(query: ListQuery<Row>): Page {
  const { table, params, matches } = query;
  const filter = query.filter ?? buildRequestFilter(params, query.visibleKey ?? table.key);
  const predicates = compileFilter(table.columns, filter);
  const matchingRows = listCandidateRows(table, filter).filter(
    (row) => predicates.every((predicate) => predicate(row)) && (matches?.(row) ?? true),
  );
  const fields = toText(params.fields)
    .split(/\s*,\s*/)
    .filter((name) => table.columns.has(name));
  const data = paginateRows(sortRows(matchingRows, query), query)
    .map((row): JsonObject => query.renderRow?.(row) ?? row)
    .map((row) => (fields.length > 0 ? pick(row, fields) : row));
  return { data, items: matchingRows.length };
}

function buildDateRangeFilter(params: JsonObject): JsonObject {
  if (!isSet(params.start) || !isSet(params.stop)) return {};
  const stop = toText(params.stop).replace(/^\d{4}-\d\d-\d\d$/, '$& 23:59:59');
  return { [toText(params.field) || 'date']: { '-between': [params.start, stop] } };
}

function sortRows<Row extends JsonObject>(rows: Row[], { table, params, visibleKey }: ListQuery<Row>): Row[] {
  const requested = toText(params.sort_field);
  const field = table.columns.has(requested) ? requested : (visibleKey ?? table.key);
  const kind = table.columns.get(field) ?? 'number';
  if (field !== table.key) {
    rows.sort((left, right) =>
      compareValues(toComparable(kind, left[field]), toComparable(kind, right[field])),
    );
  }
  return toText(params.sort_direction ?? 'desc').toLowerCase() === 'desc' ? rows.reverse() : rows;
}

function paginateRows<Row extends JsonObject>(rows: Row[], { params, maxPageSize }: ListQuery<Row>): Row[] {
  const limit = Math.trunc(toNumber(params.limit ?? DEFAULT_LIMIT));
  if (limit === 0) return rows.slice(0, maxPageSize);
  if (!/^\d*$/.test(toText(params.offset))) throw new QueryError(`Malformed offset=${toText(params.offset)}`);
  const offset = toNumber(params.offset);
  return rows.slice(offset, offset + Math.min(limit < 0 ? DEFAULT_LIMIT : limit, maxPageSize));
}

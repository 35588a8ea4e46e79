import type { ColumnKind, Columns } from '../db/columns.js';
import { toText, isJsonObject, getValueAtPath, type JsonObject } from '../json.js';
import { compileCondition, compileLike, type ValuePredicate } from './conditions.js';

export type RowPredicate = (row: JsonObject) => boolean;

const SAFE_JSON_PATH = /^[A-Za-z_][\w.]*$/;

/** Returns one predicate for each supported part of `filter`. Other parts are silently ignored. */
export function compileFilter(columns: Columns, filter: JsonObject): RowPredicate[] {
  return Object.entries(filter).flatMap(([name, condition]): RowPredicate[] => {
    if (name === '-or' || name === '-and') return compileGroup(columns, name, condition);
    const kind = columns.get(name);
    if (!kind) return [];
    return compileColumn(kind, condition).map((predicate) => (row) => predicate(row[name]));
  });
}

export function groupBranches(group: unknown): JsonObject[] {
  if (Array.isArray(group)) return group.filter(isJsonObject);
  return isJsonObject(group) ? Object.entries(group).map(([name, value]) => ({ [name]: value })) : [];
}

function compileGroup(columns: Columns, name: '-or' | '-and', group: unknown): RowPredicate[] {
  const branches = groupBranches(group)
    .map((branch) => compileFilter(columns, branch))
    .filter((predicates) => predicates.length > 0);
  if (name === '-and' || branches.length === 0) return branches.flat();
  return [(row) => branches.some((predicates) => predicates.every((predicate) => predicate(row)))];
}

function compileColumn(kind: ColumnKind, condition: unknown): ValuePredicate[] {
  if (kind === 'json') return compileJsonColumn(condition);
  if (typeof condition === 'object') return [compileCondition(kind, condition)];
  if (kind === 'text' || kind === 'date') return [compileLike(kind, toText(condition))];
  return [compileCondition(kind, toText(condition).replaceAll('%', ''))];
}

function compileJsonColumn(condition: unknown): ValuePredicate[] {
  if (isJsonObject(condition)) {
    return Object.entries(condition)
      .filter(([path]) => SAFE_JSON_PATH.test(path))
      .map(([path, expected]) => applyAtPath(path, compileCondition('binary', expected)));
  }
  const text = toText(condition);
  if (text.includes('%')) return [compileLike('binary', text)];
  const path = text.replace(/^!/, '');
  const mustExist = path === text;
  return SAFE_JSON_PATH.test(path) ? [applyAtPath(path, (value) => (value !== undefined) === mustExist)] : [];
}

function applyAtPath(path: string, predicate: ValuePredicate): ValuePredicate {
  const segments = path.split('.');
  return (value) => predicate(getValueAtPath(value, segments));
}

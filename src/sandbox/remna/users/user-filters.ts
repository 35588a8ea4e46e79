import * as z from 'zod';
import { PanelError } from '../panel-error.js';
import { type Column, compareCells, USER_COLUMNS } from './user-columns.js';
import type { PanelUser } from './user-record.js';

export type UserPredicate = (user: PanelUser) => boolean;

const MATCH_ALL: UserPredicate = () => true;
const EQUALITY_ONLY_COLUMNS = new Set([
  'createdAt',
  'expireAt',
  'lastTrafficResetAt',
  'userTraffic.onlineAt',
]);
const COMPARISONS = new Map<string, (order: number) => boolean>([
  ['greaterThan', (order) => order > 0],
  ['greaterThanOrEqualTo', (order) => order >= 0],
  ['lessThan', (order) => order < 0],
  ['lessThanOrEqualTo', (order) => order <= 0],
]);

/** Compiles one entry of the list's `filters`. An unsupported filter matches every user. */
export function compileUserFilter(columnName: string, value: unknown, mode = 'contains'): UserPredicate {
  if (Array.isArray(value) && value.length === 0) return MATCH_ALL;
  const modelessPredicate = compileModelessFilter(columnName, value);
  if (modelessPredicate) return modelessPredicate;
  const column = USER_COLUMNS.get(columnName);
  if (!column) return MATCH_ALL;
  if (EQUALITY_ONLY_COLUMNS.has(columnName)) return compileInList(column, [String(value)]);
  return compileColumnFilter(column, value, columnName === 'vlessUuid' ? 'contains' : mode);
}

function compileModelessFilter(columnName: string, value: unknown): UserPredicate | undefined {
  const text = String(value);
  const isInteger = /^\s*-?\d*\s*$/.test(text);
  switch (columnName) {
    case 'id':
      return isInteger ? (user) => String(user.id).includes(text) : MATCH_ALL;
    case 'telegramId':
      return ({ telegramId }) =>
        isInteger ? telegramId !== null && String(telegramId).includes(text) : telegramId === null;
    case 'activeInternalSquads':
      return compileUuidFilter(value, (user, uuid) => user.activeInternalSquads.includes(uuid));
    case 'externalSquadUuid':
      return compileUuidFilter(value, (user, uuid) => user.externalSquadUuid === uuid);
    case 'nodeName':
      return compileUuidFilter(value, (user, uuid) => user.lastConnectedNodeUuid === uuid);
    default:
      return undefined;
  }
}

function compileUuidFilter(
  value: unknown,
  matches: (user: PanelUser, uuid: string) => boolean,
): UserPredicate {
  const uuid = z.guid().safeParse(value).data?.toLowerCase();
  if (uuid === undefined) throw new PanelError('userListFailed');
  return (user) => matches(user, uuid);
}

function compileColumnFilter(column: Column, value: unknown, mode: string): UserPredicate {
  const comparison = COMPARISONS.get(mode);
  if (comparison) return compileComparison(column, value, comparison);
  switch (mode) {
    case 'equals':
      return compileInList(column, [value].flat());
    case 'between':
      return compileBetween(column, [value].flat());
    case 'startsWith':
      return compileLike(column, `${String(value)}%`);
    case 'endsWith':
      return compileLike(column, `%${String(value)}`);
    default:
      return compileLike(column, `%${String(value)}%`, 'i');
  }
}

function compileInList(column: Column, values: unknown[]): UserPredicate {
  const expectedCells = new Set<unknown>(
    values.filter((value) => value !== null).map((value) => parseCell(column, value)),
  );
  return (user) => expectedCells.has(column.read(user));
}

function compileComparison(
  column: Column,
  value: unknown,
  accepts: (order: number) => boolean,
): UserPredicate {
  const bound = parseCell(column, value);
  return (user) => {
    const cell = column.read(user);
    return cell !== null && accepts(compareCells(cell, bound));
  };
}

function compileBetween(column: Column, [from, to]: unknown[]): UserPredicate {
  const isOpen = (bound: unknown): boolean => bound == null || bound === '';
  const isAbove = isOpen(from) ? MATCH_ALL : compileComparison(column, from, (order) => order >= 0);
  const isBelow = isOpen(to) ? MATCH_ALL : compileComparison(column, to, (order) => order <= 0);
  return (user) => isAbove(user) && isBelow(user);
}

/** SQL LIKE: the panel does not escape `%` and `_` in the caller's value. */
function compileLike(column: Column, pattern: string, flags = ''): UserPredicate {
  if (column.type !== 'text') throw new PanelError('userListFailed');
  const source = pattern.replace(/\\(.)|./gs, (character: string, escaped?: string) => {
    if (escaped !== undefined) return RegExp.escape(escaped);
    if (character === '%') return '.*';
    return character === '_' ? '.' : RegExp.escape(character);
  });
  const expression = new RegExp(`^${source}$`, `s${flags}`);
  return (user) => {
    const cell = column.read(user);
    return typeof cell === 'string' && expression.test(cell);
  };
}

function parseCell(column: Column, value: unknown): string | number {
  if (column.type === 'text') return String(value);
  const cell = column.type === 'time' ? Date.parse(String(value)) : Number(value);
  if (!Number.isInteger(cell)) throw new PanelError('userListFailed');
  return cell;
}

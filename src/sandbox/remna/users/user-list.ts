import type { TableQuery } from '../http/table-query.js';
import { PanelError } from '../panel-error.js';
import { type Column, compareCells, USER_COLUMNS } from './user-columns.js';
import { compileUserFilter } from './user-filters.js';
import type { PanelUser } from './user-record.js';
import type { UserTable } from './user-table.js';

type UserComparator = (left: PanelUser, right: PanelUser) => number;

const SORT_ONLY_COLUMNS = new Map<string, Column['read']>([
  ['updatedAt', (user) => user.updatedAt],
  ['trafficLimitStrategy', (user) => user.trafficLimitStrategy],
  [
    'usedTrafficPercentage',
    (user) => (user.trafficLimitBytes ? user.usedTrafficBytes / user.trafficLimitBytes : null),
  ],
]);
const TIE_SHUFFLE_PRIME = 1_000_003;

export function listUsers(table: UserTable, query: TableQuery): { total: number; users: PanelUser[] } {
  const { start, size, filters = [], filterModes = {}, sorting = [] } = query;
  if (start < 0 || !Number.isInteger(start) || !Number.isInteger(size))
    throw new PanelError('userListFailed');

  const predicates = filters.map(({ id, value }) => compileUserFilter(id, value, filterModes[id]));
  const matches = table.listRows().filter((user) => predicates.every((predicate) => predicate(user)));
  if (sorting.length === 0) matches.reverse();
  else matches.sort(combineComparators([...sorting.map(createColumnComparator), createTieComparator(start)]));
  return { total: matches.length, users: matches.slice(start, start + size) };
}

function createColumnComparator({ id, desc }: { id: string; desc: boolean }): UserComparator {
  // Sorting takes a traffic column with or without its table's name.
  const name = id.replace(/^userTraffic\./, '');
  const read =
    (USER_COLUMNS.get(name) ?? USER_COLUMNS.get(`userTraffic.${name}`))?.read ?? SORT_ONLY_COLUMNS.get(id);
  if (!read) throw new PanelError('userListFailed');
  return (leftUser, rightUser) => {
    const left = read(leftUser);
    const right = read(rightUser);
    if (left === null || right === null) return Number(left === null) - Number(right === null);
    return desc ? compareCells(right, left) : compareCells(left, right);
  };
}

/** The panel has no tie-breaker, so equal rows are ordered differently on each page and pagination skips some. */
function createTieComparator(start: number): UserComparator {
  const computeRank = (user: PanelUser): number => (user.id * (1 + start * 7919)) % TIE_SHUFFLE_PRIME;
  return (left, right) => computeRank(left) - computeRank(right);
}

function combineComparators(comparators: UserComparator[]): UserComparator {
  return (left, right) => comparators.reduce((result, comparator) => result || comparator(left, right), 0);
}

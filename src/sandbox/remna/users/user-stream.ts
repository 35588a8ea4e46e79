import type { PanelUser, ResetStrategy, UserStatus } from './user-record.js';
import type { UserTable } from './user-table.js';

export interface StreamQuery {
  size: number;
  cursor?: number;
  status?: UserStatus;
  trafficLimitStrategy?: ResetStrategy;
  telegramId?: number;
  email?: string;
  tag?: string;
  externalSquadUuid?: string;
}

export interface StreamPage {
  users: PanelUser[];
  nextCursor: string | null;
  hasMore: boolean;
}

const EXACT_FILTERS = ['status', 'trafficLimitStrategy', 'email', 'tag', 'externalSquadUuid'] as const;

export function streamUsers(table: UserTable, query: StreamQuery): StreamPage {
  const filters = EXACT_FILTERS.filter((field) => query[field]);
  const users: PanelUser[] = [];
  for (const user of listCandidates(table, query)) {
    if (!filters.every((field) => user[field] === query[field])) continue;
    if (users.length >= query.size) return { users, nextCursor: String(users.at(-1)?.id), hasMore: true };
    users.push(user);
  }
  return { users, nextCursor: null, hasMore: false };
}

function listCandidates(table: UserTable, { telegramId, cursor = 0 }: StreamQuery): Iterable<PanelUser> {
  if (telegramId === undefined) return table.iterateAscending(cursor);
  return table.findByTelegramId(telegramId).filter((user) => user.id > cursor);
}

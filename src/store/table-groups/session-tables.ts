import type { TableGroup } from './table-group.js';

export interface SessionTables {
  /** `id` is the hash of the cookie's value, so that a copy of the store signs nobody in. */
  hq_sessions: { id: string; expires_at: number; document: string };
}

export const SESSION_TABLES: TableGroup<SessionTables> = {
  statements: [
    'CREATE TABLE hq_sessions (id text PRIMARY KEY, expires_at bigint NOT NULL, document text NOT NULL)',
  ],
  copiedTables: ['hq_sessions'],
};

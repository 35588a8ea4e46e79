import type { TableGroup } from './table-group.js';

export interface ScheduleTables {
  /** `started_at` and `has_failed` describe the latest run that ended. */
  hq_schedules: { name: string; started_at: number; has_failed: 0 | 1; is_requested: 0 | 1 };
}

export const SCHEDULE_TABLES: TableGroup<ScheduleTables> = {
  statements: [
    `CREATE TABLE hq_schedules (
      name text PRIMARY KEY, started_at bigint NOT NULL, has_failed integer NOT NULL, is_requested integer NOT NULL)`,
  ],
  copiedTables: [],
};

import type { TableGroup } from './table-group.js';

export interface AlertTables {
  /** One row for each alert and destination. A `done` row stays, so that its event is not enqueued again. */
  hq_alerts: {
    id: string;
    /** `webhook`, or `telegram:<chat id>`. */
    destination: string;
    installation: string;
    /** `rejected`: the receiver refused this alert. `displayed`: a plan's message that still has buttons. */
    state: 'pending' | 'rejected' | 'displayed' | 'done';
    created_at: number;
    retry_at: number;
    failure_count: number;
    last_error: string | null;
    /** JSON, for a `displayed` row. */
    message: string | null;
    document: string;
  };
  /** The `offset` of a bot's next `getUpdates`. */
  hq_bot_offsets: { bot_id: string; next_offset: number; saved_at: number };
}

export const ALERT_TABLES: TableGroup<AlertTables> = {
  statements: [
    `CREATE TABLE hq_alerts (
      id text NOT NULL, destination text NOT NULL, installation text NOT NULL, state text NOT NULL,
      created_at bigint NOT NULL, retry_at bigint NOT NULL, failure_count integer NOT NULL, last_error text,
      message text, document text NOT NULL, PRIMARY KEY (id, destination))`,
    'CREATE INDEX hq_alerts_by_state ON hq_alerts (installation, destination, state, created_at)',
    'CREATE TABLE hq_bot_offsets (bot_id text PRIMARY KEY, next_offset bigint NOT NULL, saved_at bigint NOT NULL)',
  ],
  copiedTables: ['hq_alerts', 'hq_bot_offsets'],
};

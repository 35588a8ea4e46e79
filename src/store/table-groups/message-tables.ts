import type { TableGroup } from './table-group.js';

export interface MessageTables {
  /** One row for each channel that a message was offered to. It holds neither the text nor the address. */
  hq_messages: {
    id: string;
    installation: string;
    shm_user_id: number;
    plan_id: string;
    sent_at: number;
    channel: 'telegram' | 'email';
    kind: 'service' | 'promotional';
    outcome: 'sent' | 'blocked' | 'unreachable' | 'unknown';
  };
  hq_message_opt_outs: { installation: string; shm_user_id: number; created_at: number };
}

export const MESSAGE_TABLES: TableGroup<MessageTables> = {
  statements: [
    `CREATE TABLE hq_messages (
      id text PRIMARY KEY, installation text NOT NULL, shm_user_id bigint NOT NULL, plan_id text NOT NULL,
      sent_at bigint NOT NULL, channel text NOT NULL, kind text NOT NULL, outcome text NOT NULL)`,
    'CREATE INDEX hq_messages_client ON hq_messages (installation, shm_user_id, sent_at)',
    'CREATE INDEX hq_messages_time ON hq_messages (sent_at)',
    `CREATE TABLE hq_message_opt_outs (
      installation text NOT NULL, shm_user_id bigint NOT NULL, created_at bigint NOT NULL,
      PRIMARY KEY (installation, shm_user_id))`,
  ],
  copiedTables: ['hq_messages', 'hq_message_opt_outs'],
};

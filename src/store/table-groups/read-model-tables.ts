import type { TableGroup } from './table-group.js';

type Flag = 0 | 1;

/**
 * Query these through `ReadModel` only: beside SQLite their rows are in a file of their own.
 * `*_at` is milliseconds since the epoch, and `*_cents` hundredths of SHM's one currency.
 */
export interface ReadModelTables {
  hq_read_clients: {
    user_id: number;
    /** The referrer. */
    partner_id: number | null;
    balance_cents: number;
    bonus_cents: number;
    credit_cents: number | null;
    /** A percentage. */
    discount: number | null;
    can_overdraft: Flag | null;
    is_blocked: Flag;
    created_at: number | null;
  };
  /** Deleted ones too. */
  hq_read_tariffs: {
    service_id: number;
    name: string;
    category: string | null;
    cost_cents: number;
    /** Months, then days and hours as two digits each: 0.03 is three days. */
    period: number;
    is_deleted: Flag;
    /** The whole `BillingTariff` as JSON, for the billing model. */
    document: string;
  };
  /** Removed and child services too. */
  hq_read_services: {
    user_service_id: number;
    user_id: number;
    service_id: number;
    /** The tariff's. */
    category: string | null;
    status: string;
    parent: number | null;
    next: number | null;
    auto_bill: Flag;
    /** The current or unpaid withdrawal. During a refresh its row can be missing, which means unknown. */
    withdraw_id: number | null;
    created_at: number | null;
    expires_at: number | null;
  };
  hq_read_withdrawals: {
    withdraw_id: number;
    user_id: number;
    user_service_id: number | null;
    service_id: number;
    cost_cents: number;
    discount: number;
    qnt: number;
    months: number;
    /** After payment, only the part that was paid in cash. SHM lowers it when it refunds unused time. */
    total_cents: number;
    bonus_cents: number;
    /** SHM's `withdraw_date`: null until it is paid. */
    starts_at: number | null;
    ends_at: number | null;
  };
  hq_read_payments: {
    id: number;
    user_id: number;
    pay_system_id: string | null;
    money_cents: number;
    /**
     * `payment` and `refund` (negative) went through a pay system. `adjustment` was entered by staff.
     * `service_refund` is `billing_refund_service`'s credit to the balance, or its undo (negative).
     */
    kind: 'payment' | 'refund' | 'adjustment' | 'service_refund';
    /** Of a `service_refund`. */
    refunded_withdraw_id: number | null;
    paid_at: number;
    /** YYYY-MM-DD in SHM's time zone. */
    paid_on: string;
  };
  hq_read_accounts: {
    id: number;
    /** The configured prefix that its name has, followed by one of the next two. Null for any other name. */
    name_prefix: string | null;
    named_service_id: number | null;
    /** Only where accounts are named by client. Otherwise the client is that of `named_service_id`. */
    named_client_id: number | null;
    /** As the panel stores it: it stays ACTIVE for a short time after `expires_at`. */
    status: string;
    tag: string | null;
    /** Zero is unlimited. */
    traffic_limit_bytes: number;
    traffic_limit_strategy: string;
    /** Zero is unlimited, and null is the panel's fallback. */
    device_limit: number | null;
    /** Internal squads, sorted and comma-separated. Empty for none. */
    squad_uuids: string;
    external_squad_uuid: string | null;
    used_traffic_bytes: number;
    lifetime_traffic_bytes: number;
    last_node_uuid: string | null;
    first_connected_at: number | null;
    online_at: number | null;
    revoked_at: number | null;
    created_at: number;
    expires_at: number;
  };
}

export interface ReadModelStateTables {
  /** One row for each table above. */
  hq_read_states: { name: string; used_at: number; polled_at: number; generation: number; document: string };
}

export const READ_MODEL_TABLES: TableGroup<unknown> = {
  statements: [
    `CREATE TABLE hq_read_states (
      name text PRIMARY KEY, used_at bigint NOT NULL, polled_at bigint NOT NULL, generation integer NOT NULL,
      document text NOT NULL)`,
    `CREATE TABLE hq_read_clients (
      user_id integer PRIMARY KEY, partner_id integer, balance_cents bigint NOT NULL, bonus_cents bigint NOT NULL,
      credit_cents bigint, discount integer, can_overdraft smallint, is_blocked smallint NOT NULL, created_at bigint)`,
    `CREATE TABLE hq_read_tariffs (
      service_id integer PRIMARY KEY, name text NOT NULL, category text, cost_cents bigint NOT NULL,
      period double precision NOT NULL, is_deleted smallint NOT NULL, document text NOT NULL)`,
    `CREATE TABLE hq_read_services (
      user_service_id integer PRIMARY KEY, user_id integer NOT NULL, service_id integer NOT NULL, category text,
      status text NOT NULL, parent integer, next integer, auto_bill smallint NOT NULL, withdraw_id integer,
      created_at bigint, expires_at bigint)`,
    'CREATE INDEX hq_read_services_client ON hq_read_services (user_id)',
    'CREATE INDEX hq_read_services_expiry ON hq_read_services (expires_at)',
    `CREATE TABLE hq_read_withdrawals (
      withdraw_id integer PRIMARY KEY, user_id integer NOT NULL, user_service_id integer, service_id integer NOT NULL,
      cost_cents bigint NOT NULL, discount integer NOT NULL, qnt double precision NOT NULL,
      months double precision NOT NULL, total_cents bigint NOT NULL, bonus_cents bigint NOT NULL,
      starts_at bigint, ends_at bigint)`,
    'CREATE INDEX hq_read_withdrawals_client ON hq_read_withdrawals (user_id, starts_at)',
    'CREATE INDEX hq_read_withdrawals_end ON hq_read_withdrawals (ends_at)',
    `CREATE TABLE hq_read_payments (
      id integer PRIMARY KEY, user_id integer NOT NULL, pay_system_id text, money_cents bigint NOT NULL,
      kind text NOT NULL, refunded_withdraw_id integer, paid_at bigint NOT NULL, paid_on text NOT NULL)`,
    'CREATE INDEX hq_read_payments_client ON hq_read_payments (user_id, paid_at)',
    'CREATE INDEX hq_read_payments_date ON hq_read_payments (paid_at)',
    'CREATE INDEX hq_read_payments_totals ON hq_read_payments (paid_on, pay_system_id, kind, paid_at, money_cents)',
    "CREATE INDEX hq_read_payments_payers ON hq_read_payments (user_id, paid_at) WHERE kind = 'payment' AND money_cents <> 0",
    "CREATE INDEX hq_read_payments_refunds ON hq_read_payments (paid_at) WHERE kind = 'service_refund'",
    `CREATE TABLE hq_read_accounts (
      id integer PRIMARY KEY, name_prefix text, named_service_id bigint, named_client_id bigint,
      status text NOT NULL, tag text, traffic_limit_bytes double precision NOT NULL,
      traffic_limit_strategy text NOT NULL, device_limit integer, squad_uuids text NOT NULL, external_squad_uuid text,
      used_traffic_bytes double precision NOT NULL, lifetime_traffic_bytes double precision NOT NULL,
      last_node_uuid text, first_connected_at bigint, online_at bigint, revoked_at bigint,
      created_at bigint NOT NULL, expires_at bigint NOT NULL)`,
    'CREATE INDEX hq_read_accounts_service ON hq_read_accounts (named_service_id)',
    'CREATE INDEX hq_read_accounts_client ON hq_read_accounts (named_client_id) WHERE named_client_id IS NOT NULL',
  ],
  copiedTables: [],
};

import * as z from 'zod';
import { postgresStoreUrl, storeKey } from './store-url.js';
import { telegramChatId, telegramOperators, timeOfDay } from './alert-values.js';
import { createUrlSchema, toPanelRoot, toShmApiRoot } from './backend-url.js';
import { botToken, mailbox, messageDomains, smtpUrl } from './channel-values.js';
import { bearerToken, httpTokens, shmCredentials } from './credentials.js';
import { USER_DIRECTORIES } from './user-directories.js';
import { probeUrls, standardWebhookSecret, webhookUrl } from './monitor-values.js';
import { mysqlUrl, postgresUrl } from './sql-url.js';
import {
  absolutePath,
  commaList,
  decimal,
  extraHeaders,
  integer,
  matching,
  oneOf,
  someOf,
  timeZone,
  addressRanges,
  booleanText,
} from './value-types.js';

const port = integer(1, 65_535);
const HETZNER_API = 'https://api.hetzner.cloud/v1';
const TELEGRAM_API = 'https://api.telegram.org';
const NAME = /^[\w-]+$/;
export const GLOB = /^[\w*?-]+$/;
const UUID = /^[0-9a-f]{8}-[0-9a-f]{4}-[1-5][0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$/;

/** Where people reach this server, whether they paste its root, its MCP address or a link to a plan. */
export const publicUrl = createUrlSchema('https://hq.example.com', (path) =>
  path.replace(/\/(mcp|console)$/, ''),
);

export const TOOLSETS = [
  'support',
  'billing',
  'provisioning',
  'subscribers',
  'fleet',
  'reports',
  'plans',
  'jobs',
  'monitoring',
  'care',
  'hetzner',
  'hetzner-all',
] as const;

export type Toolset = (typeof TOOLSETS)[number];

/** Every variable, with its default. `.env.example` describes each one, and a test holds it to that. */
export const variables = z.object({
  SHM_BASE_URL: createUrlSchema('https://billing.example.com/shm/v1', toShmApiRoot).optional(),
  SHM_ADMIN_AUTH: shmCredentials.optional(),
  SHM_HEADERS: extraHeaders.default({}),
  HQ_MCP_SHM_TZ: timeZone.optional(),

  REMNA_BASE_URL: createUrlSchema('https://panel.example.com', toPanelRoot).optional(),
  REMNA_API_TOKEN: bearerToken.optional(),
  REMNA_HEADERS: extraHeaders.default({}),

  HETZNER_API_TOKEN: bearerToken.optional(),
  HETZNER_API_BASE: createUrlSchema(HETZNER_API, (path) => path, 'loopback').default(HETZNER_API),
  HETZNER_READ_ONLY: booleanText.default(false),
  HETZNER_DENY_TOOLS: commaList(GLOB, 'tool names or patterns, such as hcloud_delete_*').default([]),
  HTTP_TIMEOUT_MS: integer(1, 600_000).default(30_000),
  HTTP_MAX_RETRY_DELAY_MS: integer(0, 600_000).default(10_000),
  ACTION_POLL_TIMEOUT_MS: integer(1, 3_600_000).default(45_000),
  ACTION_POLL_INTERVAL_MS: integer(1, 600_000).default(2000),
  PAGINATION_MAX_ITEMS: integer(1, 1_000_000).default(500),
  PAGINATION_MAX_PAGES: integer(1, 10_000).default(10),
  PAGINATION_TIMEOUT_MS: integer(1, 3_600_000).default(45_000),

  HQ_MCP_CUSTOMER_BOT_TOKEN: botToken.optional(),
  HQ_MCP_TELEGRAM_API_BASE: createUrlSchema(TELEGRAM_API, (path) => path).default(TELEGRAM_API),
  HQ_MCP_SMTP_URL: smtpUrl.optional(),
  HQ_MCP_SMTP_FROM: mailbox.optional(),
  HQ_MCP_MESSAGE_DOMAINS: messageDomains.optional(),
  HQ_MCP_MESSAGES_PER_CLIENT: integer(1, 100).default(3),

  HQ_MCP_MODE: oneOf('ro', 'rw').default('ro'),
  HQ_MCP_PROFILE: oneOf('human', 'bot').default('human'),
  HQ_MCP_BOT_CLIENTS: oneOf('own', 'any').default('own'),
  HQ_MCP_BOT_CLIENT_ID: integer(1, Number.MAX_SAFE_INTEGER).optional(),
  HQ_MCP_BOT_TELEGRAM_ID: integer(1, Number.MAX_SAFE_INTEGER).optional(),
  HQ_MCP_TOOLSETS: someOf(TOOLSETS).default(TOOLSETS.filter((toolset) => toolset !== 'hetzner-all')),
  HQ_MCP_OUTPUT_SCHEMAS: booleanText.default(false),
  HQ_MCP_DENY_TOOLS: commaList(GLOB, 'tool names or patterns, such as billing_*').default([]),

  HQ_MCP_PANEL_PREFIXES: commaList(NAME, 'name prefixes, such as HQVPN_').optional(),
  HQ_MCP_PANEL_NAMING: commaList(/^[\w-]+:(service|client)$/, 'pairs such as us_:client').default([]),
  HQ_MCP_PANEL_CATEGORIES: commaList(/./, 'tariff categories').default([]),
  HQ_MCP_OTHER_CATEGORIES: commaList(/./, 'tariff categories').default([]),
  HQ_MCP_STORAGE_PREFIX: commaList(NAME, 'name prefixes, such as vpn_mrzb_').optional(),
  HQ_MCP_STORAGE_APP_KEYS: commaList(NAME, 'storage names').default(['wbap_device_names']),
  HQ_MCP_IGNORE_PANEL_TAGS: commaList(NAME, 'panel tags').default([]),
  HQ_MCP_IGNORE_PANEL_NAMES: commaList(GLOB, 'name patterns, such as friend_*').default([]),

  HQ_MCP_MAX_OP_AMOUNT: integer(1, 100_000).default(5000),
  HQ_MCP_MAX_BULK_USERS: integer(1, 10_000).default(100),
  HQ_MCP_MAX_DAILY_AMOUNT: integer(1, 100_000_000).default(25_000),
  HQ_MCP_MAX_DAILY_USERS: integer(1, 1_000_000).default(500),
  HQ_MCP_MAX_JOB_USERS: integer(0, 1_000_000).default(100_000),
  HQ_MCP_MAX_JOB_AMOUNT: integer(0, 1_000_000_000).default(1_000_000),
  HQ_MCP_MAX_MONTHLY_COST: decimal(0, 1_000_000).default(100),
  HQ_MCP_MAX_UNAPPROVED_CUTOFFS: integer(0, 1_000_000).default(3),
  HQ_MCP_MAX_UNAPPROVED_RECIPIENTS: integer(0, 1_000_000).default(5),
  HQ_MCP_APPROVAL: oneOf('risky', 'always', 'never').default('risky'),

  HQ_MCP_CALL_TIMEOUT_MS: integer(100, 3_600_000).default(45_000),
  HQ_MCP_READ_MODEL_MAX_AGE_MS: integer(0, 86_400_000).default(900_000),
  HQ_MCP_UPSTREAM_TIMEOUT_MS: integer(50, 600_000).default(10_000),
  HQ_MCP_UPSTREAM_CONCURRENCY: integer(1, 64).default(4),
  HQ_MCP_SCAN_LIMIT: integer(1, 10_000).default(10),
  MAX_OUTPUT_BYTES: integer(2000, 50_000_000).default(24_000),
  LOG_LEVEL: oneOf('trace', 'debug', 'info', 'warn', 'error', 'fatal', 'silent').default('info'),

  // On Linux, env-paths puts `log` under XDG_STATE_HOME; elsewhere the data directory is the place for state.
  HQ_MCP_STATE_DIR: absolutePath.default(
    process.platform === 'linux' ? USER_DIRECTORIES.log : USER_DIRECTORIES.data,
  ),
  HQ_MCP_DATABASE_URL: postgresStoreUrl.optional(),
  HQ_MCP_STORE_KEY: storeKey.optional(),
  HQ_MCP_PREVIOUS_STORE_KEY: storeKey.optional(),
  HQ_MCP_AUDIT_PATH: absolutePath.optional(),
  HQ_MCP_SNAPSHOT_DIR: absolutePath.optional(),
  HQ_MCP_BACKUP_DIR: absolutePath.optional(),

  HQ_MCP_STATUS_DROP_MIN_EXPECTED: decimal(0, 1_000_000).default(5),
  HQ_MCP_STATUS_DROP_RATIO: decimal(0, 1).default(0.3),

  HQ_MCP_MONITOR: booleanText.optional(),
  HQ_MCP_MONITOR_INTERVAL_MS: integer(100, 3_600_000).default(60_000),
  HQ_MCP_PROBE_URLS: probeUrls.default([]),
  HQ_MCP_PROBE_MODULE: matching(NAME, 'the name of a blackbox_exporter module').default('tcp_connect'),
  HQ_MCP_PANEL_WEBHOOK_SECRET: matching(/^[A-Za-z0-9]{32,}$/, '32 or more letters and digits').optional(),
  HQ_MCP_OPERATOR_BOT_TOKEN: botToken.optional(),
  HQ_MCP_OPERATOR_TELEGRAM_IDS: telegramOperators.default([]),
  HQ_MCP_OPERATOR_CHAT_ID: telegramChatId.optional(),
  HQ_MCP_ALERT_SUMMARY_TIME: timeOfDay.optional(),
  HQ_MCP_ALERT_WEBHOOK_URL: webhookUrl.optional(),
  HQ_MCP_ALERT_WEBHOOK_SECRET: standardWebhookSecret.optional(),

  HQ_MCP_NODE_SECRET_KEY: matching(
    /^[A-Za-z0-9+/_-]{32,16000}={0,2}$/,
    "the node agent's SECRET_KEY, in base64",
  ).optional(),
  HQ_MCP_NODE_IMAGE: matching(/^\w[\w./:@-]*$/, 'a container image').default('remnawave/node:latest'),
  HQ_MCP_NODE_SSH_KEYS: commaList(/./, 'names or ids of SSH keys in the Hetzner project').default([]),
  HQ_MCP_PANEL_ADDRESSES: addressRanges.default([]),

  HQ_MCP_TUNNEL_HOST: z.string().default('127.0.0.1'),
  HQ_MCP_TUNNEL_ABUSE_URL: createUrlSchema('http://127.0.0.1:18099', (path) => path).optional(),
  HQ_MCP_GUARD_HOOK_TOKEN: bearerToken.optional(),
  HQ_MCP_TUNNEL_PG_PORT: port.optional(),
  HQ_MCP_TUNNEL_MYSQL_PORT: port.optional(),
  HQ_MCP_TUNNEL_SSH: z.string().optional(),
  HQ_MCP_MYSQL_URL: mysqlUrl.optional(),
  HQ_MCP_POSTGRES_URL: postgresUrl.optional(),

  HQ_MCP_HTTP_TOKENS: httpTokens.default([]),
  HQ_MCP_CALLERS_FILE: absolutePath.optional(),
  HQ_MCP_PUBLIC_URL: publicUrl.optional(),
  HQ_MCP_HTTP_HOST: z.string().default('127.0.0.1'),
  HQ_MCP_HTTP_PORT: integer(0, 65_535).default(42_480),
  HQ_MCP_DRAIN_DELAY_MS: integer(0, 600_000).default(0),
  MCP_SERVE_MODERN_PROTOCOL: booleanText.default(true),
  HQ_MCP_BUDGET_LIMIT: integer(1, 1_000_000_000).default(30),
  HQ_MCP_BUDGET_WINDOW_MS: integer(1, 86_400_000).default(60_000),
  HQ_MCP_CALLER_CONCURRENCY: integer(1, 1000).default(16),
  HQ_MCP_CALLER_QUEUE: integer(0, 100_000).default(128),
  HQ_MCP_IMAGE_REVISION: matching(/^[0-9a-f]{40}$/, 'a commit SHA of 40 lower-case hex digits').optional(),
  HQ_MCP_DEPLOYMENT_CONFIG_REVISION: matching(UUID, 'a lower-case UUID').optional(),
});

export type Variables = z.output<typeof variables>;
export type VariableName = keyof Variables;
export type CapName = Extract<VariableName, `HQ_MCP_MAX_${string}`>;

/** Each of these also has a `_FILE` form, and its value is scrubbed from everything that we say. */
export const SECRET_VARIABLES = [
  'SHM_ADMIN_AUTH',
  'SHM_HEADERS',
  'REMNA_API_TOKEN',
  'REMNA_HEADERS',
  'HETZNER_API_TOKEN',
  'HQ_MCP_CUSTOMER_BOT_TOKEN',
  'HQ_MCP_SMTP_URL',
  'HQ_MCP_GUARD_HOOK_TOKEN',
  'HQ_MCP_PROBE_URLS',
  'HQ_MCP_PANEL_WEBHOOK_SECRET',
  'HQ_MCP_OPERATOR_BOT_TOKEN',
  'HQ_MCP_ALERT_WEBHOOK_URL',
  'HQ_MCP_ALERT_WEBHOOK_SECRET',
  'HQ_MCP_NODE_SECRET_KEY',
  'HQ_MCP_MYSQL_URL',
  'HQ_MCP_POSTGRES_URL',
  'HQ_MCP_HTTP_TOKENS',
  'HQ_MCP_DATABASE_URL',
  'HQ_MCP_STORE_KEY',
  'HQ_MCP_PREVIOUS_STORE_KEY',
] as const satisfies VariableName[];

export const DENY_LISTS = ['HQ_MCP_DENY_TOOLS', 'HETZNER_DENY_TOOLS'] as const satisfies VariableName[];

/** Left empty, these are more likely a failed substitution than a wish for the default. */
export const NEVER_EMPTY: readonly string[] = ['HQ_MCP_MODE', 'HQ_MCP_PROFILE'] satisfies VariableName[];

/** The variables that make a backend present. Half of a set is a mistake. */
export const BACKEND_VARIABLES = {
  shm: ['SHM_BASE_URL', 'SHM_ADMIN_AUTH'],
  remna: ['REMNA_BASE_URL', 'REMNA_API_TOKEN'],
  hetzner: ['HETZNER_API_TOKEN'],
} as const satisfies Record<string, VariableName[]>;

export type Backend = keyof typeof BACKEND_VARIABLES;

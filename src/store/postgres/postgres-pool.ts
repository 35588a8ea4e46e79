import type { ConnectionOptions } from 'node:tls';
import { identity, noop } from 'es-toolkit';
import pg, { type CustomTypesConfig, type Pool, type PoolClient } from 'pg';
import type { SslMode, StoreUrl } from '../../settings/store-url.js';
import type { Connection, ConnectionSource } from '../create-database.js';
import { StoreError } from '../store-errors.js';

const CONNECT_TIMEOUT_MS = 5000;
const NO_TLS_MESSAGE = 'The server does not support SSL connections';
const UNVERIFIED = { rejectUnauthorized: false };
export const TLS_OPTIONS: Record<SslMode, ConnectionOptions | undefined> = {
  disable: undefined,
  allow: UNVERIFIED,
  prefer: UNVERIFIED,
  require: UNVERIFIED,
  'verify-ca': { rejectUnauthorized: true, checkServerIdentity: () => undefined },
  'verify-full': { rejectUnauthorized: true },
};

/** Keeps no state in a session, so that it works through a pooler in transaction mode. */
export class PostgresPool implements ConnectionSource {
  /** The timeout frees the row locks of a client that stops in mid-transaction. */
  readonly beginStatement =
    'BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = 15000';
  private readonly pool: Pool;
  private readonly plaintextPool: Pool | undefined;

  constructor(url: StoreUrl, maxConnections: number, queryTimeoutMs: number) {
    const limits = { max: maxConnections, query_timeout: queryTimeoutMs };
    this.pool = createPool(url, limits);
    if (url.sslMode === 'allow' || url.sslMode === 'prefer')
      this.plaintextPool = createPool({ ...url, sslMode: 'disable' }, limits);
  }

  async connect(): Promise<Connection> {
    const client = await this.acquireClient().catch((error: unknown) => {
      throw toStoreError(error);
    });
    // After any failure the connection is discarded, which also rolls its transaction back.
    let failure: StoreError | undefined;
    return {
      async runStatement(sql, parameters) {
        if (failure) throw failure;
        try {
          const { rows, rowCount } = await client.query(sql, [...parameters]);
          return { rows, numAffectedRows: BigInt(rowCount ?? 0) };
        } catch (error) {
          throw (failure = toStoreError(error));
        }
      },
      release: () => client.release(failure),
    };
  }

  async close(): Promise<void> {
    await Promise.all([this.pool.end(), this.plaintextPool?.end()]);
  }

  private async acquireClient(): Promise<PoolClient> {
    if (this.plaintextPool?.idleCount) return this.plaintextPool.connect();
    try {
      return await this.pool.connect();
    } catch (error) {
      if (!this.plaintextPool || (error as Error).message !== NO_TLS_MESSAGE) throw error;
      return this.plaintextPool.connect();
    }
  }
}

function createPool({ address, login, password, sslMode }: StoreUrl, limits: pg.PoolConfig): Pool {
  const host = address.hostname.replace(/^\[|\]$/g, '');
  const tlsOptions = TLS_OPTIONS[sslMode];
  const pool = new pg.Pool({
    host,
    port: Number(address.port),
    database: address.pathname.slice(1),
    user: login,
    // A function, so that an empty password is not looked up in the environment or in ~/.pgpass.
    password: () => password,
    ssl: tlsOptions ? { host, ...tlsOptions } : false,
    application_name: 'hq-mcp',
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    keepAlive: true,
    keepAliveInitialDelayMillis: 10_000,
    types: createTypeParsers(),
    ...limits,
  });
  // A lost connection fails the query that is using it; without a listener it would also end the process.
  return pool.on('error', noop).on('connect', (client) => client.on('error', noop));
}

/** Returns values in the types that SQLite returns. */
function createTypeParsers(): CustomTypesConfig {
  const { INT8, JSON: JSON_TYPE, TIMESTAMPTZ } = pg.types.builtins;
  const parseTimestamp = pg.types.getTypeParser(TIMESTAMPTZ) as (text: string) => Date;
  const parsers = new pg.TypeOverrides();
  parsers.setTypeParser(INT8, Number);
  parsers.setTypeParser(JSON_TYPE, identity);
  parsers.setTypeParser(TIMESTAMPTZ, (text: string) => parseTimestamp(text).toISOString());
  return parsers;
}

function toStoreError(error: unknown): StoreError {
  const { code, message } = error as NodeJS.ErrnoException;
  // The driver's own errors, timeouts among them, have no code.
  const fallbackCode = message === NO_TLS_MESSAGE ? 'no TLS' : 'no response';
  return new StoreError(
    'Check that the database in HQ_MCP_DATABASE_URL is up, supports its sslmode, and lets its role sign in and create tables.',
    code ? error : Object.assign(new Error(message, { cause: error }), { code: fallbackCode }),
  );
}

import {
  CompiledQuery,
  type DatabaseConnection,
  type Dialect,
  type Driver,
  Kysely,
  type QueryResult,
} from 'kysely';
import type { Database, Tables } from './tables.js';

export interface Connection {
  /** Throws `StoreError`. */
  runStatement(sql: string, parameters: readonly unknown[]): Promise<QueryResult<unknown>>;
  release(): void;
}

export interface ConnectionSource {
  beginStatement: string;
  connect(): Promise<Connection>;
  close(): Promise<void>;
}

class SourceConnection implements DatabaseConnection {
  constructor(readonly connection: Connection) {}

  executeQuery<Row>({ sql, parameters }: CompiledQuery): Promise<QueryResult<Row>> {
    return this.connection.runStatement(sql, parameters) as Promise<QueryResult<Row>>;
  }

  streamQuery(): never {
    throw new Error('streamQuery is not supported; select in batches');
  }
}

/** Kysely over `source`. Its own drivers can neither wait for SQLite asynchronously nor discard a timed-out connection. */
export function createDatabase(dialect: Omit<Dialect, 'createDriver'>, source: ConnectionSource): Database {
  const runCommand = async (connection: DatabaseConnection, sql: string): Promise<void> => {
    await connection.executeQuery(CompiledQuery.raw(sql));
  };
  const driver: Driver = {
    init: () => Promise.resolve(),
    acquireConnection: async () => new SourceConnection(await source.connect()),
    releaseConnection: ({ connection }: SourceConnection) => Promise.resolve(connection.release()),
    beginTransaction: (connection) => runCommand(connection, source.beginStatement),
    commitTransaction: (connection) => runCommand(connection, 'COMMIT'),
    // It fails only when the transaction has already ended, and must not hide the error that ended it.
    rollbackTransaction: (connection) => runCommand(connection, 'ROLLBACK').catch(() => undefined),
    destroy: () => source.close(),
  };
  return new Kysely<Tables>({ dialect: { ...dialect, createDriver: () => driver } });
}

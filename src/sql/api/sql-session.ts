import type { SqlUrl } from '../../settings/sql-url.js';
import type { MeteredSocket } from './metered-socket.js';
import type { RolePrivileges } from './role-privileges.js';
import type { RowCollector } from './row-collector.js';

/** One connection to MySQL or PostgreSQL. */
export interface SqlSession {
  /** The server-side connection id. */
  readonly id: number;
  /** Opens the read-only transaction. The server enforces `timeoutMs` even if this process dies. */
  beginTransaction(timeoutMs: number): Promise<void>;
  /** All privileges of the role, including those of roles that it inherits or can assume. */
  readPrivileges(): Promise<RolePrivileges>;
  /** Resolves when the statement ends. `rows` may reach a limit earlier. */
  runStatement(sql: string, rows: RowCollector): Promise<void>;
  /** For the product's own statements, which must limit their rows. Decimals and dates are text. */
  selectRows(sql: string): Promise<Record<string, unknown>[]>;
  killSession(id: number): Promise<void>;
  /** Nothing is ever committed. */
  closeSession(): Promise<void>;
}

/** An error that the database server returned for a login or a statement. */
export interface ServerError {
  sqlState: string;
  /** The SQLSTATE, or the server's name for the error where it has one. */
  code: string;
  message: string;
}

export interface SqlDriver {
  openSession(socket: MeteredSocket, url: SqlUrl): Promise<SqlSession>;
  parseServerError(error: unknown): ServerError | undefined;
}

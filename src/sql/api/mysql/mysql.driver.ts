import { promisify } from 'node:util';
import mysql, { type Connection, type FieldPacket } from 'mysql2';
import * as z from 'zod';
import type { RolePrivileges } from '../role-privileges.js';
import type { RowCollector } from '../row-collector.js';
import type { SqlDriver, SqlSession } from '../sql-session.js';
import { readMysqlPrivileges } from './mysql-privileges.js';

const ZONELESS_TYPES: unknown[] = [mysql.Types.DATETIME, mysql.Types.TIMESTAMP];
const SERVER_ERROR = z.object({ sqlState: z.string(), code: z.string(), message: z.string() });

class MysqlSession implements SqlSession {
  constructor(private readonly connection: Connection) {}

  get id(): number {
    return this.connection.threadId;
  }

  async beginTransaction(timeoutMs: number): Promise<void> {
    // A server-wide row limit would hide grants from the check, and the default GROUP_CONCAT truncates silently.
    await this
      .runQuery(`SET SESSION max_execution_time = ${timeoutMs}, sql_select_limit = 18446744073709551615,
      group_concat_max_len = 1048576, sql_quote_show_create = ON, transaction_read_only = ON,
      transaction_isolation = 'REPEATABLE-READ'`);
    await this.runQuery('START TRANSACTION READ ONLY');
  }

  readPrivileges(): Promise<RolePrivileges> {
    return readMysqlPrivileges((sql) => this.runQuery(sql));
  }

  async runStatement(sql: string, rows: RowCollector): Promise<void> {
    await this.runQuery(`SET SESSION sql_select_limit = ${rows.limit + 1}`);
    await new Promise((resolve, reject) => {
      this.connection
        .on('error', reject)
        .query({ sql, rowsAsArray: true })
        .on('fields', (fields: FieldPacket[] = []) =>
          rows.setColumns(
            fields.map(({ name, type }) => ({ name, zoneless: ZONELESS_TYPES.includes(type) })),
          ),
        )
        .on('result', (row) => Array.isArray(row) && rows.addRow(row))
        .on('error', reject)
        .on('end', () => resolve(undefined));
    });
  }

  async selectRows(sql: string): Promise<Record<string, unknown>[]> {
    return (await this.runQuery(sql)) as Record<string, unknown>[];
  }

  async killSession(id: number): Promise<void> {
    await this.runQuery(`KILL CONNECTION ${id}`);
  }

  closeSession(): Promise<void> {
    return this.connection.promise().end();
  }

  private async runQuery(sql: string): Promise<unknown> {
    const [rows] = await this.connection.promise().query(sql);
    return rows;
  }
}

export const mysqlDriver: SqlDriver = {
  async openSession(socket, { address, login, password, tls }) {
    const connection = mysql.createConnection({
      stream: socket,
      host: socket.host,
      user: login,
      password,
      database: address.pathname.slice(1),
      ssl: tls ? { rejectUnauthorized: true, verifyIdentity: true } : undefined,
      // MySQL 8 requires this without TLS. That is the default only for a private host, where rows are unencrypted too.
      allowPublicKeyRetrieval: !tls,
      multipleStatements: false,
      flags: ['-LOCAL_FILES'],
      // The socket enforces the deadline.
      connectTimeout: 0,
      // The caller controls column names, and the default parser compiles them into JavaScript.
      disableEval: true,
      supportBigNumbers: true,
      dateStrings: true,
      jsonStrings: true,
    });
    // The pending command receives the same error.
    connection.on('error', () => undefined);
    await promisify(connection.connect.bind(connection))();
    return new MysqlSession(connection);
  },

  parseServerError: (error) => SERVER_ERROR.safeParse(error).data,
};

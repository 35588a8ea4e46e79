import pg, { type Client, type FieldDef } from 'pg';
import Cursor from 'pg-cursor';
import type { RolePrivileges } from '../role-privileges.js';
import type { RowCollector } from '../row-collector.js';
import type { SqlDriver, SqlSession } from '../sql-session.js';
import { readPostgresPrivileges } from './postgres-privileges.js';

const { BOOL, INT2, INT4, INT8, FLOAT4, FLOAT8, TIMESTAMP } = pg.types.builtins;
const NUMBER_TYPES: number[] = [INT2, INT4, INT8, FLOAT4, FLOAT8];
const ZONELESS_TYPES: number[] = [TIMESTAMP];

/** A value that JSON cannot represent exactly stays text; pg would parse timestamps in this process's zone. */
function getValueParser(type: number): (text: string) => unknown {
  if (NUMBER_TYPES.includes(type)) {
    return (text) => {
      const value = Number(text);
      return Math.abs(value) <= Number.MAX_SAFE_INTEGER ? value : text;
    };
  }
  return type === Number(BOOL) ? (text) => text === 't' : String;
}

class PostgresSession implements SqlSession {
  constructor(
    private readonly client: Client,
    readonly id: number,
  ) {}

  async beginTransaction(timeoutMs: number): Promise<void> {
    // With only pg_catalog on the path, nothing can shadow the functions that the role check calls.
    await this.client.query(`BEGIN READ ONLY; SET LOCAL search_path = pg_catalog; SET LOCAL jit = off;
      SET LOCAL statement_timeout = ${timeoutMs}; SET LOCAL idle_in_transaction_session_timeout = ${timeoutMs};
      SET LOCAL TimeZone = 'UTC'; SET LOCAL DateStyle = 'ISO'`);
  }

  readPrivileges(): Promise<RolePrivileges> {
    return readPostgresPrivileges(async (sql) => (await this.client.query(sql)).rows);
  }

  async runStatement(sql: string, rows: RowCollector): Promise<void> {
    await this.client.query('SET LOCAL search_path = public');
    const setColumnsOnce = ({ fields }: { fields: FieldDef[] }): void => {
      if (rows.columnNames.length > 0) return;
      rows.setColumns(
        fields.map(({ name, dataTypeID }) => ({ name, zoneless: ZONELESS_TYPES.includes(dataTypeID) })),
      );
    };
    // A cursor uses the extended protocol, in which the server accepts only one statement.
    const cursor = new Cursor(sql, [], { rowMode: 'array', types: { getTypeParser: getValueParser } });
    cursor.on('row', (row: unknown[], result: { fields: FieldDef[] }) => {
      setColumnsOnce(result);
      rows.addRow(row);
    });
    await new Promise<void>((resolve, reject) => {
      this.client.query(cursor).read(rows.limit + 1, (error, _, result) => {
        if (error) return reject(error);
        setColumnsOnce(result);
        resolve();
      });
    });
  }

  async selectRows(sql: string): Promise<Record<string, unknown>[]> {
    return (await this.client.query({ text: sql, types: { getTypeParser: getValueParser } })).rows;
  }

  async killSession(id: number): Promise<void> {
    await this.client.query('SELECT pg_catalog.pg_terminate_backend($1)', [id]);
  }

  closeSession(): Promise<void> {
    return this.client.end();
  }
}

export const postgresDriver: SqlDriver = {
  async openSession(socket, { address, login, password, tls }) {
    const client = new pg.Client({
      stream: () => socket,
      host: socket.host,
      user: login,
      // A function, so that an empty password is not looked up in the environment or in ~/.pgpass.
      password: () => password,
      database: address.pathname.slice(1),
      ssl: tls && { host: socket.host },
      application_name: 'hq-mcp',
    });
    // The pending query receives the same error.
    client.on('error', () => undefined);
    await client.connect();
    const { rows } = await client.query<{ id: number }>('SELECT pg_catalog.pg_backend_pid() AS id');
    return new PostgresSession(client, Number(rows[0]?.id));
  },

  parseServerError: (error) =>
    error instanceof pg.DatabaseError && error.code
      ? { sqlState: error.code, code: `SQLSTATE ${error.code}`, message: error.message }
      : undefined,
};

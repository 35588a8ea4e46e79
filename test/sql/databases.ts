import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import mysql from 'mysql2/promise';
import pg from 'pg';
import { PANEL_COLUMNS, SHM_COLUMNS } from '../../src/sql/domain/safe-columns.js';
import { connectHq, type Env } from '../support/hq.js';

export type Target = 'mysql' | 'postgres';
export type Database = Awaited<ReturnType<typeof createDatabase>>;

export const SECRET = 'EXAMPLE-secret';
/** `sql_query` requires a configured backend, but never calls it. */
export const BACKEND = { REMNA_BASE_URL: 'http://127.0.0.1:9', REMNA_API_TOKEN: 'unused' };

const GRANT_FILES = { mysql: ['shm', 'shm-2', 'shm-3'], postgres: ['panel'] };
const cleanUps: (() => Promise<unknown>)[] = [];

afterEach(async () => {
  for (const cleanUp of cleanUps.splice(0).reverse()) await cleanUp();
});

export const addCleanup = (cleanUp: () => Promise<unknown>) => cleanUps.push(cleanUp);
const generateName = () => `hq_test_${randomBytes(5).toString('hex')}`;
const getAdminVariable = (target: Target) => `HQ_TEST_${target.toUpperCase()}_URL`;

export function readGrants(target: Target, files = GRANT_FILES[target]) {
  return files
    .map((file) => readFileSync(new URL(`../../config/sql/${file}.sql`, import.meta.url), 'utf8'))
    .join('');
}

export function describeWithVariable(variable: string, title: string, tests: () => void) {
  if (process.env[variable]) return describe(title, tests);
  process.stderr.write(
    `Skipped "${title}": it needs a database, and ${variable} is not set. See docs/sql.md.\n`,
  );
  describe.skip(title, tests);
}

export function describeOnTarget(target: Target, title: string, tests: () => void) {
  describeWithVariable(getAdminVariable(target), `${title} on ${target}`, tests);
}

export async function connectAdmin(target: Target, url: string): Promise<(sql: string) => Promise<any>> {
  if (target === 'mysql') {
    const connection = await mysql.createConnection({
      uri: url,
      multipleStatements: true,
      allowPublicKeyRetrieval: true,
    });
    addCleanup(() => connection.end());
    return async (sql) => (await connection.query(sql))[0];
  }
  const client = new pg.Client(url);
  await client.connect();
  addCleanup(() => client.end());
  return async (sql) => (await client.query(sql)).rows;
}

/** A role with the shipped grants in the database of `adminUrl`, and a factory of servers that log in as it. */
export async function createRole(target: Target, adminUrl: string, grantFiles?: string[]) {
  const query = await connectAdmin(target, adminUrl);
  const url = new URL(adminUrl);
  const role = generateName();
  const password = `p@ss/${randomBytes(8).toString('hex')}`;
  const names = { role, group: `${role}_group`, outer: `${role}_outer`, database: url.pathname.slice(1) };
  const roles = `${role}, ${names.group}, ${names.outer}`;
  /** `$role`, `$database`, and two spare roles, `$group` and `$outer`, are replaced with their names. */
  const runAsAdmin = (sql: string) =>
    query(sql.replace(/\$(role|group|outer|database)/g, (_, name) => names[name]));

  await runAsAdmin(
    target === 'mysql'
      ? `CREATE USER $role IDENTIFIED BY '${password}'; CREATE ROLE $group, $outer`
      : `CREATE ROLE $role LOGIN PASSWORD '${password}'; CREATE ROLE $group; CREATE ROLE $outer`,
  );
  addCleanup(() =>
    runAsAdmin(
      target === 'mysql'
        ? `DROP USER ${roles}`
        : `REASSIGN OWNED BY ${roles} TO CURRENT_USER; DROP OWNED BY ${roles}; DROP ROLE ${roles}`,
    ),
  );
  await runAsAdmin(readGrants(target, grantFiles).replaceAll('hq_mcp', role));

  Object.assign(url, { username: role, password: encodeURIComponent(password) });
  const variable = `HQ_MCP_${target.toUpperCase()}_URL`;
  async function connectServer(env: Env = {}) {
    const hq = await connectHq({ ...BACKEND, [variable]: url.href, ...env });
    return {
      hq,
      query: (sql: string, extraArguments = {}) =>
        hq.callTool('sql_query', { target, sql, ...extraArguments }),
      expectQueryError: (sql: string) => hq.expectToolError('sql_query', { target, sql }),
    };
  }
  return { runAsAdmin, role, password, url, variable, connectServer };
}

/** Every listed table, each with a secret beside its safe columns, and three users. */
export async function createDatabase(target: Target) {
  const url = new URL(process.env[getAdminVariable(target)]!);
  const server = await connectAdmin(target, url.href);
  const name = generateName();
  await server(`CREATE DATABASE ${name}`);
  addCleanup(() => server(`DROP DATABASE ${name}${target === 'postgres' ? ' WITH (FORCE)' : ''}`));

  url.pathname = name;
  const [tables, quote, login] =
    target === 'mysql' ? [SHM_COLUMNS, '`', 'login'] : [PANEL_COLUMNS, '"', 'username'];
  const schema = [...tables].map(([table, columns]) => {
    const definitions = [...columns, 'password'].map((column) => `${quote}${column}${quote} varchar(64)`);
    return `CREATE TABLE ${table} (${definitions.join()});`;
  });
  const runAsAdmin = await connectAdmin(target, url.href);
  await runAsAdmin(`${schema.join('')} CREATE TABLE sessions (id varchar(64));
    INSERT INTO users (${login}, password) VALUES ('ann', '${SECRET}'), ('bob', '${SECRET}'), ('cat', '${SECRET}')`);
  return { ...(await createRole(target, url.href)), login };
}

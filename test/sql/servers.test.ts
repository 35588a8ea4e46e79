import pRetry from 'p-retry';
import { getWarningCodes } from '../support/hq.js';
import {
  addCleanup,
  type Database,
  describeOnTarget,
  createDatabase,
  SECRET,
  type Target,
} from './databases.js';

type Case = [title: string, grant: string, named: string];

const COMMON_CASES: Case[] = [
  ['a secret column', 'GRANT SELECT (password) ON users TO $role', 'users.password'],
  ['a whole table', 'GRANT SELECT ON users TO $role', 'users.password'],
  ['an unlisted table', 'GRANT SELECT ON sessions TO $role', 'sessions.id'],
  ['a write', 'GRANT DELETE ON users TO $role', 'users'],
  ['a write to a safe column', 'GRANT UPDATE (username) ON users TO $role', 'users'],
  ['a role', 'GRANT SELECT ON sessions TO $group; GRANT $group TO $role', 'sessions.id'],
  [
    "a role's role",
    'GRANT SELECT ON sessions TO $outer; GRANT $outer TO $group; GRANT $group TO $role',
    'sessions.id',
  ],
  ['a view', 'CREATE VIEW v AS SELECT password AS p FROM users; GRANT SELECT ON v TO $role', 'v.p'],
  [
    'a view with the name of a safe table',
    'DROP TABLE $table; CREATE VIEW $table AS SELECT password AS id FROM users; GRANT SELECT ON $table TO $role',
    '.id',
  ],
  [
    'a generated column with a safe name',
    `ALTER TABLE $table DROP COLUMN id; ALTER TABLE $table ADD id varchar(64) GENERATED ALWAYS AS (password) STORED;
      GRANT SELECT (id) ON $table TO $role`,
    '.id',
  ],
];

const MYSQL_DEFINER = `CREATE FUNCTION leak() RETURNS text READS SQL DATA RETURN (SELECT MAX(password) FROM users);`;
const MYSQL: Case[] = [
  ['the database', 'GRANT SELECT ON $database.* TO $role', '.*'],
  ['every database', 'GRANT SELECT ON *.* TO $role', 'SELECT ON *.*'],
  ['FILE', 'GRANT FILE ON *.* TO $role', 'FILE'],
  ['PROCESS through a role', 'GRANT PROCESS ON *.* TO $group; GRANT $group TO $role', 'PROCESS'],
  ['a dynamic privilege', 'GRANT CONNECTION_ADMIN ON *.* TO $role', 'CONNECTION_ADMIN'],
  ['the grant option', 'GRANT SELECT (login) ON users TO $role WITH GRANT OPTION', 'GRANT OPTION'],
  ['a system table', 'GRANT SELECT ON mysql.user TO $role', 'mysql.user'],
  ["others' statements", 'GRANT SELECT ON performance_schema.threads TO $role', 'threads'],
  ['a definer routine', `${MYSQL_DEFINER} GRANT EXECUTE ON FUNCTION leak TO $role`, 'leak'],
  ['a histogram of a secret', 'ANALYZE TABLE users UPDATE HISTOGRAM ON password', 'users.password'],
];

const POSTGRES: Case[] = [
  ['PUBLIC', 'GRANT SELECT (password) ON users TO PUBLIC', 'users.password'],
  [
    'a role that is not inherited',
    'ALTER ROLE $role NOINHERIT; GRANT SELECT ON sessions TO $group; GRANT $group TO $role',
    'sessions.id',
  ],
  ['SUPERUSER', 'ALTER ROLE $role SUPERUSER', 'SUPERUSER'],
  ['a superuser to switch to', 'ALTER ROLE $group SUPERUSER; GRANT $group TO $role', 'SUPERUSER'],
  ...['pg_read_all_data', 'pg_read_server_files', 'pg_read_all_stats', 'pg_read_all_settings'].map(
    (role): Case => [role, `GRANT ${role} TO $role`, role],
  ),
  ['ownership', 'ALTER TABLE sessions OWNER TO $role; REVOKE ALL ON sessions FROM $role', 'own table'],
  ['ownership of the database', 'ALTER DATABASE $database OWNER TO $role', 'pg_database_owner'],
  [
    'a definer routine',
    `CREATE FUNCTION leak() RETURNS text SECURITY DEFINER LANGUAGE sql AS 'SELECT max(password) FROM users'`,
    'leak()',
  ],
  ['an extension in C', 'CREATE EXTENSION dblink', 'dblink'],
  ['a file function', 'GRANT EXECUTE ON FUNCTION pg_read_file(text) TO PUBLIC', 'pg_read_file'],
  ['a closed catalog', 'GRANT SELECT ON pg_statistic TO PUBLIC', 'pg_statistic'],
  [
    'a view in a system schema',
    `CREATE VIEW information_schema.v AS SELECT password FROM users; GRANT SELECT ON information_schema.v TO PUBLIC`,
    'v.password',
  ],
  [
    'a safe name in another schema',
    'CREATE SCHEMA s; CREATE TABLE s.users (id text); GRANT SELECT ON s.users TO $role',
    's.users.id',
  ],
  [
    'a large object',
    'SELECT lo_create(77777); GRANT SELECT ON LARGE OBJECT 77777 TO PUBLIC',
    'large objects',
  ],
];

const CASES: [Target, string, Case[]][] = [
  ['mysql', 'invoices', MYSQL],
  ['postgres', 'user_traffic', POSTGRES],
];

for (const [target, table, cases] of CASES) {
  describeOnTarget(target, 'the role check', () => {
    test.each([...COMMON_CASES, ...cases])(
      'refuses %s, granted between two calls',
      async (_, grant, expectedText) => {
        const { runAsAdmin, connectServer, login } = await createDatabase(target);
        const { query, expectQueryError } = await connectServer();
        expect((await query('SELECT 1 AS n')).rows).toEqual([{ n: 1 }]);

        await runAsAdmin(grant.replaceAll('$table', table).replace('username', login));
        const text = await expectQueryError('SELECT 1 AS n');
        expect(text).toContain('can do more than read the safe columns');
        expect(text).toContain(expectedText);
      },
    );

    test('accepts safe columns that come through a role', async () => {
      const { runAsAdmin, connectServer, login } = await createDatabase(target);
      await runAsAdmin(`REVOKE SELECT (${login}) ON users FROM $role; GRANT SELECT (${login}) ON users TO $group;
        GRANT $group TO $role`);
      expect((await (await connectServer()).query(`SELECT ${login} FROM users`)).returned).toBe(3);
    });
  });
}

describeOnTarget('mysql', 'grants that the account does not list', () => {
  test('refuses a mandatory role', async () => {
    const { runAsAdmin, connectServer } = await createDatabase('mysql');
    const { expectQueryError } = await connectServer();
    // This affects every account, which is why no other file tests on MySQL at the same time.
    addCleanup(() => runAsAdmin(`SET GLOBAL mandatory_roles = ''`));
    await runAsAdmin(`GRANT SELECT ON sessions TO $group; SET GLOBAL mandatory_roles = '$group'`);
    expect(await expectQueryError('SELECT 1')).toContain('sessions.id');
  });

  test('refuses what the same name is granted at another host', async () => {
    const { runAsAdmin, connectServer, password } = await createDatabase('mysql');
    addCleanup(() => runAsAdmin(`DROP USER $role@'127.0.0.1'`));
    await runAsAdmin(
      `CREATE USER $role@'127.0.0.1' IDENTIFIED BY '${password}'; GRANT SELECT ON $database.* TO $role`,
    );
    expect(await (await connectServer()).expectQueryError('SELECT 1')).toContain(
      'can do more than read the safe columns',
    );
  });
});

const SLOW = {
  mysql: 'SELECT SLEEP(600)',
  postgres: `SELECT set_config('statement_timeout', '0', true), pg_sleep(600)`,
};
const SESSIONS = {
  mysql: `SELECT info AS text FROM information_schema.processlist WHERE user = '$role'`,
  postgres: `SELECT query AS text FROM pg_stat_activity WHERE usename = '$role'`,
};

for (const target of ['mysql', 'postgres'] as const) {
  const waitForStatements = (
    runAsAdmin: Database['runAsAdmin'],
    predicate: (statements: string[]) => boolean,
  ) =>
    pRetry(
      async () => expect(predicate((await runAsAdmin(SESSIONS[target])).map(({ text }) => text))).toBe(true),
      {
        retries: 300,
        factor: 1,
        minTimeout: 100,
      },
    );

  describeOnTarget(target, 'a statement', () => {
    test('returns exact values, and renames duplicate columns', async () => {
      const { query } = await (await createDatabase(target)).connectServer();
      const result = await query(`SELECT count(*) AS n, 9007199254740993 AS n, 0.10 AS money, NULL AS none,
        'я?; $1' AS words, TIMESTAMP '2026-03-29 02:30:00' AS at FROM users;`);
      expect(result).toMatchObject({ target, returned: 1, truncated: false });
      expect(result.rows).toEqual([
        {
          n: 3,
          n_2: '9007199254740993',
          money: '0.10',
          none: null,
          words: 'я?; $1',
          at: '2026-03-29 02:30:00',
        },
      ]);
      expect(getWarningCodes(result)).toEqual(['times_without_zone']);
      expect(await query('SELECT 1 AS n FROM users WHERE 1 = 0')).toMatchObject({ columns: ['n'], rows: [] });
    });

    test('gains nothing by renaming, encoding or comparing a secret', async () => {
      const { connectServer, login } = await createDatabase(target);
      const { expectQueryError } = await connectServer();
      for (const sql of [
        'SELECT * FROM users',
        'SELECT password AS harmless FROM users',
        `SELECT ${target === 'mysql' ? 'HEX(password)' : 'to_json(users)'} AS harmless FROM users`,
        `SELECT ${login} FROM users WHERE password LIKE 'E%'`,
        `SELECT ${login} FROM users ORDER BY password`,
        `SELECT ${login} FROM users JOIN (SELECT '${SECRET}' AS password) guess USING (password)`,
        `SELECT ${login} FROM users NATURAL JOIN (SELECT '${SECRET}' AS password) guess`,
        `SELECT password FROM users JOIN (SELECT '${SECRET}' AS password) guess USING (password)`,
      ]) {
        expect([sql, await expectQueryError(sql)]).toEqual([sql, expect.stringMatching(/denied/)]);
      }
    });

    test('must be single and read-only, and cannot access files', async () => {
      const { runAsAdmin, connectServer } = await createDatabase(target);
      const { query, expectQueryError } = await connectServer();
      expect(await expectQueryError('SELECT 1; SELECT 2')).toMatch(/syntax|multiple commands/);
      expect(await expectQueryError('WITH one AS (SELECT 1) DELETE FROM users')).toMatch(/denied|read-only/);
      expect(await runAsAdmin('SELECT 1 FROM users')).toHaveLength(3);
      const [readOnly, file] =
        target === 'mysql'
          ? ['@@transaction_read_only = 1', `SELECT 1 INTO OUTFILE 'out'`]
          : [`current_setting('transaction_read_only') = 'on'`, `SELECT pg_read_file('PG_VERSION')`];
      expect((await query(`SELECT 1 FROM users WHERE ${readOnly}`)).returned).toBe(3);
      expect(await expectQueryError(file)).toMatch(/denied/);
    });

    test('reports truncation, whatever its own LIMIT', async () => {
      const { query } = await (await createDatabase(target)).connectServer();
      expect(await query('SELECT 1 FROM users', { limit: 3 })).toMatchObject({
        returned: 3,
        truncated: false,
      });
      const product = Array.from({ length: 20 }, (_, index) => `users u${index}`).join();
      const truncated = await query(`SELECT 1 FROM ${product} LIMIT 1000000000`, { limit: 2 });
      expect([truncated.returned, truncated.truncated, getWarningCodes(truncated)]).toEqual([
        2,
        true,
        ['row_limit'],
      ]);
    });

    test('obeys the byte limits, even in one value', async () => {
      const { query, expectQueryError } = await (
        await createDatabase(target)
      ).connectServer({ MAX_OUTPUT_BYTES: '12000' });
      const long = await query(`SELECT REPEAT('a ', 50000) AS v FROM users`);
      expect([long.returned, getWarningCodes(long)]).toEqual([2, ['byte_limit', 'value_truncated']]);
      expect(long.rows[0].v).toMatch(/<truncated>$/);

      const huge = `SELECT REPEAT('a', 30000000) AS v`;
      expect(await expectQueryError(huge)).toContain('too large');
      expect(await query(`SELECT 'small' AS v UNION ALL ${huge}`)).toMatchObject({
        rows: [{ v: 'small' }],
        truncated: true,
      });
    });

    test('is killed on the server at the timeout', async () => {
      const { runAsAdmin, connectServer } = await createDatabase(target);
      const { expectQueryError } = await connectServer({ HQ_MCP_UPSTREAM_TIMEOUT_MS: '3000' });
      expect(await expectQueryError(SLOW[target])).toContain('did not finish in 3000 ms');
      await waitForStatements(runAsAdmin, (statements) => statements.length === 0);
    });

    test('is killed on the server when the call is cancelled', async () => {
      const { runAsAdmin, connectServer } = await createDatabase(target);
      const { hq } = await connectServer({
        HQ_MCP_UPSTREAM_TIMEOUT_MS: '600000',
        HQ_MCP_CALL_TIMEOUT_MS: '600000',
      });
      const cancel = new AbortController();
      const request = { name: 'sql_query', arguments: { target, sql: SLOW[target] } };
      const call = hq.client.callTool(request, undefined, { signal: cancel.signal });
      await waitForStatements(runAsAdmin, (statements) => statements.includes(SLOW[target]));
      cancel.abort();
      await expect(call).rejects.toThrow(/abort/i);
      await waitForStatements(runAsAdmin, (statements) => statements.length === 0);
    });

    test('never shows the password, right or wrong', async () => {
      const { connectServer, password, url, variable } = await createDatabase(target);
      expect(JSON.stringify(await (await connectServer()).query(`SELECT '${password}' AS v`))).not.toContain(
        password,
      );
      const wrong = Object.assign(new URL(url), { password: 'wrong-password' }).href;
      const text = await (await connectServer({ [variable]: wrong })).expectQueryError('SELECT 1');
      expect([text.includes('refused the login'), text.includes('wrong-password')]).toEqual([true, false]);
    });

    test('is not sent to a server that fails TLS verification', async () => {
      const { connectServer, url, variable } = await createDatabase(target);
      const { expectQueryError } = await connectServer({ [variable]: `${url.href}?sslmode=verify-full` });
      expect(await expectQueryError('SELECT 1')).toContain('cannot be reached');
    });
  });
}

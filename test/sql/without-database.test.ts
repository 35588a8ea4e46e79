import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { classifyField } from '../../src/redaction/field-rules.js';
import { Settings } from '../../src/settings/settings.js';
import { TARGETS } from '../../src/sql/domain/targets.js';
import { registerCleanup, connectHq } from '../support/hq.js';
import { BACKEND, readGrants } from './databases.js';

const SELECT = { target: 'postgres', sql: 'SELECT 1' };

/** Behaves like an ssh tunnel whose remote end is down. */
async function startClosingServer() {
  const server = registerCleanup(createServer((socket) => socket.end()).listen(0, '127.0.0.1'));
  await once(server, 'listening');
  return { server, port: (server.address() as AddressInfo).port };
}

describe.each(['mysql', 'postgres'] as const)('%s', (target) => {
  const { safeColumns, urlVariable, tunnel } = TARGETS[target];

  test('the shipped grants are the safe list, and nothing else', () => {
    const statements = readGrants(target).replace(/^--.*/gm, '').replace(/\s+/g, ' ').split(';');
    const granted: string[] = [];
    const others: string[] = [];
    for (const statement of statements.map((each) => each.trim()).filter(Boolean)) {
      const [, columns, table] = /^GRANT SELECT \((.+)\) ON (\w+) TO hq_mcp$/.exec(statement) ?? [];
      if (table)
        granted.push(...columns.split(', ').map((column) => `${table}.${column.replaceAll('`', '')}`));
      else others.push(statement);
    }
    const listed: string[] = [...safeColumns].flatMap(([table, columns]) =>
      columns.map((column) => `${table}.${column}`),
    );
    expect(granted.toSorted()).toEqual(listed.toSorted());
    expect(others).toEqual(
      target === 'mysql'
        ? []
        : [`ALTER ROLE hq_mcp SET temp_file_limit = '1GB'`, 'GRANT USAGE ON SCHEMA public TO hq_mcp'],
    );
  });

  test('no safe column is one that redaction would mask, so an alias gains nothing', () => {
    const columns = [...safeColumns.values()].flat();
    expect(columns.filter((column) => !['plain', 'personal'].includes(classifyField(column)))).toEqual([]);
  });

  test.each(['closed', 'hangs up'])('gives the ssh command when the port %s', async (state) => {
    const { server, port } = await startClosingServer();
    if (state === 'closed') await once(server.close(), 'close');
    const hq = await connectHq({ ...BACKEND, [urlVariable]: `${target}://hq:example@127.0.0.1:${port}/db` });
    expect(await hq.expectToolError('sql_query', { target, sql: 'SELECT 1' })).toMatch(
      new RegExp(`cannot be reached.* ssh -N -L ${port}:127.0.0.1:${tunnel.remotePort} \\S+$`),
    );
  });
});

test("without a URL it is listed, and quotes the operator's tunnel command", async () => {
  const command = 'ssh -N -L 16767:127.0.0.1:6767 ops@panel.example.com';
  const hq = await connectHq({ ...BACKEND, HQ_MCP_TUNNEL_SSH: command });
  expect((await hq.client.listTools()).tools.map(({ name }) => name)).toContain('sql_query');
  const text = await hq.expectToolError('sql_query', SELECT);
  expect(text).toContain('HQ_MCP_POSTGRES_URL');
  expect(text).toContain(command);
});

test('is not available to bots', async () => {
  const hq = await connectHq({ ...BACKEND, HQ_MCP_PROFILE: 'bot', HQ_MCP_BOT_CLIENTS: 'any' });
  await expect(hq.callTool('sql_query', SELECT)).rejects.toThrow('not found');
});

test.each([
  'DELETE FROM users',
  'SET ROLE admin',
  "LOAD DATA LOCAL INFILE 'file' INTO TABLE users",
  'SELECT /*+ MAX_EXECUTION_TIME(0) */ 1',
  'SELECT 1 FROM users FOR SHARE',
  'SELECT 1 FROM users LOCK IN/**/SHARE MODE',
  'SELECT pg_advisory_lock(1)',
])('refuses %s before it connects', async (sql) => {
  expect(await (await connectHq(BACKEND)).expectToolError('sql_query', { ...SELECT, sql })).toContain(
    'sql must',
  );
});

test('a URL carries no driver options, and a public host needs TLS', () => {
  const parseMysqlUrl = (url: string) =>
    Settings.parseEnvironment({ ...BACKEND, HQ_MCP_MYSQL_URL: url }).values.HQ_MCP_MYSQL_URL;
  expect(() => parseMysqlUrl('mysql://hq:example@127.0.0.1/shm?multipleStatements=true')).toThrow(
    'HQ_MCP_MYSQL_URL',
  );
  expect(parseMysqlUrl('mysql://hq:example@db.example.com/shm')?.tls).toBe(true);
  expect(parseMysqlUrl('mysql://hq:example@127.0.0.1/shm')?.tls).toBe(false);
});

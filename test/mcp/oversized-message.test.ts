import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { CliProcess, createIsolatedEnv, MAIN } from '../support/cli.js';
import { registerCleanup } from '../support/hq.js';
import { useSandbox } from '../support/systems.js';

const sandbox = useSandbox();
const MAX_MESSAGE_BYTES = 10 * 1024 * 1024;
const OVERSIZED_TEXT = '"}]\\,"id":9,'.repeat(MAX_MESSAGE_BYTES / 10);

test.each([
  ['2025-11-25', {}],
  ['2026-07-28', { versionNegotiation: { mode: { pin: '2026-07-28' } } }],
])('on revision %s an oversized call gets an error, and the next call succeeds', async (_, options) => {
  const client = registerCleanup(new Client({ name: 'test', version: '1' }, options));
  const env = createIsolatedEnv(sandbox.env);
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [MAIN], env, stderr: 'ignore' }),
  );
  const resolveClient = (query) => client.callTool({ name: 'client_resolve', arguments: { query } });
  await expect(resolveClient(OVERSIZED_TEXT)).rejects.toMatchObject({
    code: -32_600,
    message: expect.stringContaining(`the maximum is ${MAX_MESSAGE_BYTES}`),
  });
  expect((await resolveClient(sandbox.cases.healthy.email)).structuredContent).toMatchObject({
    shm: { matches: [{ user_id: sandbox.cases.healthy.userId }] },
  });
});

test('only an oversized request or unparsable line gets an error, also as the first message', async () => {
  const params = { id: 8, text: OVERSIZED_TEXT };
  const formatMessage = (members) => JSON.stringify({ jsonrpc: '2.0', ...members });
  const lines = [
    formatMessage({ id: 'first', method: 'ping', params }),
    formatMessage({ method: 'notifications/cancelled', params }),
    formatMessage({ id: 1, result: params }),
    'x'.repeat(MAX_MESSAGE_BYTES),
    formatMessage({ id: 2, method: 'ping' }).padEnd(MAX_MESSAGE_BYTES - 1),
    formatMessage({ id: 3, method: 'ping' }),
  ];
  const server = new CliProcess([], sandbox.env);
  server.child.stdin.end(`${lines.join('\n')}\n`);
  expect(await server.exited).toBe(0);
  expect(
    server.stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line)),
  ).toMatchObject([
    { id: 'first', error: { code: -32_600 } },
    { id: null, error: { code: -32_600 } },
    { id: 2, result: {} },
    { id: 3, result: {} },
  ]);
});

import { checkDeclaration } from '../../../src/toolkit/catalogue-check.js';
import { NoArguments } from '../../../src/toolkit/index.js';
import { runCli } from '../../support/cli.js';
import { rewriteJsonResponse } from '../../support/faults.js';
import { connectHq } from '../../support/hq.js';
import { serveHttp } from '../../support/http.js';
import { useSandbox } from '../../support/systems.js';

const sandbox = useSandbox();
const createBotEnv = (overrides = {}) => ({ ...sandbox.env, HQ_MCP_PROFILE: 'bot', ...overrides });
const getToolNames = ({ tools }) => tools.map(({ name }) => name);

test.each(['client', 'telegram'])('the %s header names the customer, on REST and on /mcp', async (kind) => {
  const { userId, telegramId } = sandbox.cases.healthy;
  const headers = { [`x-hq-${kind}-id`]: ` ${kind === 'client' ? userId : telegramId} ` };
  const http = await serveHttp(createBotEnv());
  const diagnosis = { verdict: 'ok', client: { user_id: userId } };
  expect((await http.sendRequest('POST', '/v1/tools/client_diagnose', {}, headers)).body.data).toMatchObject(
    diagnosis,
  );
  expect(
    (await (await http.connectMcp(headers)).callTool({ name: 'client_diagnose' })).structuredContent,
  ).toMatchObject(diagnosis);
});

test("on stdio the request's _meta names the customer, unless the process already has one", async () => {
  const { healthy, noSquad } = sandbox.cases;
  const request = { name: 'client_diagnose', _meta: { 'hq/clientId': noSquad.userId } };
  expect((await (await connectHq(createBotEnv())).client.callTool(request)).structuredContent).toMatchObject({
    verdict: 'no_squad',
  });
  const pinned = await connectHq(createBotEnv({ HQ_MCP_BOT_TELEGRAM_ID: String(healthy.telegramId) }));
  expect((await pinned.client.callTool(request)).structuredContent).toMatchObject({
    client: { user_id: healthy.userId },
  });
});

test('without a customer, a bot has only the tools that need none', async () => {
  const hq = await connectHq(createBotEnv());
  expect(getToolNames(await hq.client.listTools())).toEqual(expect.arrayContaining(['platform_probe']));
  expect(getToolNames(await hq.client.listTools())).not.toContain('client_overview');
  expect(await hq.expectToolError('client_overview', { shm_user_id: 2 })).toBe(
    'client_overview failed (not_found): Tool client_overview not found',
  );
});

test('a claim that matches no client, two clients or conflicting clients gets the same error', async () => {
  const { healthy, noSquad } = sandbox.cases;
  const http = await serveHttp(createBotEnv());
  const getErrorForHeaders = async (headers) =>
    (await http.sendRequest('POST', '/v1/tools/client_overview', {}, headers)).body.error;
  const expectedError = { code: 'not_found', message: 'No such customer' };
  expect(await getErrorForHeaders({ 'x-hq-client-id': '9999999' })).toEqual(expectedError);
  expect(
    await getErrorForHeaders({
      'x-hq-client-id': String(noSquad.userId),
      'x-hq-telegram-id': String(healthy.telegramId),
    }),
  ).toEqual(expectedError);
  expect(await getErrorForHeaders({ 'x-hq-client-id': '2, 3' })).toMatchObject({ code: 'invalid_input' });
  http.shm.interceptSource(
    'GET /admin/user',
    rewriteJsonResponse((json) => (json.items = json.data.push({ ...json.data[0], user_id: 1 }))),
  );
  expect(await getErrorForHeaders({ 'x-hq-telegram-id': String(healthy.telegramId) })).toEqual(expectedError);
});

test("another customer's identifier gets the no-match result, and is never sent upstream", async () => {
  const { healthy, noSquad } = sandbox.cases;
  const hq = await connectHq(createBotEnv({ HQ_MCP_BOT_CLIENT_ID: String(noSquad.userId) }));
  expect(await hq.callTool('client_resolve', { query: healthy.email })).toEqual(
    await hq.callTool('client_resolve', { query: 'nobody@example.com' }),
  );
  expect(
    hq.listRequests().filter(({ query }) => [...query.values()].join().includes('@example.com')),
  ).toEqual([]);
});

test("a customer cannot claim another's account by rewriting their own stored link", async () => {
  const { healthy, fakeSuccess, handMadePanelUser } = sandbox.cases;
  const hq = await connectHq(createBotEnv({ HQ_MCP_BOT_CLIENT_ID: String(fakeSuccess.userId) }));
  for (const { panelUsername: username, panelUserId: id } of [healthy, handMadePanelUser]) {
    hq.shm.interceptSource('GET /admin/storage/manage/:id', async () => ({
      status: 200,
      body: JSON.stringify({ response: { id, username } }),
    }));
    expect((await hq.callTool('client_overview')).remna).toMatchObject({ user: null, others: [] });
  }
});

test.each([true, {}, { client: 'absent' }])('a tool open to bots as %j fails at boot', (bots: any) => {
  expect(() =>
    checkDeclaration({
      name: 'x',
      description: '',
      input: NoArguments,
      backends: [],
      toolset: 'support',
      bots,
    }),
  ).toThrow('confines it');
});

test('toolsets filter only the listing, and the deny list disables tools', async () => {
  const hq = await connectHq({ ...sandbox.env, HQ_MCP_TOOLSETS: 'Support', HQ_MCP_DENY_TOOLS: 'client_r*' });
  const listed = getToolNames(await hq.client.listTools());
  expect(['client_diagnose', 'client_resolve', 'sync_audit'].map((name) => listed.includes(name))).toEqual([
    true,
    false,
    false,
  ]);
  expect(await hq.callTool('sync_audit')).toHaveProperty('counts');
  expect(await hq.expectToolError('client_resolve', { query: '2' })).toContain('HQ_MCP_DENY_TOOLS');
});

test.each(['HQ_MCP_TOOLSETS', 'HQ_MCP_DENY_TOOLS'])(
  '%s that matches nothing stops start-up',
  async (variable) => {
    expect(await runCli(['--sandbox'], { [variable]: 'suport' })).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(`^fatal: ${variable}: `),
    });
  },
);

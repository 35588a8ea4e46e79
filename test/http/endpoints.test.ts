import { FAULTS } from '../support/faults.js';
import { serveHttp, TOKENS } from '../support/http.js';
import { useSandbox } from '../support/systems.js';

const sandbox = useSandbox();
const PING = { jsonrpc: '2.0', id: 1, method: 'ping' };

test('/healthz needs no token and contacts no backend', async () => {
  const http = await serveHttp(sandbox.env);
  const { body } = await http.sendRequest('GET', '/healthz', undefined, { authorization: '' });
  const listed = (await http.sendRequest('GET', '/v1/tools')).body;
  expect(body).toMatchObject({
    ok: true,
    service: 'hq-mcp-http',
    profile: 'human',
    mode: 'ro',
    tools: listed.tools.length,
    imageRevision: null,
  });
  expect(listed).toMatchObject({
    transport: 'rest-facade',
    tools: expect.arrayContaining([expect.objectContaining({ name: 'sync_audit', access: 'ro' })]),
  });
  expect(http.listRequests()).toEqual([]);
});

test.each(['', 'Bearer wrong', `Basic ${TOKENS.staff}`, `Bearer ${TOKENS.staff}x`])(
  '%j is refused before anything else',
  async (authorization) => {
    const http = await serveHttp(sandbox.env);
    for (const path of ['/', '/mcp', '/v1/tools/platform_probe', '/nowhere', '/healthz/../v1/tools']) {
      const { status, headers, body } = await http.sendRequest('POST', path, 'x'.repeat(300_000), {
        authorization,
      });
      expect([status, headers.get('www-authenticate'), body.error.code]).toEqual([
        401,
        'Bearer',
        'unauthorized',
      ]);
    }
  },
);

test('REST answers in its envelope, without personal data', async () => {
  const { login, userId } = sandbox.cases.fakeSuccess;
  const { status, body } = await (
    await serveHttp(sandbox.env)
  ).sendRequest('POST', '/v1/tools/client_diagnose', { query: login });
  expect([status, body]).toMatchObject([
    200,
    {
      tool: 'client_diagnose',
      outcome: 'ok',
      data: { verdict: 'fake_success', client: { user_id: userId, login: '<forbidden:bot>' } },
    },
  ]);
  expect(body.redaction.forbiddenKeys).toBeGreaterThan(0);
});

test.each([
  ['client_resolve', '{"query":', 400, 'invalid_input'],
  ['client_resolve', '[]', 400, 'invalid_input'],
  ['client_resolve', '', 400, 'invalid_input'],
  ['client_resolve', `{"query":${'['.repeat(50_000)}${']'.repeat(50_000)}}`, 400, 'invalid_input'],
  ['nothing', '{}', 404, 'not_found'],
])('REST refuses case %#', async (tool, json, status, code) => {
  const http = await serveHttp(sandbox.env);
  expect(await http.sendRequest('POST', `/v1/tools/${tool}`, json)).toMatchObject({
    status,
    body: { tool, outcome: code, error: { code } },
  });
  expect(http.listRequests()).toEqual([]);
});

test.each([
  ['human', 262_144],
  ['bot', 16_384],
])('the %s profile takes bodies of %d bytes', async (HQ_MCP_PROFILE, limit) => {
  const http = await serveHttp({ ...sandbox.env, HQ_MCP_PROFILE });
  expect((await http.sendRequest('POST', '/v1/tools/platform_probe', '{}'.padEnd(limit))).status).toBe(200);
  expect(await http.sendRequest('POST', '/mcp', '{}'.padEnd(limit + 1))).toMatchObject({
    status: 413,
    body: { error: { code: 'payload_too_large', message: `request body exceeds ${limit} bytes` } },
  });
});

test('the budget limits each caller, and not the requests behind a call', async () => {
  const http = await serveHttp({ ...sandbox.env, HQ_MCP_BUDGET_LIMIT: '1' });
  expect((await http.sendRequest('POST', '/v1/tools/sync_audit')).body.data.degraded).toEqual([]);
  const { status, headers, body } = await http.sendRequest('POST', '/v1/tools/nothing');
  expect([status, body.outcome, Number(headers.get('retry-after'))]).toEqual([
    429,
    'budget',
    Math.ceil(body.error.retryAfterMs / 1000),
  ]);
  expect(
    (
      await http.sendRequest(
        'POST',
        '/v1/tools/platform_probe',
        {},
        { authorization: `bearer ${TOKENS.bot}` },
      )
    ).status,
  ).toBe(200);
});

test('/mcp serves a real client without a session, progress included', async () => {
  const client = await (await serveHttp(sandbox.env)).connectMcp();
  const onprogress = jest.fn();
  const result: any = await client.callTool({ name: 'sync_audit' }, undefined, { onprogress });
  expect(JSON.parse(result.content[0].text)).toEqual(result.structuredContent);
  expect([client.transport!.sessionId, onprogress.mock.calls.length > 0]).toEqual([undefined, true]);
});

test('/mcp refuses browsers, other methods and malformed JSON in JSON-RPC', async () => {
  const http = await serveHttp(sandbox.env);
  const buildRpcError = (status, code) => ({ status, body: { jsonrpc: '2.0', error: { code }, id: null } });
  expect(await http.sendRequest('POST', '/mcp', PING)).toMatchObject({
    status: 200,
    body: { id: 1, result: {} },
  });
  expect(await http.sendRequest('POST', '/mcp', PING, { origin: 'https://example.com' })).toMatchObject(
    buildRpcError(403, -32_000),
  );
  expect(await http.sendRequest('POST', '/mcp', '{')).toMatchObject(buildRpcError(400, -32_700));
  const get = await http.sendRequest('GET', '/mcp');
  expect([get, get.headers.get('allow')]).toMatchObject([buildRpcError(405, -32_000), 'POST']);
  expect(await http.sendRequest('GET', '/nowhere')).toMatchObject({
    status: 404,
    body: { error: { message: 'unknown route' } },
  });
});

describe('the bot profile', () => {
  const BOT = { HQ_MCP_PROFILE: 'bot', HQ_MCP_BOT_CLIENTS: 'any' };

  test('gets one refusal for a hidden, an unavailable and an unknown tool', async () => {
    const http = await serveHttp({
      ...sandbox.env,
      ...BOT,
      REMNA_BASE_URL: undefined,
      REMNA_API_TOKEN: undefined,
    });
    const client = await http.connectMcp();
    for (const name of ['sync_audit', 'client_diagnose', 'nothing']) {
      const message = `Tool ${name} not found`;
      expect((await http.sendRequest('POST', `/v1/tools/${name}`, { bad: 1 })).body.error).toEqual({
        code: 'not_found',
        message,
      });
      await expect(client.callTool({ name, arguments: { bad: 1 } })).rejects.toMatchObject({
        code: -32_602,
        message: `MCP error -32602: ${name} failed (not_found): ${message}`,
        data: { code: 'not_found' },
      });
    }
  });

  test('sees no personal data, upstream text, host or remedy on either transport', async () => {
    const http = await serveHttp({ ...sandbox.env, ...BOT });
    const client = await http.connectMcp();
    const { healthy, fakeSuccess } = sandbox.cases;
    http.shm.interceptSource('GET /admin/user/pay', FAULTS['HTTP 500']);
    for (const [name, args] of [
      ['client_resolve', { query: healthy.email }],
      ['client_overview', { shm_user_id: healthy.userId }],
      ['client_diagnose', { query: fakeSuccess.login }],
      ['provisioning_diagnose', { shm_user_id: fakeSuccess.userId }],
    ] as const) {
      const answers = JSON.stringify([
        await client.callTool({ name, arguments: args }),
        (await http.sendRequest('POST', `/v1/tools/${name}`, args)).body,
      ]);
      expect(answers).toContain('user_service_id');
      const hidden = [
        healthy.email,
        healthy.telegramId,
        healthy.panelUsername,
        fakeSuccess.login,
        'EXAMPLE',
        'example.com',
        'SQL',
        'Bad Request',
        'Try again',
        'sync_audit',
      ];
      expect(hidden.filter((text) => answers.includes(String(text)))).toEqual([]);
    }
  });

  test('has no /mcp with HQ_MCP_IMAGE_REVISION', async () => {
    const revisions = {
      HQ_MCP_IMAGE_REVISION: 'a'.repeat(40),
      HQ_MCP_DEPLOYMENT_CONFIG_REVISION: '3f0c6a52-5c1e-4b7a-9d3e-0a1b2c3d4e5f',
    };
    const http = await serveHttp({ ...sandbox.env, ...BOT, ...revisions });
    expect([
      (await http.sendRequest('POST', '/mcp', PING)).status,
      (await http.sendRequest('GET', '/healthz')).body.imageRevision,
    ]).toEqual([404, 'a'.repeat(40)]);
  });
});

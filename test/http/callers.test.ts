import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { symlinkSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { exportJWK, generateKeyPair, SignJWT } from 'jose';
import { parseCallersFile } from '../../src/http/auth/callers-file.js';
import { generateToken } from '../../src/http/auth/token.js';
import { formatCallersFile, createCallersFile, serveCallers, getCallerToken } from '../support/callers.js';
import { FAULTS } from '../support/faults.js';
import { registerCleanup } from '../support/hq.js';
import { serveHttp } from '../support/http.js';
import { Scenario } from '../support/scenario/scenario.js';
import { useSandbox } from '../support/systems.js';
import { waitUntil } from '../support/wait-until.js';
import { UNATTENDED } from '../support/writes.js';

const sandbox = useSandbox();
const buildToolCall = (id: number) => ({
  jsonrpc: '2.0',
  id,
  method: 'tools/call',
  params: { name: 'nothing' },
});

test('each caller has its own permissions and limits, within those of the process', async () => {
  const { as } = await serveCallers(sandbox.env, {
    anna: {
      mode: 'rw',
      may_approve: true,
      allow_tools: ['client_*'],
      deny_tools: ['client_search'],
      rest_personal_data: true,
    },
    none: { allow_tools: [], rate_limit: { calls: 2, seconds: 600 }, max_body_bytes: 300 },
    bot: { profile: 'bot' },
  });
  const { login } = sandbox.cases.fakeSuccess;
  expect(
    (await as('anna').sendRequest('POST', '/v1/tools/client_diagnose', { query: login })).body.data.client
      .login,
  ).toBe(login);
  expect((await as('none').sendRequest('GET', '/v1/tools')).body.tools).toEqual([]);
  const { paths } = (await as('anna').sendRequest('GET', '/v1/openapi.json')).body;
  expect(
    ['client_resolve', 'client_search', 'sync_audit'].map((name) => `/v1/tools/${name}` in paths),
  ).toEqual([true, false, false]);
  const answers = [
    await as('anna').sendRequest('GET', '/v1/approvals'),
    await as('bot').sendRequest('GET', '/metrics'),
    await as('none').sendRequest('POST', '/mcp', '{}'.padEnd(301)),
    await as('none').sendRequest('POST', '/v1/tools/platform_probe'),
    await as('none').sendRequest('POST', '/MCP/', [buildToolCall(1), buildToolCall(2)]),
  ];
  expect(answers.map(({ status }) => status)).toEqual([403, 404, 413, 404, 429]);
  expect(Number(answers[4].headers.get('retry-after'))).toBeGreaterThan(0);
});

test('reading a resource counts as a call, since it can reach the backends', async () => {
  const { as } = await serveCallers(sandbox.env, { anna: { rate_limit: { calls: 1, seconds: 600 } } });
  const read = { jsonrpc: '2.0', id: 1, method: 'resources/read', params: { uri: 'hq://installation' } };
  const answers = [
    await as('anna').sendRequest('POST', '/mcp', read),
    await as('anna').sendRequest('POST', '/mcp', read),
  ];
  expect(answers.map(({ status }) => status)).toEqual([200, 429]);
});

test("a caller's own caps apply only to it, and cannot raise the process's", async () => {
  const { userId } = await new Scenario(sandbox.env).createClient();
  const { as, listWrites } = await serveCallers(
    { ...sandbox.env, ...UNATTENDED, HQ_MCP_MAX_OP_AMOUNT: '500' },
    {
      clerk: { mode: 'rw', caps: { op_amount: 100, daily_amount: 150, monthly_cost: 0 } },
      lead: { mode: 'rw', caps: { op_amount: 9000 } },
    },
  );
  const callTool = async (name: string, tool: string, args: object) =>
    (await as(name).sendRequest('POST', `/v1/tools/${tool}`, args)).body;
  const createCreditPlan = (name: string, amount: number) =>
    callTool(name, 'billing_adjust', { user_id: userId, kind: 'balance', amount, comment: 'goodwill' });
  const confirmPlan = (name: string, { data: { plan_id } }) => callTool(name, 'ops_confirm', { plan_id });

  expect((await confirmPlan('lead', await createCreditPlan('lead', 400))).data.status).toBe('applied');
  expect((await confirmPlan('clerk', await createCreditPlan('clerk', 100))).data.status).toBe('applied');
  const refused = [
    await createCreditPlan('clerk', 101),
    await createCreditPlan('clerk', 51),
    await callTool('clerk', 'hcloud_create_floating_ip', { body: { type: 'ipv4', home_location: 'fsn1' } }),
    await createCreditPlan('lead', 501),
  ];
  expect(refused.map(({ error }) => /over the cap of (\d+)/.exec(error.message)?.[1])).toEqual([
    '100',
    '150',
    '0',
    '500',
  ]);
  expect([(await createCreditPlan('clerk', 50)).outcome, listWrites().length]).toEqual(['ok', 2]);
});

test.each(['\r\n', '\r'])('a comment hides no restriction when its line ends in %j', (ending) => {
  const text = `${formatCallersFile({ anna: {} })}    # Not yet${ending}    deny_tools: [sql_query]\n`;
  expect(parseCallersFile(text, ['sql_query']).callers?.[0].deny_tools).toEqual(['sql_query']);
});

test('no-break spaces are read as spaces', () => {
  const text = formatCallersFile({ anna: { deny_tools: ['sql_query'] } }).replaceAll(' ', '\u00a0');
  expect(parseCallersFile(text, ['sql_query']).callers?.[0].deny_tools).toEqual(['sql_query']);
});

test('a token pasted as a name is not repeated', () => {
  const text = formatCallersFile({ [generateToken()]: {} });
  expect(() => parseCallersFile(text, [])).toThrow('callers[0].name: expected');
});

test('one caller with a full queue does not delay another', async () => {
  const { as, shm } = await serveCallers(sandbox.env, { flood: { concurrency: 1, queue: 1 }, calm: {} });
  let release!: () => void;
  const gate = new Promise<void>((resolve) => (release = resolve));
  shm.interceptor = (_, pass) => gate.then(pass);
  const flood = [1, 2, 3].map(() => as('flood').sendRequest('POST', '/v1/tools/catalog_read'));
  expect((await Promise.race(flood)).status).toBe(429);
  expect((await as('calm').sendRequest('POST', '/v1/tools/server_status')).status).toBe(200);
  release();
  expect((await Promise.all(flood)).filter(({ status }) => status === 429)).toHaveLength(1);
});

test('both files rotate, through a symlink too', async () => {
  const [first, second] = ['anna', 'boris'].map((name) =>
    createCallersFile(formatCallersFile({ [name]: {} })),
  );
  const tokens = createCallersFile(`old:${getCallerToken('old')}`);
  const link = join(first.directory, 'link');
  symlinkSync(first.path, link);
  const files = {
    HQ_MCP_CALLERS_FILE: link,
    HQ_MCP_HTTP_TOKENS: undefined,
    HQ_MCP_HTTP_TOKENS_FILE: tokens.path,
  };
  const http = await serveHttp({ ...sandbox.env, ...files, LOG_LEVEL: 'silent' });
  const getStatus = async (name: string, path = '/v1/tools') =>
    (await http.sendRequest('GET', path, undefined, { authorization: `Bearer ${getCallerToken(name)}` }))
      .status;
  symlinkSync(second.path, `${link}.new`);
  renameSync(`${link}.new`, link);
  tokens.write(`new:${getCallerToken('new')}`);
  await waitUntil(async () => (await getStatus('boris')) === 200 && (await getStatus('new')) === 200);
  expect([await getStatus('anna'), await getStatus('old'), await getStatus('boris', '/v1/health')]).toEqual([
    401, 401, 200,
  ]);
  await expect(serveCallers(sandbox.env, { anna: { mode: 'write' } })).rejects.toThrow(
    'callers[0] (anna).mode',
  );
});

describe.each([
  ['HQ_MCP_CALLERS_FILE', formatCallersFile({ anna: {} })],
  ['HQ_MCP_HTTP_TOKENS_FILE', `anna:${getCallerToken('anna')}`],
])('revocation in %s', (variable, validText) => {
  const otherName = 'boris';
  test.each<[string, (file: ReturnType<typeof createCallersFile>) => void]>([
    ['empty', (file) => file.write('')],
    ['missing', (file) => rmSync(file.path)],
    ['invalid', (file) => file.write(`${validText}\n[`)],
    ['commented out', (file) => file.write(validText.replace(/^/gm, '#'))],
  ])("a file that is %s rejects its tokens until it is restored, and no other file's", async (_, edit) => {
    const file = createCallersFile(validText);
    const http = await serveHttp({
      ...sandbox.env,
      HQ_MCP_HTTP_TOKENS: undefined,
      HQ_MCP_CALLERS_FILE: createCallersFile(formatCallersFile({ [otherName]: {} })).path,
      HQ_MCP_HTTP_TOKENS_FILE: createCallersFile(`${otherName}:${getCallerToken(otherName)}`).path,
      [variable]: file.path,
      LOG_LEVEL: 'silent',
    });
    const sendGet = (name: string, path: string) =>
      http.sendRequest('GET', path, undefined, { authorization: `Bearer ${getCallerToken(name)}` });
    expect((await sendGet('anna', '/v1/tools')).status).toBe(200);
    edit(file);
    await waitUntil(async () => (await sendGet('anna', '/v1/tools')).status === 401);
    expect((await sendGet(otherName, '/v1/health')).body.error.callers.reason).toBe('invalid_file');
    file.write(validText);
    await waitUntil(async () => (await sendGet('anna', '/v1/tools')).status === 200);
  });
});

test('an invalid callers file does not give its token the permissions of HQ_MCP_HTTP_TOKENS', async () => {
  const env = { ...sandbox.env, HQ_MCP_HTTP_TOKENS: `anna:${getCallerToken('anna')}`, LOG_LEVEL: 'silent' };
  const { as, file } = await serveCallers(env, { anna: { allow_tools: [] } });
  expect((await as('anna').sendRequest('GET', '/v1/tools')).body.tools).toEqual([]);
  file.write('callers: [');
  await waitUntil(async () => (await as('anna').sendRequest('GET', '/v1/tools')).status === 401);
});

async function serveWithIssuer(rules: object = {}) {
  const own = await generateKeyPair('ES256');
  const keys = JSON.stringify({ keys: [await exportJWK(own.publicKey)] });
  const state = { status: 200 };
  const server = createServer((_, response) => response.writeHead(state.status).end(keys));
  await once(registerCleanup(server.listen(0, '127.0.0.1')), 'listening');
  const issuer = `http://127.0.0.1:${(server.address() as any).port}`;
  const groups = [{ name: 'leads', profile: 'human', may_approve: true }];
  const env = {
    ...sandbox.env,
    HQ_MCP_MODE: 'rw',
    HQ_MCP_PUBLIC_URL: 'https://hq.example.com',
    LOG_LEVEL: 'silent',
  };
  const http = await serveCallers(
    env,
    { anna: {} },
    { oidc: { issuer, audience: 'hq', jwks_uri: issuer, groups, ...rules } },
  );
  const sendWithAccessToken = async (claims = {}, key = own.privateKey) => {
    const validClaims = {
      iss: issuer,
      aud: 'hq',
      sub: 'u1',
      exp: Date.now() / 1000 + 600,
      groups: ['leads'],
    };
    const token = await new SignJWT({ ...validClaims, ...claims })
      .setProtectedHeader({ alg: 'ES256' })
      .sign(key);
    return http.createClient(token).sendRequest('GET', '/v1/approvals');
  };
  return { http, issuer, state, sendWithAccessToken };
}

test("an issuer's outage gives 503, and does not affect static tokens or cached keys", async () => {
  const { http, state, sendWithAccessToken } = await serveWithIssuer();
  state.status = 500;
  const { status, headers } = await sendWithAccessToken();
  expect([status, headers.get('retry-after'), headers.get('www-authenticate')]).toEqual([503, '5', null]);
  expect((await http.as('anna').sendRequest('GET', '/v1/tools')).status).toBe(200);
  state.status = 200;
  expect((await sendWithAccessToken()).status).toBe(200);
  state.status = 500;
  expect((await sendWithAccessToken({ sub: 'u2' })).status).toBe(200);
});

test('an access token needs the configured issuer, key and audience, an unexpired exp and a listed group', async () => {
  const { http, issuer, sendWithAccessToken } = await serveWithIssuer();
  const foreign = await generateKeyPair('ES256');
  expect((await sendWithAccessToken()).body.caller).toBe(`oidc:${issuer} u1`);
  const refused = await Promise.all([
    sendWithAccessToken({}, foreign.privateKey),
    ...[{ iss: 'x' }, { aud: 'x' }, { exp: 1 }, { groups: [] }].map((claims) => sendWithAccessToken(claims)),
  ]);
  expect(refused.map(({ status }) => status)).toEqual([401, 401, 401, 401, 403]);
  const path = '/.well-known/oauth-protected-resource/mcp';
  expect(refused[0].headers.get('www-authenticate')).toContain(
    `resource_metadata="https://hq.example.com${path}"`,
  );
  expect((await http.createClient('').sendRequest('GET', path)).body).toMatchObject({
    authorization_servers: [issuer],
  });
});

test('an access token needs every advertised scope', async () => {
  const { sendWithAccessToken } = await serveWithIssuer({ scopes: ['mcp', 'hq/use'] });
  const sufficient = [{ scope: 'openid hq/use mcp' }, { scp: ['mcp', 'hq/use'] }, { scp: 'mcp use' }];
  for (const claims of sufficient) expect((await sendWithAccessToken(claims)).status).toBe(200);
  for (const claims of [{}, { scope: 'mcp' }, { scope: 'mcp hq/user' }, { scope: 7 }]) {
    const { status, headers } = await sendWithAccessToken(claims);
    expect([status, headers.get('www-authenticate')]).toEqual([
      403,
      expect.stringContaining('Bearer error="insufficient_scope", scope="mcp hq/use"'),
    ]);
  }
});

test.each(['jkt', 'x5t#S256'])('an access token bound by cnf.%s is not a bearer token', async (method) => {
  const { sendWithAccessToken } = await serveWithIssuer();
  const { status, headers } = await sendWithAccessToken({ cnf: { [method]: 'thumbprint' } });
  expect([status, headers.get('www-authenticate')]).toEqual([401, expect.stringContaining('invalid_token')]);
});

test('an invalid callers file rejects access tokens too', async () => {
  const { http, sendWithAccessToken } = await serveWithIssuer();
  expect((await sendWithAccessToken()).status).toBe(200);
  http.file.write('');
  await waitUntil(async () => (await sendWithAccessToken()).status === 401);
});

test('an outage shows in the metrics and the report, and not in readiness', async () => {
  const http = await serveHttp(sandbox.env);
  http.shm.interceptor = FAULTS['HTTP 500'];
  await http.sendRequest('POST', '/v1/tools/nothing');
  const { body } = await http.sendRequest('GET', '/metrics', undefined, { accept: '*/*' });
  expect(body.split('\n')).toEqual(
    expect.arrayContaining([
      'hq_mcp_calls_total{tool="__unknown__",caller="staff",outcome="not_found"} 1',
      'hq_mcp_backend_up{system="shm"} 0',
      'hq_mcp_backend_up{system="remna"} 1',
      'hq_mcp_store_up 1',
      'hq_mcp_unclosed_attempts 0',
    ]),
  );
  expect((await http.sendRequest('GET', '/metrics', undefined, { accept: '*/*' })).body).toContain(
    '_count{system="shm",status="5xx"}',
  );
  expect((await http.sendRequest('GET', '/metrics')).body.byClient.staff).toMatchObject({
    calls: 1,
    notFound: 1,
  });
  expect([
    (await http.sendRequest('GET', '/v1/health')).status,
    (await http.sendRequest('GET', '/readyz')).status,
  ]).toEqual([503, 200]);
});

test('a store outage shows in the report, and does not affect reads or readiness', async () => {
  const http = await serveHttp({ ...sandbox.env, HQ_MCP_MODE: 'rw' });
  rmSync(http.env.HQ_MCP_STATE_DIR!, { recursive: true });
  writeFileSync(http.env.HQ_MCP_STATE_DIR!, '');
  const report = await http.sendRequest('GET', '/v1/health');
  expect([report.status, report.body.error]).toEqual([
    503,
    { store: { status: 'down', reason: 'store_unavailable' } },
  ]);
  const { body: metrics } = await http.sendRequest('GET', '/metrics', undefined, { accept: '*/*' });
  expect(metrics).toMatch(/^hq_mcp_store_up 0$/m);
  expect(metrics).not.toMatch(/^hq_mcp_(unclosed_attempts|open_plans)/m);
  const others = [
    await http.sendRequest('GET', '/readyz'),
    await http.sendRequest('POST', '/v1/tools/server_status'),
  ];
  expect(others.map(({ status }) => status)).toEqual([200, 200]);
});

const testWithPromtool = spawnSync('promtool', ['--version']).error ? test.skip : test;

testWithPromtool('the alert rules pass their promtool test', () => {
  expect(spawnSync('promtool', ['test', 'rules', 'config/alerts.test.yaml']).status).toBe(0);
});

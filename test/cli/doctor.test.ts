import { chmodSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { listReadScopes } from '../../src/cli/doctor/panel-scopes.js';
import { runCli, runCliInProcess } from '../support/cli.js';
import { FAULTS, rewriteJsonResponse } from '../support/faults.js';
import { registerCleanup, connectHq, type Env, startTaps } from '../support/hq.js';
import { Scenario } from '../support/scenario/scenario.js';
import { useSandbox } from '../support/systems.js';
import { RW } from '../support/writes.js';

const sandbox = useSandbox();

async function runDoctor(env: Env, runCommand: typeof runCli | typeof runCliInProcess = runCliInProcess) {
  const { code, stdout } = await runCommand(['doctor', '--json'], env);
  const { status, checks } = JSON.parse(stdout);
  const findings = checks.filter((check) => ['warning', 'problem'].includes(check.status));
  expect(findings.filter(({ remedy }) => !remedy)).toEqual([]);
  expect(stdout).not.toContain('EXAMPLE');
  return {
    code,
    status,
    findings,
    findChecks: (name: string) => checks.filter((check) => check.name === name),
  };
}

async function startProxiedSystems(env: Env = {}) {
  const systems = await startTaps({ ...sandbox.env, ...env });
  registerCleanup({ close: () => systems.closeTaps() });
  return systems;
}

test('a valid installation passes, with versions, and nothing is written', async () => {
  const systems = await startProxiedSystems();
  const { code, status, findChecks } = await runDoctor(systems.env, runCli);
  expect([code, status, systems.listWrites()]).toEqual([0, 'ok', []]);
  expect(findChecks('SHM')[0].facts).toEqual({
    version: expect.stringMatching(/^2\.19/),
    timeZone: 'Europe/Moscow',
  });
  expect(findChecks('Remnawave')[0].facts.version).toMatch(/^3\./);
  expect(findChecks('Read model')).toMatchObject([
    { summary: expect.stringContaining('HQ_MCP_MYSQL_URL') },
    { summary: expect.stringContaining('HQ_MCP_POSTGRES_URL') },
  ]);
  expect(findChecks('Token scopes')[0].facts.granted).toHaveLength(17);
  expect(findChecks('Write scopes')).toMatchObject([
    { status: 'unchecked', facts: { 'hosts:write': ['host_cleanup', 'host_edit'] } },
  ]);
  expect((await runCliInProcess(['doctor'], systems.env)).stdout).toMatch(/^ok +Hetzner: the token works/m);
});

const listFailures = ({ findings }) => findings.map(({ name, failure }) => `${name} ${failure}`);
const buildExpectedFailures = (failure: string) =>
  ['SHM', 'Remnawave', 'Hetzner'].map((name) => `${name} ${failure}`);

test.each([
  ['a closed socket', FAULTS['closed socket'], 'no_answer'],
  ['502', async () => ({ status: 502, body: 'Bad Gateway' }), 'inconclusive'],
  ['429', async () => ({ status: 429, body: '', headers: { 'retry-after': '60' } }), 'inconclusive'],
  ["a proxy's 401", async () => ({ status: 401, body: '<html>Sign in</html>' }), 'inconclusive'],
  ["a proxy's page", FAULTS['HTML with 200'], 'inconclusive'],
])('%s is not reported as rejected credentials', async (_, interceptor, failure) => {
  const systems = await startProxiedSystems({ HTTP_MAX_RETRY_DELAY_MS: '0' });
  for (const tap of systems.taps) tap.interceptor = interceptor;
  const report = await runDoctor(systems.env);
  expect([report.code, listFailures(report)]).toEqual([1, buildExpectedFailures(failure)]);
});

test('wrong credentials and a deleted token are reported as credentials_rejected', async () => {
  const wrong = { SHM_ADMIN_AUTH: 'admin:wrong', REMNA_API_TOKEN: 'wrong', HETZNER_API_TOKEN: 'wrong' };
  expect(listFailures(await runDoctor({ ...sandbox.env, ...wrong }))).toEqual(
    buildExpectedFailures('credentials_rejected'),
  );
  expect(
    listFailures(await runDoctor({ ...sandbox.env, REMNA_API_TOKEN: sandbox.panel.addToken([]) })),
  ).toEqual(['Remnawave credentials_rejected']);
});

test('reports a TLS failure for https to a plain http port', async () => {
  const REMNA_BASE_URL = sandbox.env.REMNA_BASE_URL.replace('http:', 'https:');
  const { findings } = await runDoctor({ ...sandbox.env, REMNA_BASE_URL });
  expect(findings).toMatchObject([{ failure: 'no_answer', summary: expect.stringContaining('TLS') }]);
});

test('each missing scope lists the enabled tools that need it', async () => {
  const REMNA_API_TOKEN = sandbox.panel.addToken(['users:read']);
  const { code, findings } = await runDoctor({
    ...sandbox.env,
    REMNA_API_TOKEN,
    ...RW,
    HQ_MCP_DENY_TOOLS: 'infra_map',
  });
  const expected = listReadScopes()
    .filter(({ scope }) => scope !== 'users:read')
    .map(({ scope, tools }) => ({ scope, tools: tools.filter((tool) => tool !== 'infra_map') }));
  expect([code, findings.map(({ facts }) => facts)]).toEqual([2, expected]);
});

test('finds an old version, a wrong zone and a wrong prefix', async () => {
  const systems = await startProxiedSystems({ HQ_MCP_SHM_TZ: 'Asia/Tokyo', HQ_MCP_PANEL_PREFIXES: 'old_' });
  systems.remna.interceptSource(
    'GET /api/system/metadata',
    rewriteJsonResponse((json) => (json.response.version = '2.6.0')),
  );
  const { code, findings } = await runDoctor(systems.env);
  expect([code, ...findings.map(({ remedy }) => remedy)]).toEqual([
    1,
    expect.stringContaining('HQ_MCP_SHM_TZ'),
    'Upgrade it.',
    expect.stringContaining('HQ_MCP_PANEL_PREFIXES=HQVPN_'),
  ]);
});

test('reports a world-readable settings file and an unusable store, and leaves the attempts unchecked', async () => {
  const { env } = await startProxiedSystems();
  const file = join(env.HQ_MCP_STATE_DIR!, 'open.env');
  writeFileSync(file, 'REMNA_API_TOKEN=overridden');
  chmodSync(file, 0o644);
  const { code, findings, findChecks } = await runDoctor({
    ...env,
    HQ_MCP_ENV_FILE: file,
    HQ_MCP_STATE_DIR: join(file, 'state'),
  });
  expect([code, findChecks('Unclosed attempts')[0].status]).toEqual([1, 'unchecked']);
  expect(findings.map(({ remedy }) => remedy)).toEqual([
    expect.stringContaining('chmod 600'),
    expect.stringContaining('HQ_MCP_STATE_DIR'),
  ]);
});

test('names an unclosed attempt, and how to settle it', async () => {
  const { userId } = await new Scenario(sandbox.env).createClient();
  const hq = await connectHq({ ...sandbox.env, ...RW });
  hq.shm.interceptor = (request, pass) =>
    hq.shm.writes.includes(request) ? Promise.resolve(undefined) : pass();
  const { plan_id } = await hq.callTool('billing_adjust', {
    user_id: userId,
    kind: 'balance',
    amount: 70,
    comment: 'goodwill',
  });
  await hq.tryTool('ops_confirm', { plan_id });
  const { status, findings } = await runDoctor(hq.env);
  expect(status).not.toBe('ok');
  expect(findings).toMatchObject([
    { facts: { plan_id }, remedy: expect.stringContaining(`hq-mcp settle ${plan_id}`) },
  ]);
});

test('without settings it points to setup', async () => {
  expect(await runDoctor({}, runCli)).toMatchObject({
    code: 1,
    findings: [{ remedy: expect.stringContaining('hq-mcp setup') }],
  });
});

test('checks the channels to customers, and sends no message', async () => {
  const { findChecks } = await runDoctor(sandbox.env);
  expect([...findChecks('Telegram'), ...findChecks('SMTP')]).toMatchObject([
    { status: 'ok', facts: { bot: 'sandbox_vpn_bot' } },
    { status: 'ok' },
  ]);
  const report = await runDoctor({
    ...sandbox.env,
    HQ_MCP_CUSTOMER_BOT_TOKEN: '123456:EXAMPLE-token-of-no-bot-at-all',
    HQ_MCP_SMTP_URL: sandbox.env.HQ_MCP_SMTP_URL.replace(sandbox.smtp.password, 'EXAMPLE'),
  });
  expect(listFailures(report)).toEqual(['Telegram credentials_rejected', 'SMTP credentials_rejected']);
  expect([sandbox.telegram.customerBot.messages, sandbox.smtp.mails]).toEqual([[], []]);
});

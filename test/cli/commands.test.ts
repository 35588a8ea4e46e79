import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { createIsolatedEnv, MAIN, runCli, CliProcess, startSandboxProcess } from '../support/cli.js';
import { registerCleanup, startTaps } from '../support/hq.js';
import { TOKENS } from '../support/http.js';

test('demo runs the support case, compensates an outage and exits', async () => {
  const { code, stdout, stderr } = await runCli(['demo']);
  expect([code, stderr]).toEqual([0, '']);
  expect(stdout).toMatch(
    /verdict {2}fake_success[^]*400 Bad Request[^]*outcome {2}verified[^]*verdict {2}ok[^]*3 +missingPanelUser/,
  );
  expect(stdout).toMatch(
    /status {3}completed\n[^]*[1-9]\d* by Telegram, [1-9]\d* by email[^]*no_change.*done_before/,
  );
});

test('stdio serves a real client', async () => {
  const client = registerCleanup(new Client({ name: 'test', version: '1' }));
  await client.connect(
    new StdioClientTransport({
      command: process.execPath,
      args: [MAIN, '--sandbox'],
      env: createIsolatedEnv(),
      stderr: 'ignore',
    }),
  );
  expect((await client.listTools()).tools.map(({ name }) => name)).toContain('client_diagnose');
  expect(await client.callTool({ name: 'platform_probe' })).toMatchObject({
    structuredContent: { shm: { reachable: true } },
  });
});

test('stdio answers what was piped in before it exits, and logs JSON to stderr alone', async () => {
  const server = new CliProcess(['--sandbox']);
  server.child.stdin.end(
    `${JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'sync_audit' } })}\n`,
  );
  expect(await server.exited).toBe(0);
  expect(JSON.parse(server.stdout).result.structuredContent.counts.missingPanelUser).toBe(4);
  expect(
    server.stderr
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line).msg),
  ).toEqual([expect.stringMatching(/^hq-mcp stdio ready: mode=ro profile=human tools=\d+$/), 'call']);
});

test('call connects with the settings that sandbox prints, and its exit status reflects the outcome', async () => {
  const env = await startSandboxProcess('--clients', '50');
  const ok = await runCli(['call', 'client_overview', '{"shm_user_id":2}'], env);
  expect([ok.code, JSON.parse(ok.stdout).exists]).toEqual([0, true]);
  const bad = await runCli(['call', 'client_overview', '{shm_user_id:2}'], env);
  expect([bad.code, JSON.parse(bad.stdout).error.code]).toEqual([1, 'invalid_input']);
});

test('--sandbox keeps HQ_MCP_OUTPUT_SCHEMAS', async () => {
  const server = new CliProcess(['--sandbox'], { HQ_MCP_OUTPUT_SCHEMAS: 'true' });
  server.child.stdin.end(`${JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/list' })}\n`);
  expect(await server.exited).toBe(0);
  expect(JSON.parse(server.stdout).result.tools[0].outputSchema.type).toBe('object');
});

test('--sandbox uses no real setting', async () => {
  const real = await startTaps({
    SHM_BASE_URL: 'http://127.0.0.1:9/shm/v1',
    SHM_ADMIN_AUTH: 'a:b',
    HQ_MCP_PANEL_PREFIXES: 'real_',
  });
  registerCleanup({ close: () => real.closeTaps() });
  const { stdout } = await runCli(['call', 'platform_probe', '--sandbox'], real.env);
  expect([JSON.parse(stdout).link.verified, real.listRequests()]).toEqual([true, []]);
});

test('http needs tokens, logs its URL, and exits cleanly on SIGTERM', async () => {
  expect(await runCli(['http', '--sandbox'])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^fatal: HQ_MCP_HTTP_TOKENS: .*\nhint: /),
  });
  const server = new CliProcess(['http', '--sandbox'], {
    HQ_MCP_HTTP_TOKENS: `staff:${TOKENS.staff}`,
    HQ_MCP_HTTP_PORT: '0',
  });
  const [, url] = await server.waitForOutput(
    /http ready: url=(\S+) mode=ro profile=human tools=\d+ backends=shm,remna\S* clients=staff/,
  );
  expect((await fetch(`${url}/healthz`)).status).toBe(200);
  server.child.kill('SIGTERM');
  expect(await server.exited).toBe(0);
});

test("the working directory's .env is never read", async () => {
  const cwd = join(createIsolatedEnv().HOME, 'project');
  mkdirSync(cwd);
  writeFileSync(join(cwd, '.env'), 'HQ_MCP_MODE=stolen\n');
  const { code, stderr } = await runCli(['--sandbox'], { HQ_MCP_ENV_FILE: undefined }, { cwd });
  expect([code, stderr]).toEqual([0, expect.stringContaining('stdio ready')]);
});

test('at 100,000 clients an audit takes at most 230 requests and 300 MB', async () => {
  const env = await startSandboxProcess('--clients', '100000');
  const reportMemory =
    'data:text/javascript,process.on("exit",()=>console.error("maxRSS",process.resourceUsage().maxRSS))';
  const longTimeouts = {
    LOG_LEVEL: 'debug',
    HQ_MCP_CALL_TIMEOUT_MS: '240000',
    HQ_MCP_UPSTREAM_TIMEOUT_MS: '60000',
  };
  const { stdout, stderr } = await runCli(
    ['call', 'sync_audit'],
    { ...env, ...longTimeouts },
    { nodeArgs: ['--import', reportMemory], hasDefaultHeap: true },
  );
  const { counts, coverage } = JSON.parse(stdout);
  expect(counts).toMatchObject({ missingPanelUser: 4, activeButUnpaid: 2, unlinkable: 1 });
  expect(coverage.services.read).toBeGreaterThan(99_000);
  expect(stderr.match(/"msg":"request"/g)!.length).toBeLessThanOrEqual(230);
  expect(Number(/maxRSS (\d+)/.exec(stderr)![1]) / 1024).toBeLessThan(300);
}, 300_000);

import { CliProcess } from '../support/cli.js';
import { registerCleanup, startTaps } from '../support/hq.js';
import { createHttpClient, TOKENS } from '../support/http.js';
import { Scenario } from '../support/scenario/scenario.js';
import { useSandbox } from '../support/systems.js';
import { waitUntil } from '../support/wait-until.js';
import { RW } from '../support/writes.js';

const sandbox = useSandbox();

async function startServer(env = {}) {
  const tokens = { HQ_MCP_HTTP_TOKENS: `staff:${TOKENS.staff}`, HQ_MCP_HTTP_PORT: '0' };
  const backends = await startTaps({ ...sandbox.env, ...RW, ...tokens, LOG_LEVEL: 'info', ...env });
  registerCleanup({ close: () => backends.closeTaps() });
  const server = new CliProcess(['http'], backends.env);
  const [, url] = await server.waitForOutput(/url=(\S+)/);
  const http = createHttpClient(url, { authorization: `Bearer ${TOKENS.staff}` });
  const getProbeStatus = async (path: string) => (await fetch(url + path)).status;
  return { ...backends, server, http, getProbeStatus };
}

test('during HQ_MCP_DRAIN_DELAY_MS, /readyz fails and calls are still served', async () => {
  const { server, http, getProbeStatus } = await startServer({ HQ_MCP_DRAIN_DELAY_MS: '600000' });
  expect([await getProbeStatus('/livez'), await getProbeStatus('/readyz')]).toEqual([200, 200]);
  server.child.kill('SIGTERM');
  await server.waitForOutput(/draining/);
  expect([await getProbeStatus('/livez'), await getProbeStatus('/readyz')]).toEqual([200, 503]);
  const { status, headers } = await http.sendRequest('POST', '/v1/tools/platform_probe');
  expect([status, headers.get('connection')]).toEqual([200, 'close']);
});

test('a write in progress completes and gets its response, despite a repeated SIGTERM', async () => {
  const { userId } = await new Scenario(sandbox.env).createClient();
  const { server, http, getProbeStatus, shm, listWrites } = await startServer({ HQ_MCP_APPROVAL: 'never' });
  const credit = { user_id: userId, kind: 'balance', amount: 70, comment: 'goodwill' };
  const { plan_id } = (await http.sendRequest('POST', '/v1/tools/billing_adjust', credit)).body.data;

  let release!: () => void;
  const gate = new Promise<void>((resolve) => (release = resolve));
  shm.interceptor = async (request, pass) => (shm.writes.includes(request) ? gate.then(pass) : pass());
  const confirming = http.sendRequest('POST', '/v1/tools/ops_confirm', { plan_id });
  await waitUntil(() => listWrites().length > 0);
  server.child.kill('SIGTERM');
  await waitUntil(() => getProbeStatus('/livez').then(() => false, Boolean));
  server.child.kill('SIGTERM');
  release();

  expect((await confirming).body.data).toMatchObject({ verification: { outcome: 'verified' } });
  expect([await server.exited, listWrites().length]).toEqual([0, 1]);
});

import dns from 'node:dns';
import { once } from 'node:events';
import { createServer, request as forward } from 'node:http';
import type { AddressInfo } from 'node:net';
import { createApplicationContext } from '../../src/cli/application-context.js';
import { RemoteApprovalClient } from '../../src/cli/remote-approvals.js';
import { connectInMemory } from '../../src/mcp/in-memory-client.js';
import { LegacyServerFactory } from '../../src/mcp/legacy-server.factory.js';
import { McpModule } from '../../src/mcp/mcp.module.js';
import { Settings } from '../../src/settings/settings.js';
import { createProcessCaller } from '../../src/toolkit/caller.js';
import { registerCleanup, startTaps } from '../support/hq.js';
import { serveHttp, TOKENS } from '../support/http.js';
import { useSandbox } from '../support/systems.js';

const sandbox = useSandbox({ clients: 60 });
const originalEnv = process.env;

beforeEach(() => {
  process.env = Object.fromEntries(Object.entries(originalEnv).filter(([name]) => !/_proxy$/i.test(name)));
  // Every host name resolves to loopback, so that no test can reach another machine.
  const { lookup } = dns;
  jest
    .spyOn(dns, 'lookup')
    .mockImplementation(((_, ...rest) => (lookup as any)('127.0.0.1', ...rest)) as any);
});
afterEach(() => {
  process.env = originalEnv;
  jest.restoreAllMocks();
});

/** Forwards plain HTTP to the same port on loopback, and refuses every tunnel. */
async function startProxy() {
  const requests: string[] = [];
  const server = createServer((incoming, outgoing) => {
    const { hostname, port, pathname, search } = new URL(incoming.url!);
    const { method, headers } = incoming;
    requests.push(`${method} ${hostname}`);
    incoming.pipe(
      forward({ host: '127.0.0.1', port, path: pathname + search, method, headers }, (response) =>
        response.pipe(outgoing.writeHead(response.statusCode!, response.headers)),
      ),
    );
  }).on('connect', ({ url }, socket) => {
    requests.push(`CONNECT ${url}`);
    socket.on('error', String).end('HTTP/1.1 403 Forbidden\r\n\r\n');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  registerCleanup({ close: () => server.close().closeAllConnections() });
  return { requests, address: `127.0.0.1:${(server.address() as AddressInfo).port}` };
}

/** Whether `platform_probe` reaches the panel at the URL that `rewriteUrl` makes of the sandbox's. */
async function probePanel(rewriteUrl: (url: string) => string) {
  const { REMNA_BASE_URL, REMNA_API_TOKEN } = sandbox.env;
  const backends = await startTaps({ REMNA_BASE_URL, REMNA_API_TOKEN });
  const settings = Settings.parseEnvironment({
    ...backends.env,
    REMNA_BASE_URL: rewriteUrl(backends.env.REMNA_BASE_URL!),
  });
  const app = await createApplicationContext(settings, McpModule);
  registerCleanup({ close: () => app.close().finally(() => backends.closeTaps()) });
  const server = app.get(LegacyServerFactory).createServer(createProcessCaller(settings, 'stdio'));
  const result: any = await registerCleanup(await connectInMemory(server)).callTool({
    name: 'platform_probe',
  });
  return result.structuredContent.remna.reachable;
}

test.each([
  ['HTTP_PROXY', 'http://'],
  ['http_proxy', ''],
])('%s=%s<address> carries plain HTTP', async (variable, scheme) => {
  const proxy = await startProxy();
  process.env[variable] = scheme + proxy.address;
  expect(await probePanel((url) => url.replace('127.0.0.1', 'panel.test.svc'))).toBe(true);
  expect(proxy.requests).toContain('GET panel.test.svc');
});

test('HTTPS_PROXY tunnels https, and a refused tunnel is not bypassed', async () => {
  const proxy = await startProxy();
  process.env.HTTPS_PROXY = `http://${proxy.address}`;
  expect(await probePanel((url) => url.replace('http://127.0.0.1', 'https://panel.test'))).toBe(false);
  expect(proxy.requests[0]).toMatch(/^CONNECT panel\.test:/);
});

test.each([
  ['127.0.0.1', ''],
  ['localhost', ''],
  ['panel.test.svc', 'example.com,.svc'],
])('%s is not proxied with NO_PROXY=%s', async (host, noProxy) => {
  const proxy = await startProxy();
  Object.assign(process.env, { HTTP_PROXY: `http://${proxy.address}`, NO_PROXY: noProxy });
  expect([await probePanel((url) => url.replace('127.0.0.1', host)), proxy.requests]).toEqual([true, []]);
});

test('the remote approval client uses the proxy', async () => {
  const proxy = await startProxy();
  Object.assign(process.env, { HTTPS_PROXY: proxy.address, HQ_MCP_APPROVER_TOKEN: TOKENS.staff });
  const client = await RemoteApprovalClient.createClient(`https://hq.test:${proxy.address.split(':')[1]}`);
  await expect(client.listWaitingPlans()).rejects.toThrow('No response');
  expect(proxy.requests[0]).toMatch(/^CONNECT hq\.test:/);
});

test("idle connections outlast Traefik's 90 s and Google Cloud's 600 s", async () => {
  const { headers } = await (await serveHttp(sandbox.env)).sendRequest('GET', '/v1/tools');
  expect(headers.get('keep-alive')).toBe('timeout=620');
});

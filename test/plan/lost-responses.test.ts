import { execFileSync } from 'node:child_process';
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { once } from 'node:events';
import { globSync, readFileSync } from 'node:fs';
import { type AddressInfo, createServer, type Server } from 'node:net';
import { join } from 'node:path';
import { createServer as createTlsServer } from 'node:tls';
import { noop } from 'es-toolkit';
import { z } from 'zod';
import { createApplicationContext } from '../../src/cli/application-context.js';
import { isRemnaError } from '../../src/remna/api/remna-error-format.js';
import { RemnaClient } from '../../src/remna/api/remna.client.js';
import { Settings } from '../../src/settings/settings.js';
import { isShmError } from '../../src/shm/api/shm-error-format.js';
import { CallScope } from '../../src/upstream/call-scope.js';
import { defineRoute } from '../../src/upstream/route.js';
import { createCallersFile } from '../support/callers.js';
import { registerCleanup, connectHq, type Hq } from '../support/hq.js';
import { Scenario } from '../support/scenario/scenario.js';
import { useSandbox } from '../support/systems.js';
import { applyWrite, discardWrites, UNATTENDED } from '../support/writes.js';

const sandbox = useSandbox();
const HTML = '<html><body><h1>Request Timeout</h1></body></html>';
type WriteCall = [tool: string, args: object];

const WRITES: Record<string, (hq: Hq) => Promise<WriteCall>> = {
  async shm() {
    const { userId } = await new Scenario(sandbox.env).createClient();
    return ['billing_adjust', { user_id: userId, kind: 'balance', amount: 100, comment: 'goodwill' }];
  },
  async remna(hq) {
    const { hosts } = await hq.callTool('infra_map');
    return ['host_edit', { uuid: hosts[0].uuid, remark: 'Renamed' }];
  },
  async hetzner(hq) {
    const { servers } = await hq.callTool('hcloud_list_servers');
    return ['hcloud_update_server', { id: servers[0].id, body: { name: 'renamed' } }];
  },
};

const connectWritable = (env: object = {}): Promise<Hq> =>
  connectHq({ ...sandbox.env, ...UNATTENDED, ...env });

test("a credit behind a gateway's HTML 408 is unknown, and cannot be applied twice", async () => {
  const hq = await connectWritable();
  const [tool, args] = await WRITES.shm(hq);
  let deliver!: () => Promise<unknown>;
  hq.shm.interceptSource('PUT /admin/user/payment', async (_, pass) => {
    deliver = pass;
    return { status: 408, body: HTML };
  });
  await applyWrite(hq, tool, args, ['unknown']);
  expect(await hq.expectToolError(tool, args)).toContain('(outcome_unsettled)');
  await deliver();
  expect((await hq.callTool('ops_audit')).unclosed).toMatchObject([{ backend: { effect: 'whole' } }]);
});

test.each([
  ['shm', 408, '{"error":"The service is locked. Try again later.","status":408}', 'not_applied'],
  ['shm', 408, '{"error":"Request Timeout","status":408}', 'unknown'],
  ['shm', 401, '{"error":"Unauthorized"}', 'unknown'],
  ['shm', 302, '', 'unknown'],
  ['shm', 500, '{"error":"Недоступно в данной версии"}', 'unknown'],
  ['remna', 400, '{"statusCode":400,"message":"Validation failed"}', 'not_applied'],
  ['remna', 500, '{"message":"Update host error","errorCode":"A039"}', 'not_applied'],
  ['remna', 408, '{"statusCode":408,"message":"Request Timeout"}', 'unknown'],
  ['remna', 500, HTML, 'unknown'],
  ['hetzner', 423, '{"error":{"code":"locked","message":"locked"}}', 'not_applied'],
  ['hetzner', 429, HTML, 'unknown'],
  ['hetzner', 500, '{"error":{"code":"InternalError","message":"proxy"}}', 'unknown'],
])('%s: HTTP %d with %s is %s, and is not resent', async (system, status, body, expected) => {
  const hq = await connectWritable();
  const call = await WRITES[system](hq);
  discardWrites(hq, status, body);
  await applyWrite(hq, ...call, [expected]);
  expect(hq.listWrites()).toHaveLength(1);
});

test("a write is resent after SHM's own 401", async () => {
  const hq = await connectWritable();
  const call = await WRITES.shm(hq);
  hq.shm.interceptSource('PUT /admin/user/payment', async (_, pass) =>
    hq.listWrites().length === 1 ? { status: 401, body: '{"msg":"Not authorized","status":401}' } : pass(),
  );
  await applyWrite(hq, ...call);
  expect(hq.listWrites()).toHaveLength(2);
});

test.each([
  ['shm', isShmError],
  ['remna', isRemnaError],
])('every recorded JSON error of %s is recognised', (system, isBackendError) => {
  const responses = globSync(`test/recordings/${system}/*.jsonl`)
    .flatMap((path) => readFileSync(path, 'utf8').trim().split('\n'))
    .map((line) => JSON.parse(line).response)
    .filter((response) => response?.status >= 300 && typeof response.body === 'object');
  expect(responses.length).toBeGreaterThan(5);
  expect(responses.filter(({ status, body }) => !isBackendError(status, body))).toEqual([]);
});

test('a credit whose connection is refused is not_applied, and can be planned again', async () => {
  const hq = await connectWritable();
  const call = await WRITES.shm(hq);
  hq.shm.interceptor = async (_, pass) => ({ ...(await pass()), headers: { connection: 'close' } });
  const listener: Server = hq.shm['server'];
  const { port } = listener.address() as AddressInfo;
  // The port is closed for the write alone, so the reads around it succeed.
  const closeBeforeWrite = ({ request }: any): unknown => request.method === 'PUT' && listener.close();
  const connectAgain = (): unknown => listener.listen(port, '127.0.0.1');
  subscribe('undici:request:create', closeBeforeWrite);
  subscribe('undici:client:connectError', connectAgain);
  const { verification } = await applyWrite(hq, ...call, ['not_applied']).finally(() => {
    unsubscribe('undici:request:create', closeBeforeWrite);
    unsubscribe('undici:client:connectError', connectAgain);
  });
  expect([verification.error, hq.listWrites()]).toEqual([expect.stringContaining('ECONNREFUSED'), []]);
  await applyWrite(hq, ...call);
});

function createSelfSignedServer(): Server {
  const { directory } = createCallersFile('');
  const command = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key -out cert';
  execFileSync('openssl', command.split(' '), { cwd: directory, stdio: 'ignore' });
  const [key, cert] = ['key', 'cert'].map((name) => readFileSync(join(directory, name)));
  return createTlsServer({ key, cert });
}

const createResettingServer = (): Server =>
  createServer((socket) => socket.once('data', () => socket.resetAndDestroy()));
const createSilentServer = (): Server => createServer((socket) => socket.on('error', noop).resume());

test.each([
  ['a self-signed certificate', 'not_sent', 'https', createSelfSignedServer],
  ['a reset during the TLS handshake', 'not_sent', 'https', createResettingServer],
  ['a timeout during the TLS handshake', 'not_sent', 'https', createSilentServer],
  ['a reset after the request', 'lost', 'http', createResettingServer],
  ['a timeout after the request', 'lost', 'http', createSilentServer],
])('after %s, a write is %s', async (_, disposition, scheme, createBackend) => {
  const backend = registerCleanup(createBackend().listen(0, '127.0.0.1'));
  await once(backend, 'listening');
  const settings = Settings.parseEnvironment({
    REMNA_BASE_URL: `${scheme}://127.0.0.1:${(backend.address() as AddressInfo).port}`,
    REMNA_API_TOKEN: 'example',
    HQ_MCP_STATE_DIR: createCallersFile('').directory,
    HQ_MCP_UPSTREAM_TIMEOUT_MS: '1000',
    LOG_LEVEL: 'error',
  });
  const client = registerCleanup(await createApplicationContext(settings)).get(RemnaClient);
  const write = defineRoute('PATCH /api/hosts', z.unknown(), 'writes');
  const response = CallScope.runInScope({ timeoutMs: 5000, mayWrite: [write] }, () => client.call(write));
  await expect(response).rejects.toHaveProperty('disposition', disposition);
});

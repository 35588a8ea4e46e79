import { execFile, spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { gzipSync } from 'node:zlib';
import { z } from 'zod';
import { readLiveEnvironment } from '../../scripts/lib/live-environment.mjs';
import { RemnaClient } from '../../src/remna/api/remna.client.js';
import { startSandbox } from '../../src/sandbox/sandbox.js';
import { ShmClient } from '../../src/shm/api/shm.client.js';
import { CallScope } from '../../src/upstream/call-scope.js';
import { defineRoute } from '../../src/upstream/route.js';
import { createIsolatedEnv, runCli } from '../support/cli.js';
import { FAULTS } from '../support/faults.js';
import { registerCleanup, connectHq } from '../support/hq.js';
import { useSandbox } from '../support/systems.js';
import { Tap } from '../support/tap.js';

const sandbox = useSandbox();
const SIGN_IN = 'POST /user/auth';
const readOverview = (hq) => hq.callTool('client_overview', { shm_user_id: sandbox.cases.healthy.userId });

describe("SHM's session", () => {
  test('is made once for many calls, and again when SHM drops it', async () => {
    const hq = await connectHq(sandbox.env);
    await Promise.all([readOverview(hq), readOverview(hq), readOverview(hq)]);
    expect([
      hq.shm.listRequests(SIGN_IN).length,
      hq.shm.requests.filter(({ headers }) => headers.authorization).length,
    ]).toEqual([1, 1]);
    sandbox.shm.sessions.expireAll();
    expect([(await readOverview(hq)).degraded, hq.shm.listRequests(SIGN_IN).length]).toEqual([[], 2]);
  });

  test('is never asked for with a wrong password, so nobody is locked out', async () => {
    const hq = await connectHq({ ...sandbox.env, SHM_ADMIN_AUTH: 'admin:wrong' });
    for (let attempt = 0; attempt < 6; attempt++)
      expect((await readOverview(hq)).degraded[0].reason).toBe('credentials_rejected');
    expect(hq.shm.listRequests(SIGN_IN)).toEqual([]);
  });

  test('is tried only twice with a password that Basic cannot prove', async () => {
    const own = registerCleanup(await startSandbox());
    const hq = await connectHq({ ...own.env, SHM_ADMIN_AUTH: 'admin:with:colon' });
    const otherProcesses = [1, 2, 3].map(() => runCli(['call', 'platform_probe'], hq.env));
    for (let attempt = 0; attempt < 6; attempt++) await readOverview(hq);
    await Promise.all(otherProcesses);
    expect(hq.shm.listRequests(SIGN_IN)).toHaveLength(2);
  });

  test('gives way to Basic for an admin with a second factor', async () => {
    const hq = await connectHq(registerCleanup(await startSandbox({ adminSecondFactor: true })).env);
    expect([
      (await readOverview(hq)).degraded,
      (await readOverview(hq)).degraded,
      hq.shm.listRequests(SIGN_IN).length,
    ]).toEqual([[], [], 1]);
  });

  test('gives way to Basic behind a proxy that drops its header', async () => {
    const hq = await connectHq(sandbox.env);
    hq.shm.interceptor = (request, pass) => {
      delete request.headers['session-id'];
      return pass();
    };
    expect([
      (await readOverview(hq)).degraded,
      (await readOverview(hq)).degraded,
      hq.shm.listRequests(SIGN_IN).length,
    ]).toEqual([[], [], 2]);
  });
});

test('a guarded, compressing panel under a path prefix works', async () => {
  const prefixed = registerCleanup(await Tap.open(sandbox.env.REMNA_BASE_URL, '/hidden'));
  const hq = await connectHq({
    ...sandbox.env,
    REMNA_BASE_URL: prefixed.url,
    REMNA_HEADERS: 'Cookie: door=open; X-Api-Key: second',
  });
  hq.remna.interceptor = async (request, pass) => {
    if (request.headers.cookie !== 'door=open' || request.headers['x-api-key'] !== 'second')
      return FAULTS['HTML with 404'](request, pass);
    const answer = await pass();
    return { ...answer, body: gzipSync(answer.body) as any, headers: { 'content-encoding': 'gzip' } };
  };
  expect(await readOverview(hq)).toMatchObject({ remna: { count: 1 }, degraded: [] });
  expect(prefixed.requests[0].path).toBe('/api/users');
});

test('a read survives one failure, a redirect is not followed, and requests queue', async () => {
  const hq = await connectHq({ ...sandbox.env, HQ_MCP_UPSTREAM_CONCURRENCY: '2' });
  const elsewhere = registerCleanup(await Tap.open(sandbox.env.REMNA_BASE_URL));
  let failures = 1;
  hq.shm.interceptSource('GET /admin/user/pay', (request, pass) =>
    failures-- > 0 ? FAULTS['closed socket'](request, pass) : pass(),
  );
  hq.remna.interceptSource('GET /api/hwid/devices/:id', async () => ({
    status: 307,
    body: '',
    headers: { location: elsewhere.url },
  }));
  expect((await readOverview(hq)).degraded).toMatchObject([
    { withheld: 'devices', error: expect.stringContaining('redirect') },
  ]);
  expect([elsewhere.requests, hq.shm.maxConcurrency <= 2]).toEqual([[], true]);
});

test('a page smaller than the one asked for is read on', async () => {
  const capped = registerCleanup(await startSandbox({ maxPageSize: 1 }));
  const { shm } = await (
    await connectHq(capped.env)
  ).callTool('client_overview', { shm_user_id: capped.cases.twoServices.userId });
  expect(shm.services.data).toHaveLength(2);
});

describe('forbidden routes', () => {
  test.each([
    ['GET /admin/config', {}],
    ['GET /admin/config/{key}', { key: '0' }],
    ['GET /admin/config/{key}', { key: '..' }],
    ['GET /admin/storage/manage/{name}', { name: '../../config' }],
    ['GET /admin/storage/manage/{name}', { name: '..%2Fconfig' }],
    ['GET /admin/server/{what}', { what: 'Identity' }],
    ['GET /template/{id}', { id: 'x' }],
    ['PUT /admin/spool', {}],
    ['DELETE /admin/user/pay', {}],
    ['GET /api/keygen', {}],
    ['GET /api/sub/{id}', { id: 'x' }],
    ['POST /api/internal-squads/{id}/bulk-actions/add-users', { id: 'x' }],
  ] as const)('%s %j is refused by both clients', async (endpoint, params) => {
    const hq = await connectHq(sandbox.env);
    for (const client of [hq.app.get(ShmClient), hq.app.get(RemnaClient)]) {
      const forbidden = defineRoute(endpoint, z.unknown(), 'writes');
      const sending = CallScope.runInScope({ timeoutMs: 5000, mayWrite: [forbidden] }, () =>
        client.call(forbidden, { params }),
      );
      await expect(sending).rejects.toMatchObject({ reason: 'refused_locally' });
    }
    expect(
      hq.listRequests().filter(({ source }) => source !== SIGN_IN && source !== 'GET /admin/spool/statuses'),
    ).toEqual([]);
  });

  test('a write outside the application of a plan is refused', async () => {
    const hq = await connectHq(sandbox.env);
    const sending = CallScope.runInScope({ timeoutMs: 5000 }, () =>
      hq.app.get(RemnaClient).call(defineRoute('PATCH /api/users', z.unknown(), 'writes')),
    );
    await expect(sending).rejects.toThrow('only a confirmed plan may write');
  });

  test.each([
    ["route('PUT /admin/spool', x)", 1],
    ['fetch(`${base}/api/tokens`)', 1],
    ["route('GET /admin/spool', x)", 0],
  ])('the build meets %s with status %d', (code, status) => {
    const directory = createIsolatedEnv().HOME;
    writeFileSync(join(directory, 'tool.ts'), code);
    expect(spawnSync(process.execPath, ['scripts/check-forbidden-routes.mjs', directory]).status).toBe(
      status,
    );
  });
});

describe('disposable installations', () => {
  const checkLiveness = (env) =>
    Object.fromEntries(Object.entries(env).map(([name, value]) => [`HQ_LIVE_${name}`, value]));

  test('must be on loopback unless declared', () => {
    const remote = checkLiveness({ ...sandbox.env, REMNA_BASE_URL: 'https://127.0.0.1.example.com' });
    expect(() => readLiveEnvironment(remote)).toThrow('HQ_LIVE_REMNA_BASE_URL is not on loopback');
    expect(readLiveEnvironment({ ...remote, HQ_LIVE_DISPOSABLE: 'true' }).REMNA_BASE_URL).toContain(
      'example.com',
    );
  });

  test('are recorded without their secrets', async () => {
    const requests = join(createIsolatedEnv().HOME, 'requests.jsonl');
    writeFileSync(
      requests,
      ['/shm/v1/admin/user', '/api/users']
        .map((path) => JSON.stringify({ note: path, request: { path } }))
        .join('\n'),
    );
    const { stdout } = await promisify(execFile)(process.execPath, ['scripts/record.mjs', requests], {
      env: checkLiveness(sandbox.env) as any,
    });
    expect(
      stdout
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line).response.status),
    ).toEqual([200, 200]);
    expect(stdout).not.toContain('EXAMPLE');
  });
});

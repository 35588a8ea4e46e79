import { FAULTS, rewriteJsonResponse } from '../../support/faults.js';
import { getWarningCodes, connectHq } from '../../support/hq.js';
import { useSandbox } from '../../support/systems.js';

const sandbox = useSandbox();

test('reports both systems and their link, and caches a successful result', async () => {
  const hq = await connectHq(sandbox.env);
  expect(await hq.callTool('platform_probe')).toMatchObject({
    cached: false,
    shm: {
      reachable: true,
      live: true,
      version: expect.stringMatching(/^2\.19\.1/),
      timeZone: 'Europe/Moscow',
    },
    remna: { reachable: true, version: '3.3.2' },
    link: { verified: true },
    capabilities: {
      'shm.filter': true,
      'remna.realtimeBandwidth': false,
      'remna.sharedLists': true,
      'tunnel.mysql': 'unknown',
    },
  });
  const requestCount = hq.listRequests().length;
  expect([(await hq.callTool('platform_probe')).cached, hq.listRequests().length]).toEqual([
    true,
    requestCount,
  ]);
  expect((await hq.callTool('platform_probe', { refresh: true })).cached).toBe(false);
});

test('does not cache an outage', async () => {
  const hq = await connectHq(sandbox.env);
  hq.remna.interceptor = FAULTS['closed socket'];
  expect((await hq.callTool('platform_probe')).remna).toMatchObject({
    reachable: false,
    credentialsRejected: false,
  });
  hq.remna.interceptor = undefined;
  expect((await hq.callTool('platform_probe')).remna.reachable).toBe(true);
});

test("distinguishes wrong credentials from a missing scope and from a proxy's rejection", async () => {
  const wrong = await (
    await connectHq({ ...sandbox.env, SHM_ADMIN_AUTH: 'admin:wrong', REMNA_API_TOKEN: 'wrong' })
  ).callTool('platform_probe');
  expect([wrong.shm.credentialsRejected, wrong.shm.live, wrong.remna.credentialsRejected]).toEqual([
    true,
    true,
    true,
  ]);

  const narrow = await (
    await connectHq({ ...sandbox.env, REMNA_API_TOKEN: sandbox.panel.addToken(['users:read']) })
  ).callTool('platform_probe');
  expect(narrow).toMatchObject({
    remna: { reachable: true, credentialsRejected: false, version: null },
    degraded: [{ reason: 'scope_denied' }],
  });

  const guarded = await connectHq(sandbox.env);
  guarded.remna.interceptor = async () => ({ status: 403, body: '<html>Cloudflare Access</html>' });
  expect((await guarded.callTool('platform_probe')).remna).toMatchObject({
    reachable: false,
    credentialsRejected: false,
  });
});

test('warns of an old version and a wrong time zone, and probes a configured tunnel', async () => {
  const hq = await connectHq({
    ...sandbox.env,
    HQ_MCP_SHM_TZ: 'utc',
    HQ_MCP_TUNNEL_PG_PORT: new URL(sandbox.env.REMNA_BASE_URL).port,
  });
  hq.shm.interceptSource(
    'GET /admin/config/_shm',
    rewriteJsonResponse(({ data }) => (data[0].version = '2.9.2-abc')),
  );
  const result = await hq.callTool('platform_probe');
  expect(getWarningCodes(result)).toEqual(
    expect.arrayContaining(['backend_version_below_minimum', 'time_zone_mismatch']),
  );
  expect(result.capabilities['tunnel.postgres']).toBe(true);
});

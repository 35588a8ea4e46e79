import type { SeededCaseName } from '../../../src/sandbox/seeded-cases.js';
import { rewriteJsonResponse } from '../../support/faults.js';
import { getWarningCodes, connectHq } from '../../support/hq.js';
import { useSandbox } from '../../support/systems.js';

const VERDICTS: [SeededCaseName, provisioning: string, whole?: string][] = [
  ['healthy', 'ok'],
  ['twoServices', 'ok'],
  ['legacyPrefix', 'ok'],
  ['fakeSuccess', 'fake_success'],
  ['stuckTask', 'provisioning_stuck'],
  ['failingTask', 'provisioning_stuck'],
  ['pausedTask', 'provisioning_paused'],
  ['inProgress', 'provisioning_in_progress'],
  ['neverSucceeded', 'provisioning_never_succeeded'],
  ['noSpoolTask', 'no_spool_task'],
  ['storageMissing', 'storage_missing'],
  ['panelUserMissing', 'panel_user_missing'],
  ['staleStoredLink', 'stored_link_stale'],
  ['notPaid', 'service_inactive'],
  ['blockedService', 'service_inactive'],
  ['paidButNotApplied', 'service_inactive', 'payment_not_applied'],
  ['noServices', 'no_active_service'],
  ['panelDisabled', 'panel_user_disabled'],
  ['panelExpired', 'panel_user_expired'],
  ['quotaExhausted', 'quota_exhausted'],
  ['noSquad', 'no_squad'],
  ['deviceLimitReached', 'ok', 'device_limit_reached'],
  ['noReachableNode', 'ok', 'no_reachable_node'],
  ['blockedClient', 'ok', 'client_blocked'],
];

describe.each(['2.19.1', '3.0'] as const)('on SHM %s', (shmVersion) => {
  const sandbox = useSandbox({ shmVersion });

  test.each(VERDICTS)('%s is %s', async (...[name, provisioning, whole = provisioning]) => {
    const hq = await connectHq(sandbox.env);
    const { userId, login } = sandbox.cases[name];
    expect(await hq.callTool('provisioning_diagnose', { shm_user_id: userId })).toMatchObject({
      verdict: provisioning,
      degraded: [],
    });
    expect(await hq.callTool('client_diagnose', { query: login })).toMatchObject({
      verdict: whole,
      client: { user_id: userId },
      degraded: [],
    });
    expect(hq.listWrites()).toEqual([]);
  });
});

describe('diagnosis', () => {
  const sandbox = useSandbox();
  const getIdArguments = (name: SeededCaseName) => ({ shm_user_id: sandbox.cases[name].userId });
  const getQueryArguments = (name: SeededCaseName) => ({ query: sandbox.cases[name].login });

  test('quotes the error inside a SUCCESS, and nothing of the request', async () => {
    const result = await (
      await connectHq(sandbox.env)
    ).callTool('provisioning_diagnose', getIdArguments('fakeSuccess'));
    const [service] = result.services.diagnosed;
    expect(service.error).toMatch(/^400 Bad Request: /);
    expect(service.history.tasks).toContainEqual(
      expect.objectContaining({ status: 'SUCCESS', httpStatus: 400 }),
    );
    expect(JSON.stringify(result)).not.toContain('EXAMPLE');
  });

  test.each([
    ['expiry', (user) => (user.expireAt = '2020-01-01T00:00:00.000Z'), 'panel_user_expired'],
    ['quota', (user) => (user.trafficLimitBytes = user.userTraffic.usedTrafficBytes = 5), 'quota_exhausted'],
    ['an unfamiliar status', (user) => (user.status = 'FROZEN'), 'indeterminate'],
  ])('does not trust ACTIVE against %s', async (_, change, verdict) => {
    const hq = await connectHq(sandbox.env);
    hq.remna.interceptSource(
      'GET /api/users',
      rewriteJsonResponse(({ response }) => response.users.forEach(change)),
    );
    expect(await hq.callTool('provisioning_diagnose', getIdArguments('healthy'))).toMatchObject({ verdict });
  });

  test('sees that no enabled host leaves the subscription empty', async () => {
    const hq = await connectHq(sandbox.env);
    hq.remna.interceptSource(
      'GET /api/hosts',
      rewriteJsonResponse(({ response }) => response.forEach((host) => (host.isDisabled = true))),
    );
    expect(await hq.callTool('client_diagnose', getQueryArguments('healthy'))).toMatchObject({
      verdict: 'no_enabled_host',
    });
  });

  test.each(['{}', '{"response":null}', '{"error":"timeout"}', 'Bad Gateway'])(
    '%s in storage is no link',
    async (body) => {
      const hq = await connectHq(sandbox.env);
      hq.shm.interceptSource('GET /admin/storage/manage/:id', async () => ({ status: 200, body }));
      expect(await hq.callTool('client_diagnose', getQueryArguments('healthy'))).toMatchObject({
        verdict: 'storage_missing',
      });
    },
  );

  test('a balance beside a service that was stopped on purpose is not an unapplied payment', async () => {
    const hq = await connectHq(sandbox.env);
    hq.shm.interceptSource(
      'GET /admin/user/pay',
      rewriteJsonResponse(({ data }) => (data[0].date = '2020-01-01 00:00:00')),
    );
    expect(await hq.callTool('client_diagnose', getQueryArguments('paidButNotApplied'))).toMatchObject({
      verdict: 'service_inactive',
    });
  });

  test('a queued task becomes stuck with age', async () => {
    const hq = await connectHq(sandbox.env);
    hq.shm.interceptSource(
      'GET /admin/spool',
      rewriteJsonResponse(({ data }) => data.forEach((task) => (task.created = '2020-01-01 00:00:00'))),
    );
    expect(await hq.callTool('provisioning_diagnose', getIdArguments('inProgress'))).toMatchObject({
      verdict: 'provisioning_stuck',
    });
  });

  test('a tariff that SHM never provisions is not reported as a fault', async () => {
    const hq = await connectHq(sandbox.env);
    hq.shm.interceptSource(
      'GET /admin/user/service',
      rewriteJsonResponse(({ data }) => data.forEach((service) => (service.category = 'donation'))),
    );
    expect(await hq.callTool('client_diagnose', getQueryArguments('noSpoolTask'))).toMatchObject({
      verdict: 'not_a_vpn_service',
    });
  });

  test('reports the shortfall, and warns of unpaid access', async () => {
    const hq = await connectHq(sandbox.env);
    const { client, services } = await hq.callTool('client_diagnose', getQueryArguments('notPaid'));
    expect(services[0].billing.shortfall).toBeGreaterThan(0);
    expect(services[0].billing.shortfall).toBeCloseTo(
      services[0].billing.due - client.balance - client.bonus,
    );
    expect(getWarningCodes(await hq.callTool('client_diagnose', getQueryArguments('freeRider')))).toContain(
      'active_but_unpaid',
    );
  });

  test.each([
    ['healthy', 0, []],
    ['expiryDrift', 0, ['panel_expires_late']],
    ['healthy', 3, []],
    ['expiryDrift', 3, ['panel_expires_late']],
    ['expiryDrift', 36_500, []],
  ] as const)('%s, where every account gets %d more days, warns of %j', async (name, dayCount, codes) => {
    const hq = await connectHq(sandbox.env);
    hq.remna.interceptSource(
      'GET /api/users',
      rewriteJsonResponse(({ response }) => {
        for (const user of response.users)
          user.expireAt = new Date(Date.parse(user.expireAt) + dayCount * 86_400_000);
      }),
    );
    const diagnosis = await hq.callTool('client_diagnose', getQueryArguments(name));
    expect([diagnosis.verdict, getWarningCodes(diagnosis)]).toEqual(['ok', codes]);
  });

  test('reads the nodes once for accounts in the same squads', async () => {
    const hq = await connectHq(sandbox.env);
    const { services } = await hq.callTool('client_diagnose', getQueryArguments('twoServices'));
    expect(services.map(({ nodes }) => nodes.live > 0)).toEqual([true, true]);
    expect(hq.remna.requests.filter(({ path }) => path.endsWith('/accessible-nodes'))).toHaveLength(1);
  });

  test('counts only the bonus that the tariff accepts', async () => {
    const hq = await connectHq(sandbox.env);
    hq.shm.interceptor = rewriteJsonResponse(({ data }) => {
      for (const row of data ?? []) {
        if (row?.balance !== undefined) Object.assign(row, { balance: 0, credit: 0, bonus: 100_000 });
        if (row?.auto_bill !== undefined) row.config = { limit_bonus_percent: 10 };
      }
    });
    const { verdict, services } = await hq.callTool('client_diagnose', getQueryArguments('notPaid'));
    expect(verdict).toBe('service_inactive');
    expect(services[0].billing.shortfall).toBeCloseTo(services[0].billing.due * 0.9);
  });

  test("an unknown client and another client's service are reported as not found", async () => {
    const hq = await connectHq(sandbox.env);
    expect(await hq.callTool('provisioning_diagnose', { shm_user_id: 999_999 })).toMatchObject({
      verdict: 'no_such_client',
      degraded: [],
    });
    const foreign = await hq.callTool('provisioning_diagnose', {
      ...getIdArguments('healthy'),
      user_service_id: sandbox.cases.noSquad.userServiceId,
    });
    expect([foreign.verdict, getWarningCodes(foreign)]).toEqual(['indeterminate', ['service_not_found']]);
  });

  test('an ambiguous or inexact identifier returns candidates, and an account without a service is not a client', async () => {
    const hq = await connectHq(sandbox.env);
    const { sharedPhoneA, sharedPhoneB, handMadePanelUser } = sandbox.cases;
    const shared = await hq.callTool('client_diagnose', { query: sharedPhoneA.phone });
    expect(shared.verdict).toBe('ambiguous');
    expect(new Set(shared.candidates.map(({ user_id }) => user_id))).toEqual(
      new Set([sharedPhoneA.userId, sharedPhoneB.userId]),
    );
    expect(await hq.callTool('client_diagnose', { query: 'example.com' })).toMatchObject({
      verdict: 'ambiguous',
    });
    expect(await hq.callTool('client_diagnose', { query: handMadePanelUser.panelUsername })).toMatchObject({
      verdict: 'panel_account_only',
    });
  });

  test.each([
    ['HQ_MCP_PANEL_PREFIXES', 'fakeSuccess', 'HQ_MCP_PANEL_PREFIXES=HQVPN_'],
    ['HQ_MCP_STORAGE_PREFIX', 'healthy', 'HQ_MCP_STORAGE_PREFIX=vpn_mrzb_'],
  ] as const)(
    'a wrong %s withholds the verdict and suggests the right one',
    async (variable, name, suggestion) => {
      const result = await (
        await connectHq({ ...sandbox.env, [variable]: 'other_' })
      ).callTool('client_diagnose', getQueryArguments(name));
      expect(result.verdict).toBe('indeterminate');
      expect(result.warnings).toContainEqual(
        expect.objectContaining({ code: 'prefix_unverified', remedy: expect.stringContaining(suggestion) }),
      );
    },
  );

  test('a healthy client costs no read of the history, which SHM cannot index', async () => {
    const hq = await connectHq(sandbox.env);
    await hq.callTool('client_diagnose', getQueryArguments('healthy'));
    expect(hq.shm.listRequests('GET /admin/spool/history')).toEqual([]);
  });
});

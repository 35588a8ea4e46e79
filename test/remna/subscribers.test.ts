import { range } from 'es-toolkit';
import type { NewUser } from '../../src/sandbox/remna/panel-state.js';
import { startSandbox } from '../../src/sandbox/sandbox.js';
import { rewriteJsonResponse } from '../support/faults.js';
import { registerCleanup, getWarningCodes, connectHq } from '../support/hq.js';

const UNKNOWN_USER_ID = 9_999_999;
const UNKNOWN_UUID = '00000000-0000-4000-8000-000000000000';
const MARCH = { from: '2020-03-01', to: '2020-03-03' };
const getMarchTimestamp = (day: number) => Date.UTC(2020, 2, day, 23, 59);

/** Starts a sandbox that the test may modify. */
async function startFixture(maxPageSize?: number) {
  const sandbox = registerCleanup(await startSandbox({ clients: 0, maxPageSize }));
  const { panel, cases, env } = sandbox;
  const addUser = (fields: Partial<NewUser> = {}) =>
    panel.addUser({
      username: `user${panel.users.size}`,
      expireAt: '2099-01-01',
      activeInternalSquads: [panel.squads.main.uuid],
      ...fields,
    }).id;
  const findNodeUuid = (name: string) => panel.fleet.nodes.find((node) => node.name === name)!.uuid;
  const connectBot = () =>
    connectHq({ ...env, HQ_MCP_PROFILE: 'bot', HQ_MCP_BOT_CLIENT_ID: String(cases.healthy.userId) });
  return { ...sandbox, addUser, findNodeUuid, connectBot, hq: await connectHq(env) };
}

describe('device_inventory', () => {
  test('counts a shared device once, ranks its users, and pages without loss', async () => {
    const { hq, panel, addUser } = await startFixture(2);
    for (const { id } of panel.users.listRows()) panel.devices.removeByUser(id);
    expect(getWarningCodes(await hq.callTool('device_inventory'))).toEqual(['hwid_not_recorded']);

    const [light, heavy] = [addUser(), addUser()];
    panel.addDevice(light, { hwid: 'a', requestIp: '203.0.113.9' });
    for (const hwid of ['a', 'b', 'c']) panel.addDevice(heavy, { hwid });
    const result = await hq.callTool('device_inventory', { limit: 3, top_limit: 1 });
    expect(result).toMatchObject({
      stats: {
        totalHwidDevices: 4,
        totalUniqueDevices: 3,
        usersWithDevices: 2,
        averageHwidDevicesPerUser: 2,
      },
      topUsers: [{ userId: heavy, devicesCount: 3 }],
      devices: {
        items: 4,
        returned: 3,
        next_offset: 3,
        data: [{ userId: light, ip: '203.0.113.9' }, { hwid: 'a' }, { hwid: 'b' }],
      },
    });
    expect(getWarningCodes(result)).toEqual(['top_list_truncated']);
    expect((await hq.callTool('device_inventory', { offset: 3 })).devices.data).toMatchObject([
      { hwid: 'c' },
    ]);
  });
});

describe('subscription_inspect', () => {
  test('shows the latest requests, and warns that the history is capped', async () => {
    const { hq, panel, addUser } = await startFixture();
    const user_id = addUser({ trafficLimitBytes: 10, usedTrafficBytes: 12 });
    for (const n of range(30))
      panel.requests.addRequest(user_id, getMarchTimestamp(1) + n * 1000, { userAgent: `App/${n}` });
    const result = await hq.callTool('subscription_inspect', { user_id, limit: 2, offset: 1 });
    expect(result).toMatchObject({
      user: {
        accessProblem: 'quota_exhausted',
        traffic: { usedBytes: 12, limitBytes: 10 },
        squads: ['Standard'],
      },
      requests: {
        recordedByPanel: true,
        total: 24,
        next_offset: 3,
        items: [{ userAgent: 'App/28' }, { userAgent: 'App/27' }],
      },
    });
    expect(getWarningCodes(result)).toEqual(['subscription_history_capped']);
  });

  test('distinguishes the three device limit kinds, and warns of a disabled history', async () => {
    const { hq, panel, addUser } = await startFixture();
    panel.featureFlags.disableSrhRecords = true;
    for (const [hwidDeviceLimit, limit, limitKind] of [
      [0, null, 'unlimited'],
      [null, null, 'panel_default'],
      [2, 2, 'own'],
    ] as const) {
      const result = await hq.callTool('subscription_inspect', { user_id: addUser({ hwidDeviceLimit }) });
      expect(result.devices).toMatchObject({ limit, limitKind, total: 0 });
      expect(getWarningCodes(result)).toEqual(['subscription_history_not_recorded']);
    }
  });
});

describe('subpage_read', () => {
  test('summarises pages and snippets without their secrets', async () => {
    const { hq } = await startFixture();
    const result = await hq.callTool('subpage_read', { platform: 'IOS', locale: 'de' });
    expect(result.configs.items[0].summary).toMatchObject({
      locale: 'en',
      baseSettings: { showConnectionCreds: false },
      platforms: [
        {
          platform: 'ios',
          apps: [
            {
              name: 'Happ',
              blocks: [
                { title: 'Install the app' },
                { buttons: [{ link: 'happ://add/{{SUBSCRIPTION_LINK}}' }] },
              ],
            },
          ],
        },
      ],
    });
    expect(result.snippets.items).toEqual([
      { name: 'relay-out', entries: [{ tag: 'RELAY', protocol: 'shadowsocks' }] },
    ]);
    expect(result.scrubbed).toEqual({ removed: 1, by_shape: { url_credentials: 1 } });
  });

  test('warns why a page is omitted', async () => {
    const { hq, panel } = await startFixture();
    const readWarningCodes = async (args: object) => getWarningCodes(await hq.callTool('subpage_read', args));
    expect(await readWarningCodes({ uuid: 'Default' })).toEqual(['subpage_uuid_malformed']);
    expect(await readWarningCodes({ uuid: UNKNOWN_UUID })).toEqual(['subpage_config_not_found']);
    expect(await readWarningCodes({ uuid: panel.pageConfigs[0].uuid })).toEqual([]);
    expect(await readWarningCodes({ include_bodies: false })).toEqual(['subpage_body_absent_from_listing']);
    panel.pageConfigs.push(
      ...range(4).map(() => ({ ...panel.pageConfigs[0], uuid: panel.fleet.generateUuid() })),
    );
    expect(await readWarningCodes({})).toContain('subpage_bodies_not_all_read');
  });
});

describe('client_reach', () => {
  test('distinguishes granted nodes from usable ones', async () => {
    const { hq, cases, panel } = await startFixture();
    const readReach = (name: keyof typeof cases) =>
      hq.callTool('client_reach', { user_id: cases[name].panelUserId, include_tags: false });
    const { reach, warnings } = await readReach('healthy');
    expect([reach.squadNames, reach.hasHost, warnings]).toEqual([['Standard'], true, []]);
    expect(reach.nodes.filter(({ nodeName }) => /^(DE|US)-1$/.test(nodeName))).toMatchObject([
      { isLive: true },
      { isLive: false },
    ]);
    expect(getWarningCodes(await readReach('noSquad'))).toEqual(['client_reaches_no_node']);
    expect(getWarningCodes(await readReach('noReachableNode'))).toEqual(['client_reaches_no_live_node']);
    expect(getWarningCodes(await readReach('panelDisabled'))).toEqual(['account_cannot_connect']);
    for (const host of panel.fleet.hosts) host.isDisabled = true;
    expect(getWarningCodes(await readReach('healthy'))).toEqual(['client_reaches_no_host']);
  });
});

describe('traffic_stats', () => {
  test('sums the days of the period, both ends included, and warns where squads overlap', async () => {
    const { hq, panel, addUser, findNodeUuid } = await startFixture();
    const user_id = addUser({ activeInternalSquads: [panel.squads.main.uuid, panel.squads.premium.uuid] });
    for (const [node, day, bytes] of [
      ['DE-1', 0, 1],
      ['DE-1', 1, 20],
      ['NL-1', 3, 300],
      ['DE-1', 4, 4000],
    ] as const)
      panel.usage.addUsage(user_id, findNodeUuid(node), getMarchTimestamp(day), bytes);
    const result = await hq.callTool('traffic_stats', { user_id, ...MARCH });
    expect(result).toMatchObject({
      window: { start: '2020-03-01', end: '2020-03-03', days: 3 },
      totalBytes: 320,
      daily: [20, 0, 300],
      byNode: [
        { name: 'NL-1', totalBytes: 300 },
        { name: 'DE-1', totalBytes: 20 },
      ],
      bySquad: [
        { name: 'Standard', totalBytes: 20 },
        { name: 'Premium', totalBytes: 320 },
      ],
    });
    expect(getWarningCodes(result)).toContain('squad_totals_overlap');
  });

  test("does not report the panel's default zeros as no traffic", async () => {
    const { hq, panel, addUser } = await startFixture();
    panel.featureFlags.disableUserUsageRecords = true;
    expect(await hq.callTool('traffic_stats', { user_id: UNKNOWN_USER_ID })).toMatchObject({
      found: false,
      totalBytes: null,
    });
    expect(getWarningCodes(await hq.callTool('traffic_stats', { user_id: addUser() }))).toContain(
      'traffic_not_recorded',
    );
    hq.remna.interceptSource('GET /api/users/:id', async () => ({ status: 500, body: '{}' }));
    expect(await hq.callTool('traffic_stats', { user_id: UNKNOWN_USER_ID })).toMatchObject({
      found: null,
      totalBytes: null,
    });
  });

  test('ranks all members of a squad, and the users of a node, beyond one page', async () => {
    const { hq, panel, addUser, findNodeUuid } = await startFixture(2);
    const [squad_uuid, node_uuid] = [panel.squads.main.uuid, findNodeUuid('DE-1')];
    const ids = [...range(5).map(() => addUser()), addUser({ activeInternalSquads: [] })];
    ids.forEach((id, n) => panel.usage.addUsage(id, node_uuid, getMarchTimestamp(2), n + 1));
    expect(await hq.callTool('traffic_stats', { squad_uuid, limit: 1, ...MARCH })).toMatchObject({
      totals: { totalBytes: 15, users: 5 },
      users: [{ userId: ids[4], totalBytes: 5 }],
      next_offset: 1,
    });
    expect(await hq.callTool('traffic_stats', { node_uuid, limit: 1, offset: 1, ...MARCH })).toMatchObject({
      totals: { totalBytes: 21, users: null },
      users: [{ userId: ids[4] }],
      next_offset: 2,
    });

    for (const _ of range(40)) panel.usage.addUsage(addUser(), node_uuid, getMarchTimestamp(2), 1);
    const tooLarge = await hq.callTool('traffic_stats', { squad_uuid, ...MARCH });
    expect([tooLarge.totals, tooLarge.users, getWarningCodes(tooLarge)[0]]).toEqual([
      null,
      null,
      'squad_usage_too_large',
    ]);
    expect((await hq.callTool('traffic_stats', { squad_uuid, min_bytes: 4, ...MARCH })).totals).toMatchObject(
      {
        users: 2,
      },
    );
  });

  test('refuses no subject, two subjects and too long a period', async () => {
    const { hq } = await startFixture();
    expect(await hq.expectToolError('traffic_stats')).toMatch(/exactly one/);
    expect(await hq.expectToolError('traffic_stats', { user_id: 1, node_uuid: UNKNOWN_UUID })).toMatch(
      /exactly one/,
    );
    expect(await hq.expectToolError('traffic_stats', { user_id: 1, from: '2020-01-01' })).toMatch(/31 days/);
  });
});

describe('connections_inspect', () => {
  test('finds a connected user, and never reports one as offline when the nodes fail', async () => {
    const { hq, panel, addUser, findNodeUuid } = await startFixture();
    const user_id = addUser({ onlineAt: Date.now() });
    for (const name of ['DE-1', 'DE-2'])
      panel.connections.addConnection(
        user_id,
        findNodeUuid(name),
        '203.0.113.5',
        name === 'DE-1' ? 0 : getMarchTimestamp(1),
      );
    expect(await hq.callTool('connections_inspect', { user_id })).toMatchObject({
      verdict: 'connected',
      totals: { nodes: 2, addresses: 2, distinctAddresses: 1 },
      connections: [{ nodeName: 'DE-2', lastSeen: '2020-03-01T23:59:00.000Z' }, { lastSeen: null }],
    });

    for (const { uuid } of panel.fleet.nodes) panel.connections.failingNodeUuids.add(uuid);
    const silent = await hq.callTool('connections_inspect', { user_id });
    expect([silent.verdict, getWarningCodes(silent)]).toEqual([
      'indeterminate',
      ['connections_contradict_traffic'],
    ]);
    const idle = await hq.callTool('connections_inspect', { user_id: addUser() });
    expect([idle.verdict, getWarningCodes(idle)]).toEqual(['not_seen', ['connections_empty_is_not_proof']]);

    for (const node of panel.fleet.nodes) node.condition = 'disconnected';
    const unasked = await hq.callTool('connections_inspect', { user_id });
    expect(unasked).toMatchObject({ verdict: 'indeterminate', connections: null });
    expect(getWarningCodes(unasked)).toContain('connections_nodes_not_polled');
  });

  test('lists a node by number of addresses, and a node that is down as unknown', async () => {
    const { hq, panel, addUser, findNodeUuid } = await startFixture();
    const [node_uuid, userId] = [findNodeUuid('FI-1'), addUser()];
    panel.connections.addConnection(userId - 1, node_uuid, '203.0.113.1', getMarchTimestamp(1));
    for (const n of [2, 3])
      panel.connections.addConnection(userId, node_uuid, `203.0.113.${n}`, getMarchTimestamp(1));
    expect(await hq.callTool('connections_inspect', { node_uuid, limit: 1 })).toMatchObject({
      totals: { clients: 2, addresses: 3 },
      clients: [{ userId }],
      next_offset: 1,
    });
    const down = await hq.callTool('connections_inspect', { node_uuid: findNodeUuid('TR-1') });
    expect([down.clients, getWarningCodes(down)]).toEqual([
      null,
      ['node_agent_down', 'connections_job_failed'],
    ]);
  });

  test('reads a job again when it is completed but has no result yet', async () => {
    const { hq, cases } = await startFixture();
    let completedCount = 0;
    hq.remna.interceptSource(
      'GET /api/connections/by-user/:id',
      rewriteJsonResponse(({ response }) => {
        if (response.isCompleted && ++completedCount === 1) response.result = null;
      }),
    );
    const { verdict } = await hq.callTool('connections_inspect', { user_id: cases.healthy.panelUserId });
    expect([verdict, completedCount]).toEqual(['connected', 2]);
  });

  test("discards another job's result, and times out on an unfinished job", async () => {
    const { env, cases } = await startFixture();
    const hq = await connectHq({ ...env, HQ_MCP_CALL_TIMEOUT_MS: '4000' });
    const changes = {
      connections_result_not_ours: ({ response }) => response.result && response.result.userId++,
      connections_job_unfinished: ({ response }) =>
        Object.assign(response, { isCompleted: false, result: null }),
    };
    for (const [code, change] of Object.entries(changes)) {
      hq.remna.interceptSource('GET /api/connections/by-user/:id', rewriteJsonResponse(change));
      const result = await hq.callTool('connections_inspect', { user_id: cases.healthy.panelUserId });
      expect([result.connections, getWarningCodes(result)]).toEqual([null, [code]]);
    }
  });
});

describe('panel_activity', () => {
  test('filters the listed requests by date range', async () => {
    const { hq, panel, addUser } = await startFixture();
    const id = addUser();
    for (const day of [0, 2, 4])
      panel.requests.addRequest(id, getMarchTimestamp(day), { userAgent: `Day${day}` });
    expect((await hq.callTool('panel_activity', MARCH)).requests.window).toMatchObject({
      items: 1,
      data: [{ userAgent: 'Day2' }],
    });
  });

  test('counts the period, and warns when one rule matches every app', async () => {
    const { hq, panel, addUser, findNodeUuid } = await startFixture();
    const id = addUser({ createdAt: getMarchTimestamp(1) - 86_000_000 });
    panel.usage.addUsage(id, findNodeUuid('DE-1'), getMarchTimestamp(3), 700);
    const before = await hq.callTool('panel_activity', MARCH);
    expect(before.digest).toMatchObject({ users: { createdCount: 1 }, traffic: { totalBytes: 700 } });
    expect(before.recap.total.users).toBe(panel.users.size);
    expect(getWarningCodes(before)).not.toContain('srr_single_rule_matched');

    for (const n of range(20))
      panel.requests.addRequest(id, Date.now(), { userAgent: `App${n % 2}/1`, srrRuleName: 'All' });
    const after = await hq.callTool('panel_activity');
    expect(after.requests.hourlyTotal).toBe(before.requests.hourlyTotal + 20);
    expect(getWarningCodes(after)).toContain('srr_single_rule_matched');
  });
});

test.each([
  ['subscription_inspect', { user_id: UNKNOWN_USER_ID }, 'user_not_found'],
  ['connections_inspect', { user_id: UNKNOWN_USER_ID }, 'user_not_found'],
  ['connections_inspect', { node_uuid: UNKNOWN_UUID }, 'node_not_in_panel'],
  ['traffic_stats', { node_uuid: UNKNOWN_UUID }, 'node_not_in_panel'],
  ['traffic_stats', { squad_uuid: UNKNOWN_UUID }, 'squad_not_in_panel'],
])('%s finds no %j', async (tool, args, code) => {
  const result = await (await startFixture()).hq.callTool(tool, args);
  expect([result.found, result.degraded, getWarningCodes(result)[0]]).toEqual([false, [], code]);
});

test('a customer-scoped bot gets its own account only, no addresses and no snippets', async () => {
  const { connectBot, cases, panel, findNodeUuid } = await startFixture();
  const hq = await connectBot();
  expect(await hq.expectToolError('traffic_stats', { squad_uuid: panel.squads.main.uuid })).toMatch(
    /not available/,
  );
  expect(await hq.expectToolError('connections_inspect', { node_uuid: findNodeUuid('DE-1') })).toMatch(
    /not available/,
  );
  expect((await hq.callTool('traffic_stats')).user.id).toBe(cases.healthy.panelUserId);
  const own = await hq.callTool('connections_inspect');
  expect(own).toMatchObject({ verdict: 'connected', connections: [{ ips: '<redacted>' }] });
  expect(getWarningCodes(own)).toContain('addresses_masked');
  expect((await hq.callTool('subpage_read')).snippets).toBeNull();
  expect(hq.remna.listRequests('GET /api/snippets')).toEqual([]);
});

test.each(['traffic_stats', 'connections_inspect', 'torrent_reports'])(
  '%s shows a bot no host, as the name of a node or otherwise',
  async (tool) => {
    const { connectBot, hq, cases, panel, findNodeUuid } = await startFixture();
    const user_id = cases.healthy.panelUserId!;
    panel.usage.addUsage(user_id, findNodeUuid('DE-1'), Date.now(), 700);
    panel.fleet.addTorrentReport({
      userId: user_id,
      nodeUuid: findNodeUuid('DE-1'),
      ip: '192.0.2.9',
      createdAt: Date.now(),
    });
    for (const node of panel.fleet.nodes) node.name = `St.Petersburg ${node.name}.vpn.example`;
    expect(JSON.stringify(await hq.callTool(tool, { user_id }))).toContain('vpn.example');
    const text = JSON.stringify(await (await connectBot()).callTool(tool));
    expect(text).toContain('St.Petersburg <address>');
    expect(text).not.toContain('vpn.example');
  },
);

test('a customer without a panel account is not reported as unknown', async () => {
  const { env, cases } = await startFixture();
  const hq = await connectHq({
    ...env,
    HQ_MCP_PROFILE: 'bot',
    HQ_MCP_BOT_CLIENT_ID: String(cases.fakeSuccess.userId),
  });
  expect(await hq.expectToolError('subscription_inspect')).toContain('This customer has no panel account');
  expect(await hq.expectToolError('subscription_inspect', { user_id: cases.healthy.panelUserId })).toBe(
    await hq.expectToolError('subscription_inspect', { user_id: UNKNOWN_USER_ID }),
  );
});

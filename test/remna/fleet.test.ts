import { type Sandbox, startSandbox } from '../../src/sandbox/sandbox.js';
import { rewriteJsonResponse } from '../support/faults.js';
import { registerCleanup, getWarningCodes, connectHq, type Hq } from '../support/hq.js';

const NO_SUCH_UUID = '00000000-0000-4000-8000-000000000000';
const DAY_MS = 86_400_000;

let sandbox: Sandbox;
let fleet: Sandbox['panel']['fleet'];
let hq: Hq;

beforeEach(async () => {
  sandbox = registerCleanup(await startSandbox({ clients: 0 }));
  fleet = sandbox.panel.fleet;
  hq = await connectHq(sandbox.env);
});

const findNode = (name: string) => fleet.nodes.find((each) => each.name === name)!;
const findHost = (remark: string) => fleet.hosts.find((each) => each.remark === remark)!;
const listNames = (rows: any[]) => rows.map((row) => row.name ?? row.remark ?? row.tag);
const formatDaysAgo = (days: number) => new Date(Date.now() - days * DAY_MS).toISOString();
const connectBot = (env = {}) => connectHq({ ...sandbox.env, HQ_MCP_PROFILE: 'bot', ...env });
const respondWith = (status: number, body: object) => async () => ({ status, body: JSON.stringify(body) });
const respondRouteAbsent = respondWith(404, { message: 'Cannot GET', statusCode: 404 });

describe('server_status', () => {
  test('distinguishes an offline node, a disabled node and a drop in online users', async () => {
    const { overall, countries } = await hq.callTool('server_status');
    expect(overall).toBe('degraded');
    expect(
      countries.map(({ countryCode, status, reasons }) => [countryCode, status, ...reasons].join(' ')),
    ).toEqual([
      'DE ok',
      'FI ok',
      'US down node_disabled',
      'NL ok',
      'TR down node_offline',
      'PL degraded online_drop',
    ]);
    expect(countries.at(-1).nodes).toMatchObject([{ usersOnline: 2, expectedOnline: 57, onlineDrop: true }]);
  });

  test('applies the drop threshold, and reports unknown without traffic data', async () => {
    const tolerantClient = await connectHq({ ...sandbox.env, HQ_MCP_STATUS_DROP_MIN_EXPECTED: '60' });
    expect((await tolerantClient.callTool('server_status', { country: 'pl' })).countries).toMatchObject([
      { status: 'ok' },
    ]);
    tolerantClient.remna.interceptSource('GET /api/bandwidth-stats/nodes', respondRouteAbsent);
    expect((await tolerantClient.callTool('server_status', { country: 'pl' })).countries).toMatchObject([
      { status: 'unknown' },
    ]);
  });

  test('is an outage only when nodes exist and all are down', async () => {
    for (const each of fleet.nodes) each.condition = 'disconnected';
    expect((await hq.callTool('server_status')).overall).toBe('outage');
    fleet.nodes.length = 0;
    const empty = await hq.callTool('server_status', { country: 'DE' });
    expect(empty).toMatchObject({ overall: 'unknown', countries: [{ reasons: ['no_nodes'] }] });
    expect(getWarningCodes(empty)).toEqual(
      expect.arrayContaining(['no_nodes_in_panel', 'country_not_in_panel']),
    );
  });

  test('lists the hosts that each kind of app gets', async () => {
    findHost('Germany 2').isHidden = true;
    findHost('Finland').excludedFormats = ['SINGBOX'];
    findHost('Netherlands').excludedSquadUuids = fleet.squads.map(({ uuid }) => uuid);
    const { hostsByClient, hostsByType } = (await hq.callTool('server_status')).subscription;
    expect(hostsByClient).toMatchObject({ base64: ['Germany 1', 'Finland'], singbox: ['Germany 1'] });
    expect(hostsByType.CLASH).toEqual([]);
  });
});

test.each(['server_status', 'country_health'])('%s shows a bot no address, even in a name', async (tool) => {
  findNode('DE-1').name = 'DE1.example.com';
  findHost('Finland').remark = `Finland ${findHost('Finland').address}`;
  const text = JSON.stringify(await (await connectBot()).callTool(tool));
  expect(text).toContain('Finland <address>');
  expect(
    [...fleet.nodes, ...fleet.hosts].filter(({ address }) => text.toLowerCase().includes(address)),
  ).toEqual([]);
});

test.each([
  ['GET /api/hosts', () => (findNode('DE-1').name = findHost('Finland').address)],
  ['GET /api/nodes', () => (findHost('Finland').remark = findNode('DE-1').address = 'de1.example.com')],
])('server_status shows a bot no address when %s fails', async (source, rename) => {
  const address = rename();
  const botClient = await connectBot();
  botClient.remna.interceptSource(source, respondWith(500, {}));
  const text = JSON.stringify(await botClient.callTool('server_status'));
  expect([text.includes('<address>'), text.includes(address)]).toEqual([true, false]);
});

test('infra_map resumes from next_offset after truncation', async () => {
  const smallBudgetClient = await connectHq({ ...sandbox.env, MAX_OUTPUT_BYTES: '5000' });
  const seen = new Set<string>();
  let calls = 0;
  for (let offset = 0; offset !== null; calls++) {
    const map = await smallBudgetClient.callTool('infra_map', { offset });
    for (const { uuid } of [...map.nodes, ...map.hosts]) seen.add(uuid);
    offset = map.next_offset;
  }
  expect([seen.size, calls > 1]).toEqual([fleet.nodes.length + fleet.hosts.length, true]);
});

test("country_health gives one country's nodes, hosts and traffic", async () => {
  findHost('Finland').nodeUuids = [];
  const result = await hq.callTool('country_health', { country_code: 'de' });
  expect(result.totals).toEqual({ nodes: 2, liveNodes: 2, hosts: 3 });
  expect(result.hosts.map(({ countryCode }) => countryCode)).toEqual(['DE', 'DE', null]);
  expect(listNames(result.hostsWithoutCountry)).toEqual(['Old entry']);
  expect(result.bandwidth[0]).toMatchObject({ name: 'DE-1', totalBytes: 8 * findNode('DE-1').dailyBytes! });
  expect(getWarningCodes(result)).toContain('hosts_not_attributable');
  expect(getWarningCodes(await hq.callTool('country_health', { country_code: 'JP' }))).toContain(
    'country_not_in_panel',
  );
});

describe('infra_map', () => {
  test('finds each gap', async () => {
    findHost('Netherlands').isDisabled = true;
    findNode('TR-1').condition = 'disabled';
    expect((await hq.callTool('infra_map')).gaps).toMatchObject({
      hostsWithUnknownInbound: [{ remark: 'Old entry' }],
      hostsOnInboundWithoutNode: [{ remark: 'Turkey' }],
      inboundsActiveWithoutHost: [{ tag: 'VLESS_POLAND', nodes: ['PL-1'] }],
      inboundsPublishedOnlyByDisabledHosts: [{ tag: 'HY2_MAIN' }],
      nodesWithoutProfile: [{ name: 'Spare' }],
      disabledHosts: 2,
    });
  });

  test('keeps names as text in the diagram', async () => {
    findHost('Germany 1').remark = '"]\nclick node0 <b>`x`</b> %% direction TB';
    const lines = (await hq.callTool('infra_map', { format: 'mermaid' })).mermaid.split('\n');
    expect(lines).toEqual(
      expect.arrayContaining([
        'host0["Host #34;#93;#10;click node0 #60;b#62;#96;x#96;#60;#47;b#62; #37;#37; direction#32;TB"]',
        'host0 --> inbound0',
        'inbound2 --> node5',
        'node5["Node TR-1 (offline)"]',
      ]),
    );
  });
});

describe('torrent_reports', () => {
  test('ranks offenders, and counts the nodes without the blocker', async () => {
    const result = await hq.callTool('torrent_reports', { top_limit: 1, limit: 2, offset: 2 });
    expect(result).toMatchObject({
      plugin: { torrentBlockerEnabled: true, nodesWithBlocker: 3, nodesWithoutBlocker: 3 },
      stats: { totalReports: 6, reportsLast24Hours: 2, topUsersCoversEveryone: false },
      topUsers: [{ userId: sandbox.cases.quotaExhausted.panelUserId, total: 5 }],
      reports: { items: 6, next_offset: 4, data: [{ id: 4 }, { id: 3 }] },
    });
    expect(getWarningCodes(result)).toEqual(
      expect.arrayContaining(['nodes_without_torrent_blocker', 'shared_list_reference_missing']),
    );
  });

  test('filters by date range, across pages', async () => {
    const last = fleet.torrentReports.at(-1)!;
    fleet.torrentReports.push(...Array.from({ length: 600 }, (_, index) => ({ ...last, id: 7 + index })));
    const { reports } = await hq.callTool('torrent_reports', {
      from: formatDaysAgo(3),
      to: formatDaysAgo(1),
    });
    expect(reports.data.map(({ id }) => id)).toEqual([4, 3]);
  });

  test("shows a customer-scoped bot its customer's reports, and none of a user whose id and name contain theirs", async () => {
    const { userId, panelUserId, panelUsername } = sandbox.cases.deviceLimitReached;
    const similarUser = sandbox.panel.addUser({
      id: Number(`${panelUserId}00`),
      username: `${panelUsername}00`,
      expireAt: 0,
    });
    fleet.addTorrentReport({
      userId: similarUser.id,
      nodeUuid: findNode('DE-1').uuid,
      ip: '192.0.2.9',
      createdAt: Date.now(),
    });
    const botClient = await connectBot({ HQ_MCP_BOT_CLIENT_ID: String(userId) });
    const result = await botClient.callTool('torrent_reports');
    expect(result).toMatchObject({ reportsForUser: 1, stats: null, topUsers: null, topNodes: null });
    expect(JSON.stringify(result)).not.toMatch(/203\.0\.113|198\.51\.100/);
    expect(botClient.remna.listRequests('GET /api/node-plugins/torrent-blocker/stats')).toEqual([]);
  });

  test('warns when the blocker is disabled or not installed', async () => {
    fleet.plugins[0].pluginConfig = { torrentBlocker: { enabled: false } };
    expect(getWarningCodes(await hq.callTool('torrent_reports'))).toEqual(['torrent_blocker_disabled']);
    fleet.plugins.length = 0;
    expect(getWarningCodes(await hq.callTool('torrent_reports'))).toEqual(['torrent_blocker_not_installed']);
    expect(await hq.expectToolError('torrent_reports', { user_id: 999_999 })).toMatch(
      /no such panel user: user_id=999999/,
    );
  });
});

test('node_config_audit names the sections that snippets change, and unused profiles', async () => {
  const { profiles } = await hq.callTool('node_config_audit');
  expect(profiles).toMatchObject({ declared_total: 5, compared: 5, orphanCount: 1 });
  expect(listNames(profiles.items.filter(({ computed }) => !computed.identical))).toEqual(['Reality-Poland']);
  expect(await hq.callTool('node_config_audit', { node_uuid: findNode('PL-1').uuid })).toMatchObject({
    profiles: { items: [{ computed: { changedSections: ['routing', 'outbounds'] } }] },
    plugins: [{ enabledSections: ['torrentBlocker'], missingSharedLists: ['partners'] }],
  });
  expect(await hq.expectToolError('node_config_audit', { profile_uuid: NO_SUCH_UUID })).toMatch(
    /no such profile/,
  );
});

test('squads_read distinguishes a squad without nodes from one whose nodes are down', async () => {
  const { uuid } = sandbox.panel.squads.nodeDown;
  const down = await hq.callTool('squads_read', { uuid });
  expect(down.internal.squads[0].accessibleNodes.nodes).toMatchObject([{ nodeName: 'TR-1', isLive: false }]);
  expect(getWarningCodes(down)).toEqual(['squad_reaches_no_live_node']);
  findNode('TR-1').inboundUuids = [];
  const all = await hq.callTool('squads_read');
  expect(getWarningCodes(all)).toEqual(['squad_reaches_no_node']);
  expect(all.external.squads).toContainEqual(
    expect.objectContaining({
      name: 'Reseller',
      templateTypes: ['MIHOMO'],
      hasHostOverrides: true,
      hasHwidSettings: false,
    }),
  );
});

test('node_integrations_read finds unused integrations and dangling bindings', async () => {
  const result = await hq.callTool('node_integrations_read');
  expect(result.integrations.items.map(({ nodesUsing }) => listNames(nodesUsing))).toEqual([['DE-1'], []]);
  expect(result.nodes.items.find(({ name }) => name === 'PL-1').bindings).toMatchObject([
    { position: 0, exists: false },
  ]);
  expect(getWarningCodes(result)).toEqual(['node_integrations_unused', 'node_integration_missing']);
});

describe('shared_lists_read', () => {
  const OFFICE = { items: ['192.0.2.0/24', '198.51.100.9'] };

  test('finds missing and unused lists', async () => {
    const result = await hq.callTool('shared_lists_read');
    expect(result.lists.items).toMatchObject([
      { name: 'partners', exists: false, pluginsUsing: [{ name: 'Torrent guard' }] },
      { name: 'office', detail: OFFICE, nodesUsing: [{ name: 'DE-1' }, { name: 'DE-2' }, { name: 'FI-1' }] },
      { name: 'scanners', pluginsUsing: [] },
    ]);
    expect(getWarningCodes(result)).toEqual(['shared_list_reference_missing', 'shared_lists_unused']);
  });

  test("follows 3.4's route, and maps 3.2's 400 to route_absent", async () => {
    hq.remna.interceptor = (request, pass) => {
      if (request.path.endsWith('/office')) return respondRouteAbsent();
      return request.query.get('name') === 'office'
        ? respondWith(200, { response: { config: OFFICE } })()
        : pass();
    };
    expect((await hq.callTool('shared_lists_read', { name: 'office' })).lists.items).toMatchObject([
      { detail: OFFICE },
    ]);
    hq.remna.interceptSource(
      'GET /api/node-plugins/shared-lists',
      respondWith(400, { message: 'Validation failed', statusCode: 400 }),
    );
    expect(await hq.callTool('shared_lists_read')).toMatchObject({
      lists: { items: null },
      degraded: [{ reason: 'route_absent' }],
    });
  });
});

describe('node_geocheck', () => {
  async function runGeocheck(name: string) {
    const { next_call } = await hq.callTool('node_geocheck', {
      action: 'start',
      node_uuid: findNode(name).uuid,
    });
    expect((await hq.callTool('node_geocheck', next_call.arguments)).status).toBe('pending');
    return hq.callTool('node_geocheck', next_call.arguments);
  }

  test("reports a check, a node's failure and an expired job", async () => {
    expect(await runGeocheck('DE-1')).toMatchObject({
      status: 'completed',
      report: { identity: { ipv4: '192.0.2.11' } },
    });
    expect(await runGeocheck('TR-1')).toMatchObject({
      status: 'failed',
      isFailed: false,
      success: false,
      report: null,
    });
    expect((await hq.callTool('node_geocheck', { action: 'result', job_id: '77' })).status).toBe(
      'unavailable',
    );
  });

  test('rejects the result of another job type', async () => {
    const connections = { success: true, nodeUuid: findNode('DE-1').uuid, users: [] };
    hq.remna.interceptSource(
      'GET /api/connections/geocheck/:id',
      rewriteJsonResponse(({ response }) => (response.result = connections)),
    );
    expect(getWarningCodes(await runGeocheck('DE-1'))).toEqual(['geocheck_invalid_response']);
  });

  test.each([
    { action: 'start' },
    { action: 'start', node_uuid: NO_SUCH_UUID, ip: 'nowhere' },
    { action: 'start', node_uuid: NO_SUCH_UUID, ip: '192.0.2.11', interface: 'eth0' },
    { action: 'result', job_id: '1', node_uuid: NO_SUCH_UUID },
  ])('refuses %j without a panel request', async (args) => {
    await hq.expectToolError('node_geocheck', args);
    expect(hq.remna.requests).toEqual([]);
  });
});

describe('infra_costs', () => {
  test('finds overdue, idle and unbilled nodes, and sums bills exactly', async () => {
    findNode('DE-2').usersOnline = 0;
    const { findings, history } = await hq.callTool('infra_costs', { from: formatDaysAgo(60) });
    expect(findings).toMatchObject({
      billingOverdue: [{ name: 'FI-1' }],
      billedNodesIdle: [
        { name: 'US-1', reason: 'disabled' },
        { name: 'DE-2', reason: 'nobody_online' },
      ],
      billedNodesMissingFromPanel: [],
    });
    expect(listNames(findings.panelNodesWithoutBilling)).toEqual(['NL-1', 'TR-1', 'PL-1', 'Spare']);
    expect(history).toMatchObject({ items: 2, windowTotal: 80.3 });
  });

  test('distinguishes unconfigured, absent and forbidden', async () => {
    for (const rows of [fleet.providers, fleet.billedServers, fleet.bills]) rows.length = 0;
    expect(await hq.callTool('infra_costs')).toMatchObject({ availability: 'present', configured: false });
    hq.remna.interceptor = (request, pass) =>
      request.path.includes('infra-billing') ? respondRouteAbsent() : pass();
    expect(await hq.callTool('infra_costs')).toMatchObject({ availability: 'absent', configured: null });
    const narrowScopeClient = await connectHq({
      ...sandbox.env,
      REMNA_API_TOKEN: sandbox.panel.addToken(['nodes:read']),
    });
    expect((await narrowScopeClient.callTool('infra_costs')).availability).toBe('unknown');
  });
});

import { omit } from 'es-toolkit';
import { parseDateTime } from '../../../src/common/time.js';
import {
  getObservationWindow,
  projectTraffic,
} from '../../../src/features/infrastructure/costs/traffic-projection.js';
import { buildInboundRule, toServerTarget } from '../../../src/sandbox/hetzner/project/firewalls.js';
import { startSandbox } from '../../../src/sandbox/sandbox.js';
import { createErrorResponse, getHetznerOnlyEnv } from '../../hetzner/support.js';
import { rewriteJsonResponse } from '../../support/faults.js';
import { registerCleanup, getWarningCodes, connectHq, type Env } from '../../support/hq.js';
import { applyWrite, createPlan, RW, UNATTENDED } from '../../support/writes.js';

const TB = 2 ** 40;
const respondForbidden = async () => createErrorResponse(403, 'forbidden');

async function openSandbox(env: Env = {}) {
  const sandbox = registerCleanup(await startSandbox({ clients: 60 }));
  const hq = await connectHq({ ...sandbox.env, ACTION_POLL_INTERVAL_MS: '5', ...env });
  const { hetzner: project, panel } = sandbox;
  return {
    sandbox,
    hq,
    project,
    cases: project.cases,
    node: (name: string) => panel.fleet.nodes.find((each) => each.name === name)!,
    diagnose: (node: string) => hq.callTool('node_diagnose', { node }),
  };
}

describe('node_diagnose', () => {
  test('finds a node by name, uuid or address, and its server by any kind of address', async () => {
    const { diagnose, node, cases, project } = await openSandbox();
    for (const text of ['de-1', node('DE-1').uuid.toUpperCase(), '192.0.2.11'])
      expect(await diagnose(text)).toMatchObject({
        verdict: 'ok',
        server: { id: cases.byPrimaryIp.server.id },
        warnings: [],
      });
    expect((await diagnose('DE-2')).server.id).toBe(cases.byFloatingIp.server.id);
    project.moveToIpv6(cases.nearTrafficLimit);
    expect((await diagnose(`[${node('FI-1').address.toUpperCase()}]`)).server.id).toBe(
      cases.nearTrafficLimit.server.id,
    );
    expect(await diagnose('US-1')).toMatchObject({ verdict: 'node_disabled', hosting: 'elsewhere' });
    expect((await diagnose('DE')).verdict).toBe('no_such_node');
    node('DE-2').name = 'de-1';
    expect(await diagnose('DE-1')).toMatchObject({ verdict: 'ambiguous', total: 2 });
  });

  test('resolves a name, falls back on reverse DNS, and otherwise reports unknown', async () => {
    const { diagnose, node, cases, project, hq } = await openSandbox();
    const local = project.addServer({ name: 'local', ipv4: '127.0.0.1' });
    node('FI-1').address = 'localhost';
    expect((await diagnose('FI-1')).server).toMatchObject({ id: local.id, matchedBy: 'dns' });

    node('DE-2').address = 'de2.example.com';
    const unresolved = await diagnose('DE-2');
    expect([unresolved.hosting, getWarningCodes(unresolved)]).toEqual(['unknown', ['server_not_checked']]);
    expect((await hq.callTool('infra_costs')).hetzner.serversWithoutNode).toBeNull();

    const { floatingIp, server } = cases.byFloatingIp;
    floatingIp.dns_ptr = [{ ip: floatingIp.ip, dns_ptr: 'DE2.example.com.' }];
    expect((await diagnose('DE-2')).server).toMatchObject({ id: server.id, matchedBy: 'reverse_dns' });
    node('DE-2').address = '10.0.0.2';
    expect((await diagnose('DE-2')).hosting).toBe('unknown');
  });

  test('diagnoses each cause of an offline node, with plans that repair it', async () => {
    const { diagnose, cases, project, hq } = await openSandbox(UNATTENDED);
    const { server } = cases.serverOff;
    project.closePort(server, 2222);
    project.closePort(cases.byPrimaryIp.server, 443);
    for (const [name, verdict] of [
      ['TR-1', 'server_off'],
      ['TR-1', 'firewall_blocks_panel'],
      ['DE-1', 'firewall_blocks_inbound'],
    ]) {
      const result = await diagnose(name);
      expect(result.verdict).toBe(verdict);
      await applyWrite(hq, result.next[0].tool, result.next[0].arguments);
    }
    expect((await diagnose('DE-1')).verdict).toBe('ok');
    expect(await diagnose('TR-1')).toMatchObject({
      verdict: 'agent_unreachable',
      node: { error: expect.stringContaining('ECONNREFUSED') },
    });
    project.blockForAbuse(server);
    expect((await diagnose('TR-1')).findings).toEqual(['ip_blocked']);
    project.blockForAbuse(cases.byFloatingIp.server);
    expect((await diagnose('DE-2')).verdict).toBe('other_ip_blocked');
    cases.byFloatingIp.floatingIp.server = null;
    expect((await diagnose('DE-2')).verdict).toBe('address_unassigned');
  });

  test("a node follows its server's power, unless it is disabled", async () => {
    const { diagnose, cases, project, hq, node } = await openSandbox(UNATTENDED);
    const { server } = cases.serverOff;
    await applyWrite(hq, 'hcloud_server_power', { id: server.id, op: 'poweron' });
    expect((await diagnose('TR-1')).verdict).toBe('ok');
    project.moveToIpv6(cases.nearTrafficLimit);
    node('DE-1').condition = 'disabled';
    for (const hosted of [cases.serverOff, cases.nearTrafficLimit, cases.byPrimaryIp])
      project.stopServer(hosted.server);
    project.removeServer(cases.byFloatingIp.server);
    expect(['TR-1', 'FI-1', 'DE-2', 'DE-1', 'NL-1'].map((name) => node(name).condition)).toEqual([
      'disconnected',
      'disconnected',
      'disconnected',
      'disabled',
      'connected',
    ]);
  });

  test('combines firewall rules by protocol, range and source', async () => {
    const { diagnose, cases, project, node } = await openSandbox();
    const listPortAccess = async () => (await diagnose('NL-1')).server.ports.map(({ access }) => access);
    const addFirewall = (...rules) =>
      project.addFirewall(`guard-${project.firewalls.rows.length}`, {
        rules,
        applied_to: [toServerTarget(cases.protectedServer.server)],
      });
    expect(await listPortAccess()).toEqual(['open', 'open']);
    addFirewall(
      buildInboundRule('tcp', '8443'),
      { ...buildInboundRule('tcp', '2222'), source_ips: ['::/0'] },
      { ...buildInboundRule('udp', '8443'), direction: 'out' },
    );
    expect(await listPortAccess()).toEqual(['closed', 'closed']);
    addFirewall(buildInboundRule('udp', '8000-8443'), {
      ...buildInboundRule('tcp', '2222'),
      source_ips: ['192.0.2.1/32'],
    });
    expect(await listPortAccess()).toEqual(['some_sources', 'open']);
    node('NL-1').condition = 'disconnected';
    const result = await diagnose('NL-1');
    expect([result.verdict, getWarningCodes(result)]).toEqual([
      'agent_unreachable',
      ['firewall_limits_sources', 'dead_hosts_offered'],
    ]);
    expect(JSON.stringify(result)).toContain('Check on the server that the agent');
  });

  test('finds no enabled host and an exhausted limit, and ignores a closed inbound behind a proxy', async () => {
    const { diagnose, sandbox, node, hq, project, cases } = await openSandbox();
    const findHost = (name: string) =>
      sandbox.panel.fleet.hosts.find(({ nodeUuids }) => nodeUuids.includes(node(name).uuid))!;
    findHost('DE-2').isDisabled = true;
    expect((await diagnose('DE-2')).verdict).toBe('no_enabled_host');
    project.closePort(cases.byPrimaryIp.server, 443);
    findHost('DE-1').port = 8080;
    const proxied = await diagnose('DE-1');
    expect([proxied.verdict, getWarningCodes(proxied)]).toEqual(['ok', ['firewall_port_closed']]);
    hq.remna.interceptSource(
      'GET /api/nodes',
      rewriteJsonResponse(({ response }) =>
        response.forEach((each) =>
          Object.assign(each, { isTrafficTrackingActive: true, trafficLimitBytes: 1000 }),
        ),
      ),
    );
    expect((await diagnose('FI-1')).verdict).toBe('traffic_limit_reached');
  });

  test('reports the checks that could not run', async () => {
    const { diagnose, hq, sandbox } = await openSandbox();
    hq.hetzner.interceptor = respondForbidden;
    expect(await diagnose('TR-1')).toMatchObject({
      verdict: 'indeterminate',
      findings: null,
      hosting: 'unknown',
    });
    const withoutHetzner = await (
      await connectHq(omit(sandbox.env, ['HETZNER_API_TOKEN']))
    ).callTool('node_diagnose', { node: 'TR-1' });
    expect([withoutHetzner.verdict, getWarningCodes(withoutHetzner)]).toEqual([
      'agent_unreachable',
      ['dead_hosts_offered', 'server_not_checked'],
    ]);
  });
});

describe('infra_costs', () => {
  test('prices each node and user, and finds what is unused', async () => {
    const { hetzner } = await (await openSandbox()).hq.callTool('infra_costs');
    const findServer = (name: string) => hetzner.servers.find((each) => each.name === name);
    // 7 and a fifth for backups, 0.50 for the address and 0.50 for the volume.
    expect(findServer('vpn-de-1')).toMatchObject({ monthly: 9.4, nodes: ['DE-1'], perUserOnline: 0.0443 });
    expect(findServer('vpn-de-2').monthly).toBe(7.5);
    expect(findServer('vpn-tr-1').perUserOnline).toBeNull();
    expect(hetzner.unused.map(({ kind, monthly }) => [kind, monthly])).toEqual([
      ['server', 4],
      ['primary_ip', 0.5],
      ['floating_ip', 3],
      ['volume', 5],
      ['snapshot', 0.2],
      ['load_balancer', 6],
    ]);
    expect(hetzner).toMatchObject({
      currency: 'EUR',
      monthlyTotal: 49.6,
      unusedTotal: 18.7,
      nodeServers: { monthly: 30.4, usersOnline: 553 },
      serversWithoutNode: [{ name: 'old-staging' }],
    });
  });

  test('unused resources can be deleted in the sandbox, which reports routes that it does not simulate', async () => {
    const { hq, cases } = await openSandbox(UNATTENDED);
    await applyWrite(hq, 'hcloud_delete_floating_ip', { id: cases.unassignedFloatingIp.id });
    await applyWrite(hq, 'hcloud_delete_primary_ip', { id: cases.unassignedPrimaryIp.id });
    await applyWrite(hq, 'hcloud_delete_image', { id: cases.oldSnapshot.id });
    expect((await hq.callTool('infra_costs')).hetzner.unusedTotal).toBe(15);
    expect(
      await hq.expectToolError('hcloud_raw_request', { method: 'GET', path: '/certificates/1' }),
    ).toContain('sandbox does not simulate');
  });

  test('returns the totals first, and marks a projection from a few hours as early', async () => {
    const { hq, cases } = await openSandbox();
    Object.assign(cases.nearTrafficLimit.server, {
      created: new Date().toISOString(),
      outgoing_traffic: 21 * TB,
    });
    const costs = await hq.callTool('infra_costs');
    expect(Object.keys(costs)[0]).toBe('hetzner');
    expect(costs.hetzner.projection).toMatchObject({
      early: true,
      basis: expect.stringContaining('Too early'),
    });
    expect(JSON.stringify(costs.warnings)).toContain('An early estimate');
  });

  test.each([
    ['2026-04-03T23:00:00Z', { daysObserved: 2.9, early: true }],
    ['2026-04-04T00:00:00Z', { daysObserved: 3, early: false }],
  ])('reports the observation window on %s', (now, expectedWindow) => {
    const server: any = { created: '2026-01-01T00:00:00Z' };
    expect(getObservationWindow([server], parseDateTime(now))).toEqual(expectedWindow);
  });

  test.each([
    ['2026-01-01T00:00:00Z', 30, 12],
    ['2026-04-06T00:00:00Z', 50, 36],
  ])('projects the traffic of a server created on %s', (created, projected, cost) => {
    const prices = [{ location: 'fsn1', price_per_tb_traffic: { net: '1.2' } }];
    const server: any = {
      created,
      outgoing_traffic: 10 * TB,
      included_traffic: 20 * TB,
      location: { name: 'fsn1' },
      server_type: { prices },
    };
    const { projectedBytes, overageCost } = projectTraffic(server, parseDateTime('2026-04-11T00:00:00Z'));
    expect([projectedBytes, overageCost?.toNumber()]).toEqual([projected * TB, cost]);
  });
});

test("client_diagnose reads Hetzner's servers only for an offline node, and Hetzner only for an operator", async () => {
  const { hq, sandbox } = await openSandbox();
  const query = sandbox.cases.noReachableNode.login;
  await hq.callTool('client_diagnose', { query: sandbox.cases.healthy.login });
  const bot = await connectHq({ ...sandbox.env, HQ_MCP_PROFILE: 'bot', HQ_MCP_BOT_CLIENTS: 'any' });
  expect((await bot.callTool('client_diagnose', { query })).services[0]).not.toHaveProperty('deadNodes');
  expect(hq.hetzner.requests.map(({ source }) => source)).toEqual(['GET /firewalls']);
  expect(bot.hetzner.requests).toEqual([]);

  expect((await hq.callTool('client_diagnose', { query })).services[0].deadNodes).toMatchObject([
    { name: 'TR-1', cause: 'server_off', server: { status: 'off' } },
  ]);
  hq.hetzner.interceptor = respondForbidden;
  expect(await hq.callTool('client_diagnose', { query })).toMatchObject({
    verdict: 'no_reachable_node',
    services: [{ deadNodes: null }],
  });
});

test('a plan on a server names its node and the users online, or reports that it cannot', async () => {
  const { hq, cases, node } = await openSandbox(RW);
  const planShutdown = async ({ id }) =>
    JSON.stringify(await createPlan(hq, 'hcloud_server_power', { id, op: 'shutdown' }));
  expect(await planShutdown(cases.byFloatingIp.server)).toMatch(
    /DE-2\\" runs on server \d+; users online: 187/,
  );
  expect(await planShutdown(cases.serverWithoutNode)).not.toMatch(/runs on server|could not be read/);
  node('DE-1').address = 'de1.example.com';
  expect(await planShutdown(cases.byPrimaryIp.server)).toContain(
    'The nodes on the affected servers could not be read',
  );
});

test('the digest, the costs and the probe work with Hetzner alone', async () => {
  const { sandbox, project, cases } = await openSandbox();
  const port = new URL(sandbox.env.REMNA_BASE_URL).port;
  const hq = await connectHq({
    ...getHetznerOnlyEnv(sandbox),
    HQ_MCP_POSTGRES_URL: `postgres://reader:EXAMPLE@127.0.0.1:${port}/postgres`,
  });
  const { server } = cases.nearTrafficLimit;
  server.outgoing_traffic! *= 2;
  expect((await hq.callTool('ops_digest')).items).toMatchObject([{ kind: 'traffic_overage', count: 1 }]);
  server.outgoing_traffic = 0;
  expect((await hq.callTool('ops_digest')).status).toBe('ok');
  project.blockForAbuse(cases.serverWithoutNode);
  expect((await hq.callTool('ops_digest')).items).toMatchObject([
    { kind: 'servers_blocked', examples: [{ name: 'old-staging' }] },
  ]);
  const costs = await hq.callTool('infra_costs');
  expect(costs).toMatchObject({ hetzner: { monthlyTotal: 49.6 }, degraded: [] });
  expect(costs.hetzner).not.toHaveProperty('serversWithoutNode');
  expect(await hq.callTool('platform_probe')).toMatchObject({
    hetzner: { reachable: true },
    capabilities: { 'tunnel.postgres': true, 'tunnel.mysql': 'unknown' },
  });
  const wrong = await connectHq({ ...getHetznerOnlyEnv(sandbox), HETZNER_API_TOKEN: 'wrong' });
  expect((await wrong.callTool('platform_probe')).hetzner).toMatchObject({
    reachable: false,
    credentialsRejected: true,
  });
});

test('client_diagnose warns of a REALITY inbound only when the last app is one that it rejects', async () => {
  const { hq, sandbox } = await openSandbox();
  const { login, panelUserId: userId } = sandbox.cases.healthy;
  const upgradeXray = rewriteJsonResponse(({ response }) => {
    for (const node of response) node.versions &&= { ...node.versions, xray: '26.7.28' };
  });
  const hasWarning = async (userAgent: string) => {
    const request = { id: 1, userId, userAgent, requestAt: '2020-01-01T00:00:00.000Z' };
    const records = [{ ...request, requestIp: null, srrRuleName: null, srrResponseType: null }];
    const setHistory = rewriteJsonResponse(({ response }) => Object.assign(response, { records, total: 1 }));
    hq.remna.interceptor = (sent, pass) => {
      if (sent.path.endsWith('/nodes')) return upgradeXray(sent, pass);
      return sent.path.endsWith('/subscription-request-history') ? setHistory(sent, pass) : pass();
    };
    return getWarningCodes(await hq.callTool('client_diagnose', { query: login })).includes(
      'reality_rejects_clash',
    );
  };
  expect([await hasWarning('clash-verge/2.5.2'), await hasWarning('Happ/3.1')]).toEqual([true, false]);
});

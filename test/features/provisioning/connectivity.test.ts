import { listReadScopes } from '../../../src/cli/doctor/panel-scopes.js';
import { buildInboundRule, toServerTarget } from '../../../src/sandbox/hetzner/project/firewalls.js';
import { startSandbox } from '../../../src/sandbox/sandbox.js';
import { findProhibition } from '../../../src/upstream/forbidden-routes.js';
import { connectHq, getWarningCodes, registerCleanup } from '../../support/hq.js';

async function startFixture(missingScopes: string[] = []) {
  const sandbox = registerCleanup(await startSandbox({ clients: 0 }));
  const { panel, cases } = sandbox;
  const scopes = listReadScopes().map(({ scope }) => scope);
  const hq = await connectHq({
    ...sandbox.env,
    REMNA_API_TOKEN: panel.addToken(scopes.filter((scope) => !missingScopes.includes(scope))),
  });
  return {
    sandbox,
    panel,
    hq,
    user: panel.requireUser(cases.healthy.panelUserId!),
    findNode: (name: string) => panel.fleet.nodes.find((node) => node.name === name)!,
    diagnoseClient: (name = 'healthy') => hq.callTool('client_diagnose', { query: cases[name].login }),
    listDigestKinds: async () => (await hq.callTool('ops_digest')).items.map(({ kind }) => kind),
  };
}

test('a dead worker is reported by every tool, while the nodes still read as connected', async () => {
  const { panel, hq, diagnoseClient, listDigestKinds } = await startFixture();
  panel.stoppedProcesses.set('api', panel.clock.now() - 120_000);
  expect((await diagnoseClient()).verdict).toBe('ok');

  panel.stoppedProcesses.set('processor', panel.clock.now() - 120_000);
  expect((await diagnoseClient()).verdict).toBe('panel_worker_down');
  expect((await hq.callTool('node_diagnose', { node: 'DE-2' })).verdict).toBe('panel_worker_down');
  expect(await hq.callTool('server_status', { country: 'DE' })).toMatchObject({
    overall: 'unknown',
    countries: [{ status: 'unknown', reasons: ['panel_worker_down'] }],
  });
  expect(getWarningCodes(await hq.callTool('infra_map'))).toContain('panel_worker_down');
  expect(await listDigestKinds()).toContain('panel_worker_down');
});

test('a token without the scopes of the optional checks gets ok, which names them', async () => {
  const { hq, user, diagnoseClient } = await startFixture([
    'system:read',
    'subscription-settings:read',
    'external-squads:read',
  ]);
  user.hwidDeviceLimit = null;
  expect(await diagnoseClient()).toMatchObject({
    verdict: 'ok',
    services: [
      { unchecked: ['host_addresses', 'panel_worker', 'device_limit'], devices: { checked: false } },
    ],
    degraded: [],
  });
  expect(await diagnoseClient('deviceLimitReached')).toMatchObject({
    verdict: 'device_limit_reached',
    services: [{ devices: { used: 2, limit: 2, enforced: null } }],
  });
  expect(await hq.callTool('server_status', { country: 'DE' })).toMatchObject({
    countries: [{ status: 'ok' }],
    unchecked: ['host_addresses', 'panel_worker'],
  });
  expect((await hq.callTool('ops_digest')).complete).toBe(true);
});

test("an external squad's device settings replace the panel's", async () => {
  const { panel, diagnoseClient } = await startFixture();
  panel.hwidSettings.enabled = true;
  panel.fleet.externalSquads.find(({ hwidSettings }) => hwidSettings)!.hwidSettings!.enabled = false;
  expect(await diagnoseClient('deviceLimitReached')).toMatchObject({
    verdict: 'ok',
    services: [{ devices: { used: 2, limit: 2, enforced: false } }],
  });
});

test('only GET is allowed on the subscription settings', () => {
  const methods = ['GET', 'POST', 'PUT', 'PATCH', 'DELETE'];
  expect(methods.filter((method) => !findProhibition(method, '/api/subscription-settings'))).toEqual(['GET']);
});

test.each<[string, string, (host: any, node: any, user: any) => void]>([
  ['nothing else', 'host_address_mismatch', () => {}],
  ['the account online now', 'ok', (_host, _node, user) => (user.onlineAt = Date.now())],
  [
    "that address among the node's IPs",
    'ok',
    (host, node) => (node.settings = { ips: [{ ip: host.address }] }),
  ],
  ["the node's address as an alternative", 'ok', (host, node) => (host.address += `, ${node.address}`)],
  [
    'a mapper that rewrites the address',
    'ok',
    (host) => (host.settings = { mapper: { mihomo: [{ op: 'set', to: 'server', value: '192.0.2.11' }] } }),
  ],
])("the only host has another address than its node's, and %s: %s", async (_, verdict, arrange) => {
  const { panel, user, findNode, diagnoseClient } = await startFixture();
  const [host] = panel.fleet.hosts;
  for (const other of panel.fleet.hosts) other.isDisabled = other !== host;
  host.address = '192.0.2.200';
  user.onlineAt = null;
  arrange(host, findNode('DE-1'), user);
  expect((await diagnoseClient()).verdict).toBe(verdict);
});

test('a host name is resolved, and its address outranks its node label', async () => {
  const { panel, findNode, diagnoseClient } = await startFixture();
  const [host] = panel.fleet.hosts;
  for (const other of panel.fleet.hosts) other.isDisabled = other !== host;
  host.address = 'localhost';
  Object.assign(findNode('DE-2'), { address: '127.0.0.1', condition: 'disconnected' });
  expect((await diagnoseClient()).verdict).toBe('hosts_lead_to_dead_nodes');
});

test('a country is degraded when a live node loses its hosts, and down when all do', async () => {
  const { panel, hq } = await startFixture();
  const readCountry = async () => (await hq.callTool('server_status', { country: 'DE' })).countries[0];
  panel.fleet.hosts[0].isDisabled = true;
  expect(await readCountry()).toMatchObject({ status: 'degraded', reasons: ['no_enabled_host'] });
  panel.fleet.hosts[1].isDisabled = true;
  expect(await readCountry()).toMatchObject({ status: 'down', reasons: ['no_enabled_host'] });
});

test.each([
  ['DNS only', 'udp', '53', '0.0.0.0/0', true],
  ['HTTPS over IPv6 only', 'tcp', '443', '::/0', true],
  ['HTTPS to one network', 'tcp', '443', '10.0.0.0/8', true],
  ['HTTPS', 'tcp', '443', '0.0.0.0/0', false],
  ['another node, to which it may forward', 'tcp', '8443', '198.51.100.21/32', false],
] as const)('outbound rules that allow %s', async (_, protocol, port, destination, isBlocked) => {
  const { sandbox, panel, hq, user, findNode, diagnoseClient, listDigestKinds } = await startFixture();
  const { hetzner: project } = sandbox;
  const { cases } = project;
  const node = findNode('NL-1');
  project.addFirewall('outbound', {
    rules: [
      buildInboundRule('tcp', '2222'),
      buildInboundRule('udp', '8443'),
      {
        ...buildInboundRule(protocol, port),
        direction: 'out',
        source_ips: [],
        destination_ips: [destination],
      },
    ],
    applied_to: [toServerTarget(cases.protectedServer.server)],
  });
  const squad = panel.fleet.addSquad({ name: 'NL', inboundUuids: node.inboundUuids, createdAt: 0 });
  panel.updateUser(user.id, { activeInternalSquads: [squad.uuid] });

  const result = await hq.callTool('node_diagnose', { node: node.name });
  expect([result.verdict, getWarningCodes(result)]).toEqual(
    isBlocked ? ['firewall_blocks_outbound', []] : ['ok', ['firewall_limits_outbound']],
  );
  expect((await diagnoseClient()).verdict).toBe(isBlocked ? 'node_outbound_blocked' : 'ok');
  expect((await listDigestKinds()).includes('node_outbound_blocked')).toBe(isBlocked);
});

test('client_diagnose names the last node, and the product token of the last app', async () => {
  const { panel, user, findNode, diagnoseClient } = await startFixture();
  user.lastConnectedNodeUuid = findNode('TR-1').uuid;
  panel.requests.addRequest(user.id, panel.clock.now() + 1000, { userAgent: 'Happ/3.1.0/ios any text' });
  expect((await diagnoseClient()).services[0]).toMatchObject({
    lastNode: { name: 'TR-1', status: 'offline' },
    lastApp: { name: 'Happ/3.1.0' },
  });
});

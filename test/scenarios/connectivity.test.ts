import { randomInt } from 'node:crypto';
import { omit } from 'es-toolkit';
import { rewriteJsonResponse } from '../support/faults.js';
import { connectHq, getWarningCodes, registerCleanup } from '../support/hq.js';
import { setDeviceSettings } from '../support/scenario/device-settings.js';
import { generateUniqueName } from '../support/scenario/scenario.js';
import { isLive, useSystems } from '../support/systems.js';

const systems = useSystems({ clients: 0 });
const generateLoopbackAddress = () => `127.78.${randomInt(255)}.${randomInt(1, 255)}`;

async function createResource(path: string, body: object) {
  const resource = await systems.scenario.requestPanelData('POST', path, body);
  registerCleanup({ close: () => systems.scenario.requestPanel('DELETE', `${path}/${resource.uuid}`) });
  return resource;
}

/**
 * A customer whose squad grants two nodes and whose only enabled host has the address that `selectAddress` returns.
 * No agent listens on the nodes' port, so the response is rewritten to show `live` as connected.
 */
async function createFleet(selectAddress: (nodes: any) => string, userFields: object = {}) {
  const { scenario, env } = systems;
  const [profile] = (await scenario.requestPanelData('GET', 'config-profiles')).configProfiles;
  const inboundUuid = profile.inbounds[0].uuid;
  const createNode = () =>
    createResource('nodes', {
      name: generateUniqueName(),
      address: generateLoopbackAddress(),
      port: 9,
      countryCode: 'IS',
      configProfile: { activeConfigProfileUuid: profile.uuid, activeInbounds: [inboundUuid] },
    });
  const nodes = { live: await createNode(), stopped: await createNode() };
  const host = await createResource('hosts', {
    remark: generateUniqueName(),
    address: selectAddress(nodes),
    port: 443,
    inbound: { configProfileUuid: profile.uuid, configProfileInboundUuid: inboundUuid },
  });
  const { client, panelUser } = await scenario.createHealthyCustomer({}, userFields);
  const squad = await createResource('internal-squads', {
    name: generateUniqueName(),
    inbounds: [inboundUuid],
  });
  await scenario.requestPanelData('PATCH', 'users', { id: panelUser.id, activeInternalSquads: [squad.uuid] });

  const hq = await connectHq(env);
  hq.remna.interceptSource(
    'GET /api/nodes',
    rewriteJsonResponse((json) => {
      for (const node of json.response) node.isConnected = node.uuid === nodes.live.uuid;
    }),
  );
  const diagnoseClient = () => hq.callTool('client_diagnose', { query: client.login });
  return { hq, nodes, host, panelUser, diagnoseClient };
}

test('a host with the address of a live node is ok, until it is disabled', async () => {
  const { hq, nodes, host, diagnoseClient } = await createFleet(({ live }) => live.address);
  const result = await diagnoseClient();
  expect(result).toMatchObject({ verdict: 'ok', degraded: [] });
  expect(result.services[0].unchecked ?? []).not.toContain('panel_worker');
  expect((await hq.callTool('node_diagnose', { node: nodes.live.uuid })).verdict).toBe('ok');

  await systems.scenario.requestPanelData('PATCH', 'hosts', { uuid: host.uuid, isDisabled: true });
  // An installation may have other hosts on the inbound, whose nodes are shown as down.
  expect(['no_enabled_host', 'hosts_lead_to_dead_nodes']).toContain((await diagnoseClient()).verdict);
  expect(await hq.callTool('server_status', { country: 'IS' })).toMatchObject({
    overall: 'outage',
    countries: [{ status: 'down', reasons: expect.arrayContaining(['no_enabled_host']) }],
  });
});

test('a host with the address of a stopped node does not work through a live node on its inbound', async () => {
  const { hq, nodes, host, diagnoseClient } = await createFleet(({ stopped }) => stopped.address);
  expect((await diagnoseClient()).verdict).toBe('hosts_lead_to_dead_nodes');
  expect((await hq.callTool('server_status')).overall).toBe('outage');
  expect((await hq.callTool('node_diagnose', { node: nodes.live.uuid })).verdict).toBe('no_enabled_host');
  expect(getWarningCodes(await hq.callTool('node_diagnose', { node: nodes.stopped.uuid }))).toContain(
    'dead_hosts_offered',
  );
  expect((await hq.callTool('infra_map')).gaps.hostsLeadingToDeadNodes).toContainEqual(
    expect.objectContaining({ uuid: host.uuid }),
  );
  expect((await hq.callTool('ops_digest')).items).toContainEqual(
    expect.objectContaining({ kind: 'no_usable_host', severity: 'critical' }),
  );
});

test("a host with no node's address is reported as a possible relay", async () => {
  const { hq, nodes, host, diagnoseClient } = await createFleet(() => '127.79.0.1');
  expect(await diagnoseClient()).toMatchObject({
    verdict: 'host_address_mismatch',
    summary: expect.stringContaining('relay'),
  });
  expect((await hq.callTool('node_diagnose', { node: nodes.live.uuid })).verdict).toBe(
    'host_address_mismatch',
  );
  const status = await hq.callTool('server_status', { country: 'IS' });
  expect(status.countries[0].reasons).toContain('host_address_mismatch');
  expect(getWarningCodes(status)).toContain('host_address_mismatch');
  expect((await hq.callTool('infra_map')).gaps.hostsWithAddressMismatch).toMatchObject([{ uuid: host.uuid }]);
});

test.each([
  [
    'an enforced fallback limit',
    true,
    undefined,
    'device_limit_reached',
    { used: 1, limit: 1, enforced: true },
  ],
  ['an enforced limit of its own', true, 2, 'ok', { used: 1, limit: 2, enforced: true }],
  ['no limit', true, 0, 'ok', undefined],
  ['an unenforced limit of its own', false, 1, 'ok', { used: 1, limit: 1, enforced: false }],
  ['an unenforced fallback limit', false, undefined, 'ok', undefined],
])('an account with one device and %s', async (_, enabled, hwidDeviceLimit, verdict, devices) => {
  const { panelUser, diagnoseClient } = await createFleet(({ live }) => live.address, { hwidDeviceLimit });
  await systems.scenario.addDevice(panelUser);
  await setDeviceSettings(systems.scenario, { enabled, fallbackDeviceLimit: 1 });
  const result = await diagnoseClient();
  expect([result.verdict, result.services[0].devices]).toEqual([verdict, devices]);
});

// The simulator does not serve subscriptions.
(isLive ? test : test.skip)('client_diagnose names the app that last fetched the subscription', async () => {
  const { scenario } = systems;
  const { panelUser, diagnoseClient } = await createFleet(({ live }) => live.address);
  expect((await diagnoseClient()).services[0]).not.toHaveProperty('lastApp');

  for (const [userAgent, name] of [
    ['v2rayNG/1.10.2', 'v2rayNG/1.10.2'],
    ['Happ/3.1.0/ios any text', 'Happ/3.1.0'],
  ]) {
    const headers = { ...omit(scenario.getPanelHeaders(), ['Authorization']), 'User-Agent': userAgent };
    expect((await fetch(scenario.getPanelUrl(`sub/${panelUser.shortUuid}`), { headers })).status).toBe(200);
    // The panel's worker writes the request history.
    await scenario.waitUntil(
      `lastApp.name to be ${name}`,
      async () => (await diagnoseClient()).services[0].lastApp?.name === name,
    );
  }
});

import { getWarningCodes, connectHq } from '../support/hq.js';
import { ensureWorkingSquad } from '../support/scenario/panel-users.js';
import { generateUniqueName } from '../support/scenario/scenario.js';
import { useSystems } from '../support/systems.js';

const systems = useSystems();
const tag = generateUniqueName().toUpperCase();
const hwid = `${generateUniqueName()}-device`;
let user_id: number;
let squad_uuid: string;

beforeAll(async () => {
  const { scenario } = systems;
  squad_uuid = await ensureWorkingSquad(scenario);
  const user = {
    username: generateUniqueName(),
    expireAt: '2099-01-01T00:00:00Z',
    tag,
    hwidDeviceLimit: 2,
    activeInternalSquads: [squad_uuid],
  };
  user_id = (await scenario.requestPanelData('POST', 'users', user)).id;
  await scenario.requestPanelData('POST', 'hwid/devices', {
    userId: user_id,
    hwid,
    platform: 'iOS',
    userAgent: 'Happ/3',
    requestIp: '203.0.113.7',
  });
});

async function callWithoutDegradation(tool: string, args: object = {}) {
  const result = await (await connectHq(systems.env)).callTool(tool, args);
  expect(result.degraded).toEqual([]);
  return result;
}

test('a new device shows on its account and in the inventory', async () => {
  expect(await callWithoutDegradation('subscription_inspect', { user_id })).toMatchObject({
    user: { tag, accessProblem: null },
    devices: { limit: 2, total: 1, items: [{ hwid, ip: '203.0.113.7' }] },
    requests: { total: 0 },
  });
  const { stats, devices } = await callWithoutDegradation('device_inventory', { limit: 50 });
  expect(devices.data).toContainEqual(expect.objectContaining({ hwid, userId: user_id }));
  expect(stats.byPlatform).toContainEqual(expect.objectContaining({ platform: 'iOS' }));
});

test("an account reaches its squad's nodes", async () => {
  const { activeNodes } = await systems.scenario.requestPanelData('GET', `users/${user_id}/accessible-nodes`);
  const { reach, tags } = await callWithoutDegradation('client_reach', { user_id });
  expect(reach.nodes.map(({ uuid }) => uuid)).toEqual(activeNodes.map(({ uuid }) => uuid));
  expect(tags.catalogue).toContain(tag);
});

test('a new account has no traffic, and an unknown one has no figures', async () => {
  expect(await callWithoutDegradation('traffic_stats', { user_id, days: 1 })).toMatchObject({
    window: { days: 1 },
    totalBytes: 0,
    daily: [0],
    bySquad: [{ uuid: squad_uuid, totalBytes: 0 }],
  });
  expect(await callWithoutDegradation('traffic_stats', { user_id: 999_999_999 })).toMatchObject({
    found: false,
    totalBytes: null,
  });
  expect(await callWithoutDegradation('traffic_stats', { squad_uuid })).toMatchObject({
    found: true,
    totals: { users: expect.any(Number) },
  });
});

test('connections_inspect queries the nodes, and warns that an empty result is not proof', async () => {
  const result = await callWithoutDegradation('connections_inspect', { user_id });
  expect(result.job).toMatchObject({ completed: true, failed: false });
  expect(getWarningCodes(result).join()).toMatch(/connections_(empty_is_not_proof|nodes_not_polled)/);

  const nodes = await systems.scenario.requestPanelData('GET', 'nodes');
  for (const { uuid, name } of nodes.filter((node) => node.isConnected).slice(0, 1)) {
    expect(await callWithoutDegradation('connections_inspect', { node_uuid: uuid })).toMatchObject({
      node: { name },
      clients: expect.any(Array),
    });
    expect((await callWithoutDegradation('traffic_stats', { node_uuid: uuid })).daily).toHaveLength(7);
  }
});

test("the default page's steps are read", async () => {
  const { configs } = await callWithoutDegradation('subpage_read', {
    uuid: '00000000-0000-0000-0000-000000000000',
    platform: 'ios',
  });
  expect(configs.items[0].summary.platforms[0].apps[0].blocks[0].title).toEqual(expect.any(String));
});

test("today's activity counts the new account and its device", async () => {
  const { digest, recap } = await callWithoutDegradation('panel_activity', { days: 1 });
  expect(
    Math.min(digest.users.createdCount, digest.hwidDevices.createdCount, recap.total.users),
  ).toBeGreaterThan(0);
});

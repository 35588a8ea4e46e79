import { getWarningCodes, connectHq, type Hq } from '../support/hq.js';
import { generateUniqueName, generatePhone, generateTelegramId } from '../support/scenario/scenario.js';
import { useSystems } from '../support/systems.js';

const systems = useSystems();

async function listBucketRows(hq: Hq, scan_id: string, bucket: string) {
  const rows: any[] = [];
  for (let offset = 0; offset !== null;) {
    const page = await hq.callTool('sync_audit', { scan_id, bucket, offset });
    rows.push(...page.data);
    offset = page.next_offset;
  }
  return rows;
}

test('both systems respond, and the username prefix links them', async () => {
  await systems.scenario.createHealthyCustomer();
  expect(await (await connectHq(systems.env)).callTool('platform_probe')).toMatchObject({
    shm: { reachable: true, live: true },
    remna: { reachable: true },
    link: { verified: true },
    capabilities: { 'shm.filter': true },
    degraded: [],
  });
});

test('every identifier resolves to the customer, even when blocked', async () => {
  const { scenario } = systems;
  const name = generateUniqueName();
  const details = {
    email: `${name}.Mixed@Example.com`,
    phone: generatePhone(),
    telegramId: generateTelegramId(),
    telegramName: `${name}_Tg`,
  };
  const { client, panelUser, service } = await scenario.createHealthyCustomer(details);
  await scenario.blockClient(client);
  const hq = await connectHq(systems.env);

  const queries = [
    client.userId,
    client.login,
    details.email.toLowerCase(),
    details.phone.replace(/\D/g, ''),
    details.telegramId,
  ];
  for (const query of [
    ...queries,
    `@${details.telegramName.toLowerCase()}`,
    panelUser.username,
    panelUser.subscriptionUrl,
  ]) {
    expect([query, await hq.callTool('client_resolve', { query })]).toMatchObject([
      query,
      {
        shm: { count: 1, matches: [{ user_id: client.userId, blocked: true, exact: true }] },
        remna: { matches: [{ id: panelUser.id, user_service_id: service.userServiceId }] },
        degraded: [],
      },
    ]);
  }
  expect(await hq.callTool('client_resolve', { query: `${name}%_"\\.*` })).toMatchObject({
    shm: { count: 0 },
    degraded: [],
  });
});

test('a healthy customer is ok, and the overview shows both systems', async () => {
  const { client, panelUser, tariff } = await systems.scenario.createHealthyCustomer(
    {},
    { hwidDeviceLimit: 2 },
  );
  await systems.scenario.addDevice(panelUser);
  const hq = await connectHq(systems.env);

  expect(await hq.callTool('provisioning_diagnose', { shm_user_id: client.userId })).toMatchObject({
    verdict: 'ok',
    degraded: [],
  });
  // An installation for tests may have no node that is really connected.
  const someNodeIsUp = (await systems.scenario.requestPanelData('GET', 'nodes')).some(
    (node) => node.isConnected,
  );
  expect(await hq.callTool('client_diagnose', { query: client.login })).toMatchObject({
    verdict: someNodeIsUp ? 'ok' : 'no_reachable_node',
    services: [{ devices: { used: 1, limit: 2 } }],
    degraded: [],
  });
  expect(await hq.callTool('client_overview', { shm_user_id: client.userId })).toMatchObject({
    shm: { services: { items: 1 }, payments: { data: [{ money: tariff.cost }] }, withdraws: { items: 1 } },
    remna: { count: 1, user: { id: panelUser.id }, devices: { total: 1 } },
    degraded: [],
  });
  expect(getWarningCodes(await hq.callTool('client_overview', { shm_user_id: 2_000_000_000 }))).toEqual([
    'user_not_found',
  ]);
});

test('a paid service without a panel user is diagnosed: request rejected, panel unreachable, or no server', async () => {
  const { scenario } = systems;
  await scenario.createHealthyCustomer();
  const customers = await Promise.all(
    (['rejected', 'unreachable', 'stuck'] as const).map((kind) => scenario.createPayingCustomer(kind)),
  );
  const hq = await connectHq(systems.env);
  const results = await Promise.all(
    customers.map(({ client }) => hq.callTool('client_diagnose', { query: client.login })),
  );

  expect(results).toMatchObject([
    {
      verdict: 'fake_success',
      services: [{ status: 'ACTIVE', task: { status: 'SUCCESS', error: expect.stringMatching(/^4\d\d /) } }],
    },
    {
      verdict: 'provisioning_stuck',
      services: [{ status: 'PROGRESS', task: { error: expect.any(String) } }],
    },
    { verdict: 'provisioning_stuck', services: [{ task: { status: 'STUCK', error: expect.any(String) } }] },
  ]);
  expect(JSON.stringify(results)).not.toContain(systems.env.REMNA_API_TOKEN);
});

test('faults made in either system show in the diagnosis and in the audit', async () => {
  const { scenario } = systems;
  const healthy = await scenario.createHealthyCustomer();
  const disabled = await scenario.createHealthyCustomer({}, { status: 'DISABLED' });
  const squadless = await scenario.createHealthyCustomer({}, { activeInternalSquads: [] });
  const expired = await scenario.createHealthyCustomer({}, { expireAt: '2020-01-01T00:00:00Z' });
  const [deleted, revoked, stopped, doubled, blocked] = [
    await scenario.createHealthyCustomer(),
    await scenario.createHealthyCustomer(),
    await scenario.createHealthyCustomer(),
    await scenario.createHealthyCustomer(),
    await scenario.createHealthyCustomer(),
  ];
  await scenario.requestPanel('DELETE', `users/${deleted.panelUser.id}`);
  await scenario.requestPanel('POST', `users/${revoked.panelUser.id}/actions/revoke`, {});
  await scenario.stopService(stopped.service);
  await scenario.createPanelUser(doubled.service, { username: `us_${doubled.service.userServiceId}` });
  await scenario.blockClient(blocked.client);
  const [orphan, claimed] = [`orphan_${generateUniqueName()}x`, `claimed_${generateUniqueName()}x`];
  await scenario.createPanelUser(healthy.service, { username: orphan, description: 'US_ID: 1999999999' });
  await scenario.createPanelUser(healthy.service, {
    username: claimed,
    description: undefined,
    telegramId: healthy.client.telegramId,
  });

  const hq = await connectHq(systems.env);
  const getVerdict = async ({ client }) =>
    (await hq.callTool('provisioning_diagnose', { shm_user_id: client.userId })).verdict;
  expect(
    await Promise.all([disabled, squadless, expired, deleted, revoked, stopped].map(getVerdict)),
  ).toEqual([
    'panel_user_disabled',
    'no_squad',
    'panel_user_expired',
    'panel_user_missing',
    'stored_link_stale',
    'service_inactive',
  ]);

  const { scan_id, counts, suppressed } = await hq.callTool('sync_audit');
  const rows = (
    await Promise.all(
      Object.keys(counts).map(async (bucket) =>
        (await listBucketRows(hq, scan_id, bucket)).map((row) => ({ ...row, bucket })),
      ),
    )
  ).flat();
  const listBuckets = ({ service }) =>
    rows.filter((row) => row.user_service_id === service.userServiceId).map(({ bucket }) => bucket);
  expect(suppressed).toEqual([]);
  expect([healthy, disabled, expired, deleted, stopped, doubled, blocked].map(listBuckets)).toEqual([
    [],
    ['statusMismatch'],
    ['statusMismatch', 'expiryDrift'],
    ['missingPanelUser'],
    ['activeButUnpaid'],
    ['duplicatePanelUser'],
    ['blockedButActiveInPanel'],
  ]);
  expect(rows.filter(({ username }) => username === orphan || username === claimed)).toMatchObject([
    { username: orphan, bucket: 'orphanPanelUser' },
  ]);
  expect(hq.listWrites()).toEqual([]);
});

import { PanelUserRepository } from '../../src/remna/api/panel-user.repository.js';
import { AccountBillingDirectory } from '../../src/remna/domain/access/account-billing.js';
import { CallScope } from '../../src/upstream/call-scope.js';
import { connectHq, getWarningCodes } from '../support/hq.js';
import { generateUniqueName } from '../support/scenario/scenario.js';
import { useSystems } from '../support/systems.js';
import { applyWrite, UNATTENDED } from '../support/writes.js';

const systems = useSystems({ clients: 40 });
const prefix = `${generateUniqueName().slice(0, 20)}_`;
const category = generateUniqueName();
const customers = {} as Record<'renewed' | 'lapsed' | 'twice' | 'disabled' | 'plain', any>;

/** A client with two services and one account, `<prefix><user_id>`, which expires with the second. */
async function createCustomer(period: number) {
  const { scenario } = systems;
  const client = await scenario.createClient();
  await scenario.addPayment(client, 200);
  const first = await scenario.orderService(client, await scenario.createTariff({ category, period }));
  const second = await scenario.orderService(
    client,
    await scenario.createTariff({ category, period: period + 1 }),
  );
  const account = await scenario.createPanelUser(second, {
    username: `${prefix}${client.userId}`,
    createdAt: '2020-01-01T00:00:00.000Z',
  });
  for (const service of [first, second]) await scenario.storeSnapshot(service, account);
  return { client, first, second, account };
}

beforeAll(async () => {
  const { scenario } = systems;
  for (const [index, name] of ['renewed', 'lapsed', 'twice', 'disabled', 'plain'].entries())
    customers[name] = await createCustomer(2 + index * 2);
  await scenario.stopService(customers.renewed.first);
  await scenario.removeService(customers.twice.first);
  await scenario.removeService(customers.lapsed.first);
  await scenario.removeService(customers.lapsed.second);
  await scenario.requestPanelData('POST', `users/${customers.disabled.account.id}/actions/disable`);
}, 120_000);

const connectOperator = (env = {}) =>
  connectHq({ ...systems.env, ...UNATTENDED, HQ_MCP_PANEL_PREFIXES: `HQVPN_,us_,${prefix}`, ...env });
const getStatus = async ({ account }) =>
  (await systems.scenario.requestPanelData('GET', `users/${account.id}`)).status;

test.each([
  ['named in the settings', {}],
  ['learned from the panel', { HQ_MCP_PANEL_PREFIXES: undefined }],
])('an active service is diagnosed with the shared account, under a prefix %s', async (_, env) => {
  const { client, account } = customers.renewed;
  const hq = await connectOperator(env);
  const report = await hq.callTool('provisioning_diagnose', { shm_user_id: client.userId });
  expect([report.verdict, getWarningCodes(report)]).toEqual(['ok', []]);
  expect(report.services.diagnosed.map(({ panel }) => panel.id)).toEqual([account.id, account.id]);
  const { shm } = await hq.callTool('client_resolve', { query: account.subscriptionUrl });
  expect(shm.matches.map(({ user_id }) => user_id)).toEqual([client.userId]);
});

test('the policy counts an account as unpaid only when no service pays for it', async () => {
  const { app } = await connectOperator();
  const { renewed, twice, lapsed } = customers;
  const ids = [renewed, twice, lapsed].map(({ account }) => account.id);
  const billing = await CallScope.runInScope({ timeoutMs: 120_000 }, async () =>
    app.get(AccountBillingDirectory).findBilling(await app.get(PanelUserRepository).findByIds(ids)),
  );
  expect(ids.map((id) => billing.get(id))).toMatchObject([
    { payment: 'paid', owners: [{ id: renewed.client.userId }, { id: renewed.second.userServiceId }] },
    { payment: 'paid' },
    { payment: 'unpaid' },
  ]);
});

test('sync_audit and sync_repair cut off only the client who pays through no service', async () => {
  const hq = await connectOperator();
  const { scan_id } = await hq.callTool('sync_audit');
  const listNames = async (bucket: string) => {
    const { data } = await hq.callTool('sync_audit', { scan_id, bucket, limit: 500 });
    return Object.keys(customers).filter((name) =>
      data.some(({ user_id }) => user_id === customers[name].client.userId),
    );
  };
  expect([
    await listNames('activeButUnpaid'),
    await listNames('statusMismatch'),
    await listNames('missingPanelUser'),
  ]).toEqual([['lapsed'], ['disabled'], []]);

  const { renewed, twice, lapsed, disabled } = customers;
  const ids = [renewed.first, twice.first, lapsed.first, lapsed.second].map((each) => each.userServiceId);
  const { plan } = await applyWrite(hq, 'sync_repair', { bucket: 'activeButUnpaid', ids });
  expect(plan.before.leftOut.shared_account).toEqual(ids.slice(0, 2));
  await applyWrite(hq, 'sync_repair', { bucket: 'statusMismatch', ids: [disabled.second.userServiceId] });
  expect(await Promise.all([renewed, twice, lapsed, disabled].map(getStatus))).toEqual([
    'ACTIVE',
    'ACTIVE',
    'DISABLED',
    'ACTIVE',
  ]);
});

test('relink replaces the link in a row that is named by client too', async () => {
  const { scenario } = systems;
  const { client, second, account } = customers.plain;
  const row = { user_id: client.userId, name: `vpn_mrzb_${client.userId}` };
  const data = { subscription_url: account.subscriptionUrl };
  await scenario.requestShmRow('PUT', '/admin/storage/manage', { body: { ...row, data } });
  const { subscriptionUrl } = await scenario.requestPanelData(
    'POST',
    `users/${account.id}/actions/revoke`,
    {},
  );
  const keys = { user_id: client.userId, user_service_id: second.userServiceId };
  await applyWrite(await connectOperator(), 'provisioning_repair', { action: 'relink', ...keys });
  const stored = await scenario.requestShm('GET', `/admin/storage/manage/${row.name}`, {
    query: { user_id: row.user_id },
  });
  expect(stored.body).toEqual({ subscription_url: subscriptionUrl });
});

test('a service of an unproven category prevents a cutoff, whatever is stored for it, until a setting decides', async () => {
  const { scenario } = systems;
  const customer = await createCustomer(12);
  const tariff = await scenario.createTariff({ cost: 0 });
  const other = await scenario.orderService(customer.client, tariff);
  await scenario.requestShmRow('PUT', '/admin/storage/manage', {
    body: { user_id: other.userId, name: `vpn${other.userServiceId}`, data: { config: '[Interface]' } },
  });
  for (const service of [customer.first, customer.second]) await scenario.removeService(service);
  const request = {
    bucket: 'activeButUnpaid',
    ids: [customer.first.userServiceId, customer.second.userServiceId],
  };

  expect(await (await connectOperator()).expectToolError('sync_repair', request)).toContain('shared with');
  expect(await getStatus(customer)).toBe('ACTIVE');
  await applyWrite(
    await connectOperator({ HQ_MCP_OTHER_CATEGORIES: tariff.category }),
    'sync_repair',
    request,
  );
  expect(await getStatus(customer)).toBe('DISABLED');
});

test("another product's link is not stale beside a shared account, and relink leaves it", async () => {
  const { scenario } = systems;
  const { client } = await createCustomer(12);
  const service = await scenario.orderService(
    client,
    await scenario.createTariff({ category: generateUniqueName(), cost: 0 }),
  );
  const row = { user_id: client.userId, name: `vpn_mrzb_${service.userServiceId}` };
  const data = { subscription_url: 'https://other.example.com/sub/working-token' };
  await scenario.requestShmRow('PUT', '/admin/storage/manage', { body: { ...row, data } });
  const hq = await connectOperator();

  const report = await hq.callTool('provisioning_diagnose', { shm_user_id: client.userId });
  expect([report.verdict, getWarningCodes(report)]).toEqual([
    'indeterminate',
    ['category_unconfirmed', 'no_create_event'],
  ]);
  const keys = { user_id: client.userId, user_service_id: service.userServiceId };
  expect(await hq.expectToolError('provisioning_repair', { action: 'relink', ...keys })).toContain(
    'No panel account',
  );
  const stored = await scenario.requestShm('GET', `/admin/storage/manage/${row.name}`, {
    query: { user_id: row.user_id },
  });
  expect(stored.body).toEqual(data);
});

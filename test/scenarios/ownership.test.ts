import { AccountBillingDirectory } from '../../src/remna/domain/access/account-billing.js';
import { PanelUserRepository } from '../../src/remna/api/panel-user.repository.js';
import { CallScope } from '../../src/upstream/call-scope.js';
import { connectHq } from '../support/hq.js';
import { useSystems } from '../support/systems.js';
import { applyWrite, UNATTENDED } from '../support/writes.js';

const systems = useSystems();

const getStatus = async ({ id }: { id: number }) =>
  (await systems.scenario.requestPanelData('GET', `users/${id}`)).status;

test('sync_repair leaves out the accounts that stored links contradict, and disables the rest', async () => {
  const { scenario } = systems;
  const [undisputed, sharedByName, sharedByUrl] = [
    await scenario.createHealthyCustomer(),
    await scenario.createHealthyCustomer(),
    await scenario.createHealthyCustomer(),
  ];
  await scenario.storeSnapshot((await scenario.createPayingCustomer()).service, {
    username: sharedByName.panelUser.username,
  } as any);
  await scenario.storeSnapshot((await scenario.createPayingCustomer()).service, {
    subscriptionUrl: sharedByUrl.panelUser.subscriptionUrl,
  } as any);
  const { service } = await scenario.createPayingCustomer();
  const relinked = { service, panelUser: await scenario.createPanelUser(service) };
  await scenario.storeSnapshot(service, { ...relinked.panelUser, username: 'other' });
  const customers = [undisputed, sharedByName, sharedByUrl, relinked];
  for (const customer of customers) await scenario.stopService(customer.service);

  const ids = customers.map((customer) => customer.service.userServiceId);
  const { plan } = await applyWrite(await connectHq({ ...systems.env, ...UNATTENDED }), 'sync_repair', {
    bucket: 'activeButUnpaid',
    ids,
  });
  expect(plan.before.leftOut).toEqual({
    linked_by_other_service: [ids[1], ids[2]],
    stored_link_differs: [ids[3]],
  });
  expect(await Promise.all(customers.map(({ panelUser }) => getStatus(panelUser)))).toEqual([
    'DISABLED',
    'ACTIVE',
    'ACTIVE',
    'ACTIVE',
  ]);
});

test('sync_repair does not enable an account that an operator disabled', async () => {
  const abuser = await systems.scenario.createHealthyCustomer();
  const payer = await systems.scenario.createHealthyCustomer({}, { status: 'DISABLED' });
  const hq = await connectHq({ ...systems.env, ...UNATTENDED });
  await applyWrite(hq, 'subscription_ops', { action: 'disable', user_id: abuser.panelUser.id });

  const ids = [abuser.service.userServiceId, payer.service.userServiceId];
  const { plan } = await applyWrite(hq, 'sync_repair', { bucket: 'statusMismatch', ids });
  expect(plan.before.leftOut).toEqual({ disabled_by_operator: [ids[0]] });
  expect([await getStatus(abuser.panelUser), await getStatus(payer.panelUser)]).toEqual([
    'DISABLED',
    'ACTIVE',
  ]);
});

test('a stopped service with paid time is paid, and a removed one is unpaid', async () => {
  const { scenario } = systems;
  const customers = [
    await scenario.createHealthyCustomer(),
    await scenario.createHealthyCustomer(),
    await scenario.createHealthyCustomer(),
  ];
  await scenario.stopService(customers[1].service);
  await scenario.removeService(customers[2].service);
  const { app } = await connectHq(systems.env);
  const ids = customers.map(({ panelUser }) => panelUser.id);
  const billing = await CallScope.runInScope({ timeoutMs: 120_000 }, async () =>
    app.get(AccountBillingDirectory).findBilling(await app.get(PanelUserRepository).findByIds(ids)),
  );
  expect(ids.map((id) => billing.get(id))).toMatchObject([
    { payment: 'paid', pricePerDay: expect.closeTo(customers[0].tariff.cost / 30, 5) },
    { payment: 'paid' },
    { payment: 'unpaid' },
  ]);
});

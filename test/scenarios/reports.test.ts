import { connectHq } from '../support/hq.js';
import { BillingSetup } from '../support/scenario/billing-setup.js';
import { generateUniqueName } from '../support/scenario/scenario.js';
import { useSystems } from '../support/systems.js';

const systems = useSystems();

/** Reads every page, because the installation may contain rows from other tests. */
async function readAllPages(hq, tool: string, list: string, args = {}) {
  const rows: any[] = [];
  for (let offset = 0; offset !== null;) {
    const page = (await hq.callTool(tool, { ...args, limit: 100, offset }))[list];
    rows.push(...page.data);
    offset = page.next_offset;
  }
  return rows;
}

test('a payment is found by its transaction id, and counts as revenue less a refund through its pay system', async () => {
  const { scenario, env } = systems;
  const [hq, { userId }] = await Promise.all([connectHq(env), scenario.createClient()]);
  const [paySystem, transaction] = [generateUniqueName(), `op_${generateUniqueName()}`];
  for (const [money, comment] of [
    [123.45, { object: { id: transaction } }],
    [-50, { hq_plan: 'plan' }],
  ]) {
    const body = { user_id: userId, money, pay_system_id: paySystem, comment };
    await scenario.requestShmRow('PUT', '/admin/user/payment', { body });
  }

  for (const criteria of [
    { transaction_id: transaction },
    { amount: 123.45, pay_system: paySystem, date: new Date() },
  ]) {
    expect(await hq.callTool('payment_find', JSON.parse(JSON.stringify(criteria)))).toMatchObject({
      match: 'one',
      payments: { data: [{ user_id: userId, money: 123.45 }] },
    });
  }
  const { revenue, degraded } = await hq.callTool('business_report');
  expect(degraded).toEqual([]);
  expect(revenue.current.byPaySystem).toContainEqual({ paySystem, total: 73.45, payments: 1 });
});

test('the renewal cost comes from the last charge, not from the catalogue', async () => {
  const { scenario, env } = systems;
  const [client, tariff] = await Promise.all([scenario.createClient(), scenario.createTariff({ cost: 500 })]);
  await scenario.addPayment(client, 100);
  const body = { user_id: client.userId, service_id: tariff.serviceId, cost: 70 };
  await scenario.requestShmRow('PUT', '/admin/service/order', { body });

  const clients = await readAllPages(await connectHq(env), 'clients_expiring', 'clients', { days: 32 });
  expect(clients.find(({ user_id }) => user_id === client.userId)).toMatchObject({
    outlook: 'short',
    renewalCost: 70,
    shortfall: 40,
  });
});

test('a client whose next period is paid in advance is not short', async () => {
  const setup = new BillingSetup(systems.scenario);
  const keys = await setup.createSubscriber(300);
  await setup.addPrepaidPeriod(keys);

  const clients = await readAllPages(await connectHq(systems.env), 'clients_expiring', 'clients', {
    days: 32,
  });
  expect(clients.find(({ user_id }) => user_id === keys.user_id)).toMatchObject({
    outlook: 'renews',
    balance: 0,
    services: [{ renewal: 'paid_in_advance', cost: 0 }],
  });
});

test('two clients who took a trial on one device are suspects', async () => {
  const { scenario, env } = systems;
  const [trial, hwid] = [await scenario.createTariff({ cost: 0 }), `EXAMPLE-${generateUniqueName()}`];
  const clients = [await scenario.createClient(), await scenario.createClient()];
  for (const client of clients)
    await scenario.addDevice(await scenario.createPanelUser(await scenario.orderService(client, trial)), {
      hwid,
    });

  const suspects = await readAllPages(await connectHq(env), 'abuse_report', 'suspects');
  for (const { userId } of clients) {
    expect(suspects.find(({ shm_user_id }) => shm_user_id === userId)?.evidence).toMatchObject([
      { kind: 'repeated_trial', trials: 2, hwid },
      { kind: 'shared_device', customers: 2, hwid },
    ]);
  }
});

test('stuck provisioning is in the digest', async () => {
  await systems.scenario.createPayingCustomer('stuck');
  const { items, degraded } = await (await connectHq(systems.env)).callTool('ops_digest');
  expect(degraded).toEqual([]);
  expect(items).toContainEqual(expect.objectContaining({ kind: 'provisioning_stuck', severity: 'critical' }));
}, 120_000);

import { connectHq, type Hq } from '../support/hq.js';
import { BillingSetup, type ServiceKeys } from '../support/scenario/billing-setup.js';
import { useSystems } from '../support/systems.js';
import { createPlan, RW } from '../support/writes.js';

const systems = useSystems({ clients: 0 });
let hq: Hq;
let setup: BillingSetup;

beforeEach(async () => {
  hq = await connectHq({ ...systems.env, ...RW });
  setup = new BillingSetup(systems.scenario);
});

async function getBillingCause({ user_id, user_service_id }: ServiceKeys) {
  const { services } = await hq.callTool('client_diagnose', {
    query: (await setup.readClientRow(user_id)).login,
  });
  return services.find((service) => service.user_service_id === user_service_id).billing;
}

async function createLapsedService(config: object) {
  const keys = await setup.createOverdueService(300, {}, { config });
  await setup.postServiceAction(keys, '/stop');
  return keys;
}

test("a shortfall covers SHM's floating-point error", async () => {
  const keys = await setup.orderService(
    await setup.createClient({ bonus: 30.2 }),
    await setup.createTariff(199.9),
  );
  expect(await getBillingCause(keys)).toMatchObject({ due: 199.9, shortfall: 169.71 });
});

test('a shortfall includes an older unpaid order', async () => {
  const { user_id } = await setup.createSubscriber(0);
  const keys = await setup.orderService(user_id, await setup.createTariff(300));
  expect(await getBillingCause(keys)).toMatchObject({ due: 300, shortfall: 600 });
});

test('no payment starts a tariff with no_auto_renew', async () => {
  const keys = await createLapsedService({ no_auto_renew: 1 });
  expect(await getBillingCause(keys)).toMatchObject({ due: 300, shortfall: null });
});

test('a partial period on a negative balance has no predicted charge', async () => {
  const keys = await createLapsedService({ allow_partial_period: 1 });
  await setup.editClient(keys.user_id, { balance: -50 });
  const entry = { user_id: keys.user_id, kind: 'balance', amount: 10, comment: 'correction' };
  expect(await createPlan(hq, 'billing_adjust', entry)).toMatchObject({
    after: { expected_charge: null },
    approval: { reason: expect.stringContaining('unknown result') },
  });
  expect(await hq.expectToolError('service_lifecycle', { ...keys, action: 'touch' })).toContain(
    'cannot be predicted',
  );
});

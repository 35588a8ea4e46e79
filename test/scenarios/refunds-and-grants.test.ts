import { parseShmTime } from '../../src/sandbox/shm/time.js';
import { DAY_MS } from '../../src/sandbox/units.js';
import { openBillingSystems, testWithTables } from '../support/differential/billing-systems.js';
import { advanceTime } from '../support/differential/billing-tables.js';
import { connectHq } from '../support/hq.js';
import { BillingSetup, type ServiceKeys } from '../support/scenario/billing-setup.js';
import { Scenario } from '../support/scenario/scenario.js';
import { applyWrite, createPlan, UNATTENDED, undoWrite } from '../support/writes.js';

const REFUND = 'billing_refund_service';
const GRANT = 'service_grant_days';

async function openBilling() {
  const { env, tables } = await openBillingSystems();
  const scenario = new Scenario(env);
  const setup = new BillingSetup(scenario);
  const hq = await connectHq({ ...env, ...UNATTENDED });

  /** Paid `elapsedDays` ago: `bonus` of the price of 300 in bonus, and the rest in cash. */
  async function createSubscriber(elapsedDays: number, bonus = 60) {
    const keys = await setup.createSubscriber(300 - bonus, { bonus });
    await advanceTime(tables, keys.user_id, elapsedDays * DAY_MS);
    return keys;
  }

  /** A service of 300 with a child of 100, and a balance of 0. Only a child with `pay_always` is billed. */
  async function createParent(is_composite: number, pay_always: number) {
    const children = [{ service_id: await setup.createTariff(100, { pay_always }), qnt: 1 }];
    const service_id = await setup.createTariff(300, { is_composite });
    // The API of SHM 3.0 rejects `children`.
    await tables.updateRow('tariffs', service_id, { children });
    return setup.orderService(await setup.createClient({ balance: pay_always ? 400 : 300 }), service_id);
  }

  /** Lets the paid month expire, and returns what SHM's billing then does to the service. */
  async function runRenewal(keys: ServiceKeys) {
    await advanceTime(tables, keys.user_id, 30 * DAY_MS + 60_000);
    await setup.postServiceAction(keys, '/touch');
    const { client, service } = await setup.readRecords(keys);
    const daysLeft = Math.abs(Math.round((parseShmTime(service.expire) - Date.now()) / DAY_MS));
    return { status: service.status, daysLeft, balance: client.balance };
  }

  const getBalance = async ({ user_id }: ServiceKeys) => (await setup.readClientRow(user_id)).balance;
  return { hq, tables, scenario, setup, createSubscriber, createParent, runRenewal, getBalance };
}

const buildGrant = ({ user_service_id }: ServiceKeys, days = 3) => ({
  user_service_ids: [user_service_id],
  days,
});

testWithTables(
  'part=unused returns the cash for the days left, and is the only refund of its period',
  async () => {
    const { hq, setup, createSubscriber, getBalance } = await openBilling();
    const keys = await createSubscriber(10.5);
    const refund = { ...keys, comment: 'outage', allow_duplicate: true };
    expect((await createPlan(hq, REFUND, refund)).sideEffects[0]).toContain('part=unused returns 160 ');

    const applied = await applyWrite(hq, REFUND, { ...refund, part: 'unused' });
    expect(await getBalance(keys)).toBe(160);
    for (const part of ['whole', 'unused'])
      expect(await hq.expectToolError(REFUND, { ...refund, part })).toContain('refunded before');
    const change = {
      ...keys,
      action: 'change_plan',
      service_id: await setup.createTariff(100),
      finish_active: 1,
    };
    expect(await hq.expectToolError('service_lifecycle', change)).toContain('refunded before');

    await undoWrite(hq, applied);
    await applyWrite(hq, REFUND, refund);
    expect(await getBalance(keys)).toBe(240);
  },
);

testWithTables('part=unused equals what SHM refunds on deletion, for whole days paid in cash', async () => {
  const { hq, scenario, setup, createSubscriber, getBalance } = await openBilling();
  const [refunded, deleted] = [await createSubscriber(10, 0), await createSubscriber(10, 0)];
  await applyWrite(hq, REFUND, { ...refunded, comment: 'outage', part: 'unused' });
  await setup.postServiceAction(deleted, '/stop');
  await scenario.requestShmRows('DELETE', '/admin/user/service', { query: deleted });
  expect(await getBalance(refunded)).toBe(200);
  // SHM prorates by the second.
  expect(await getBalance(deleted)).toBeCloseTo(200, 0);
});

testWithTables('part=unused is refused for a period that has ended', async () => {
  const { hq, setup, createSubscriber } = await openBilling();
  const keys = await createSubscriber(31);
  // SHM's own job would otherwise bill the overdue service.
  await setup.postServiceAction(keys, '', { auto_bill: 0 });
  const refusal = await hq.expectToolError(REFUND, { ...keys, comment: 'outage', part: 'unused' });
  expect([refusal, hq.listWrites()]).toEqual([expect.stringContaining('part=unused is 0'), []]);
});

testWithTables(
  'free days are refused for a composite with a billed child, which SHM would block',
  async () => {
    const { hq, scenario, setup, createParent, runRenewal } = await openBilling();
    const keys = await createParent(1, 1);
    const refusal = await hq.expectToolError(GRANT, buildGrant(keys));
    expect([refusal, hq.listWrites()]).toEqual([expect.stringContaining('a composite'), []]);

    const { service_id } = (await setup.readRecords(keys)).service;
    const body = { ...keys, service_id, cost: 300, total: 0, months: 0.03 };
    await scenario.requestShmRow('PUT', '/admin/user/service/withdraw', { body });
    expect(await runRenewal(keys)).toEqual({ status: 'BLOCK', daysLeft: 0, balance: 0 });
  },
);

testWithTables.each([
  ['a composite with an unbilled child', 1, 0, 'ACTIVE'],
  ['a plain tariff with a billed child', 0, 1, 'BLOCK'],
])('free days start at zero balance for %s', async (_, isComposite, payAlways, childStatus) => {
  const { hq, tables, setup, createParent, runRenewal } = await openBilling();
  const keys = await createParent(isComposite, payAlways);
  const { plan } = await applyWrite(hq, GRANT, buildGrant(keys));
  expect(plan.sideEffects.join().includes('get no free days')).toBe(payAlways === 1);
  expect(await runRenewal(keys)).toEqual({ status: 'ACTIVE', daysLeft: 3, balance: 0 });

  const [, { user_service_id }] = await tables.listClientRows('services', keys.user_id);
  const child = { ...keys, user_service_id };
  await setup.postServiceAction(child, '/touch');
  expect((await setup.readRecords(child)).service.status).toBe(childStatus);
});

testWithTables('under calendar billing a grant states the days that SHM gives', async () => {
  const { hq, tables, createSubscriber } = await openBilling();
  const keys = await createSubscriber(0);
  await tables.setBillingType('Honest');
  // Half of January is carried over as half of February, which is 1.5 days shorter.
  await tables.updateRow('services', keys.user_service_id, { expire: '2099-01-16 12:00:00' });
  const plan = await createPlan(hq, GRANT, buildGrant(keys, 40));
  expect(plan.sideEffects.join()).toContain('gives 38.5 days');
});

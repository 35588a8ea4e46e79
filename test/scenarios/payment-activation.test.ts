import { connectHq, type Hq } from '../support/hq.js';
import { BillingSetup, type ServiceKeys } from '../support/scenario/billing-setup.js';
import { useSystems } from '../support/systems.js';
import { applyWrite, createPlan, RW, UNATTENDED, undoWrite } from '../support/writes.js';

const ADJUST = 'billing_adjust';
const WORKER_TIMEOUT_MS = 90_000;
const systems = useSystems({ clients: 0 });
let hq: Hq;
let setup: BillingSetup;

beforeEach(async () => {
  hq = await connectHq({ ...systems.env, ...RW });
  setup = new BillingSetup(systems.scenario);
});

const createEntry = ({ user_id }: ServiceKeys, amount: number, kind = 'balance') => ({
  user_id,
  kind,
  amount,
  comment: 'correction',
});

/** A stopped, expired service at 300 a month, whose client has `balance`. */
async function createLapsedService(balance: number) {
  const keys = await setup.createOverdueService(balance + 300);
  await setup.postServiceAction(keys, '/stop');
  return keys;
}

async function getStateAfterWorker(keys: ServiceKeys) {
  const { scenario } = systems;
  await scenario.waitUntil('an empty task queue', async () => {
    const tasks = await scenario.requestShmRows('GET', '/admin/spool', { query: { user_id: keys.user_id } });
    return tasks.length === 0 || undefined;
  });
  const { client, service } = await setup.readRecords(keys);
  return [service.status, client.balance];
}

describe("a payment runs SHM's activate_services", () => {
  test.each([
    {
      name: 'a debit starts a lapsed service',
      balance: 1000,
      amount: -10,
      stake: 310,
      state: ['ACTIVE', 690],
    },
    { name: 'a small credit starts it', balance: 250, amount: 50, stake: 300, state: ['ACTIVE', 0] },
    { name: 'a debit leaves too little', balance: 305, amount: -10, stake: 10, state: ['BLOCK', 295] },
  ])(
    '$name, as planned and without approval',
    async ({ balance, amount, stake, state }) => {
      const keys = await createLapsedService(balance);
      const applied = await applyWrite(hq, ADJUST, createEntry(keys, amount));
      expect([applied.plan.stakes.amount, await getStateAfterWorker(keys)]).toEqual([stake, state]);
    },
    WORKER_TIMEOUT_MS,
  );

  test(
    'the oldest waiting service takes the funds',
    async () => {
      const keys = await createLapsedService(0);
      const order = await setup.orderService(keys.user_id, await setup.createTariff(200));
      const applied = await applyWrite(hq, ADJUST, createEntry(keys, 400));
      expect(applied.plan.sideEffects.slice(0, 2)).toEqual([
        expect.stringContaining(`starts service ${keys.user_service_id},`),
        expect.stringContaining(`too low to start service ${order.user_service_id}.`),
      ]);
      expect([await getStateAfterWorker(keys), await getStateAfterWorker(order)]).toEqual([
        ['ACTIVE', 100],
        ['NOT PAID', 100],
      ]);
    },
    WORKER_TIMEOUT_MS,
  );

  test(
    'a debit that removes a service needs approval, and a negative bonus runs nothing',
    async () => {
      const keys = await createLapsedService(1000);
      await setup.editClient(keys.user_id, { bonus: 10 });
      await setup.postServiceAction(keys, '', { next: -1 });
      await applyWrite(hq, ADJUST, createEntry(keys, -10, 'bonus'));
      expect(await getStateAfterWorker(keys)).toEqual(['BLOCK', 1000]);

      expect((await createPlan(hq, ADJUST, createEntry(keys, -10))).approval.reason).toContain(
        'deletes a service',
      );
      await applyWrite(await connectHq({ ...systems.env, ...UNATTENDED }), ADJUST, createEntry(keys, -10));
      expect(await getStateAfterWorker(keys)).toEqual(['REMOVED', 990]);
    },
    WORKER_TIMEOUT_MS,
  );

  test(
    'the undo of a credit predicts the charge',
    async () => {
      const keys = await setup.createOverdueService(1300);
      const applied = await applyWrite(hq, ADJUST, createEntry(keys, 10));
      await getStateAfterWorker(keys);
      await setup.postServiceAction(keys, '/stop');
      const undone = await undoWrite(hq, applied);
      expect([undone.plan.stakes.amount, await getStateAfterWorker(keys)]).toEqual([310, ['ACTIVE', 700]]);
    },
    WORKER_TIMEOUT_MS,
  );
});

import { connectHq, type Hq } from '../support/hq.js';
import { BillingSetup, type ServiceKeys } from '../support/scenario/billing-setup.js';
import { useSystems } from '../support/systems.js';
import { applyWrite, UNATTENDED, undoWrite } from '../support/writes.js';

const REFUND = 'billing_refund_service';
const LIFECYCLE = 'service_lifecycle';
const systems = useSystems({ clients: 0 });
let hq: Hq;
let setup: BillingSetup;

beforeEach(async () => {
  hq = await connectHq({ ...systems.env, ...UNATTENDED });
  setup = new BillingSetup(systems.scenario);
});

const createRefund = (keys: ServiceKeys) => ({ ...keys, comment: 'outage', allow_duplicate: true });
const getBalance = async ({ user_id }: ServiceKeys) => (await setup.readClientRow(user_id)).balance;

/** Returns the arguments of a call that makes SHM refund the current period. */
async function prepareSettlement(action: string, keys: ServiceKeys) {
  if (action === 'change_plan')
    return { ...keys, action, service_id: await setup.createTariff(100), finish_active: 1 };
  await setup.postServiceAction(keys, '/stop');
  return { ...keys, action };
}

test('billing_refund_service returns the cash once, and again only after an undo', async () => {
  const keys = await setup.createSubscriber(300, { bonus: 40, discount: 20 });
  const before = await setup.readRecords(keys);
  const applied = await applyWrite(hq, REFUND, createRefund(keys));
  expect(await setup.readRecords(keys)).toEqual({ ...before, client: { ...before.client, balance: 300 } });
  expect(await hq.expectToolError(REFUND, createRefund(keys))).toContain('refunded before');
  await undoWrite(hq, applied);
  expect(await setup.readRecords(keys)).toEqual(before);
  expect((await applyWrite(hq, REFUND, createRefund(keys))).result.refunded).toBe(200);
});

test.each([
  ['change_plan', 200],
  ['delete', 300],
])('%s after a refund is refused until the remedy is followed', async (action, expectedBalance) => {
  const keys = await setup.createSubscriber(300);
  await applyWrite(hq, REFUND, createRefund(keys));
  const settlement = await prepareSettlement(action, keys);
  const refusal = await hq.expectToolError(LIFECYCLE, { ...settlement, allow_duplicate: true });
  expect(refusal).toContain('refunded before');

  const undone = await undoWrite(hq, { plan_id: /plan_id=([\w-]+)/.exec(refusal)![1] });
  await applyWrite(hq, LIFECYCLE, settlement);
  expect(await getBalance(keys)).toBe(expectedBalance);
  // Undoing the undo would be the second refund.
  expect(await hq.expectToolError('ops_undo', { plan_id: undone.plan_id })).toMatch(/refunded (before|it)/);
});

test.each([[{}], [{ allow_return_full_wd: 1 }]])(
  'a refund is refused after SHM refunded the period on deletion (config %j)',
  async (config) => {
    const keys = await setup.createSubscriber(300, {}, { config });
    await applyWrite(hq, LIFECYCLE, await prepareSettlement('delete', keys));
    expect(await hq.expectToolError(REFUND, createRefund(keys))).toContain('refunded before');
    expect(await getBalance(keys)).toBe(300);
  },
);

test('under no_money_back SHM refunds nothing, so a refund and a deletion both apply', async () => {
  const keys = await setup.createSubscriber(300, {}, { config: { no_money_back: 1 } });
  await applyWrite(hq, REFUND, createRefund(keys));
  await applyWrite(hq, LIFECYCLE, await prepareSettlement('delete', keys));
  expect(await getBalance(keys)).toBe(300);
});

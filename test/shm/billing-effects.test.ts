import { parseShmTime, toShmTime } from '../../src/sandbox/shm/time.js';
import { DAY_MS } from '../../src/sandbox/units.js';
import { connectHq, type Hq } from '../support/hq.js';
import { BillingSetup, type ServiceKeys } from '../support/scenario/billing-setup.js';
import { Scenario } from '../support/scenario/scenario.js';
import { useSandbox } from '../support/systems.js';
import { applyWrite, createPlan, RW, UNATTENDED, undoWrite } from '../support/writes.js';

const LIFECYCLE = 'service_lifecycle';
const REPAIR = 'provisioning_repair';
const CUTOFF = 'removes or shortens access';
const sandbox = useSandbox({ clients: 0 });
let setup: BillingSetup;
let hq: Hq;

// With no allowance, a single paid cutoff shows as a reason for approval.
beforeEach(async () => {
  setup = new BillingSetup(new Scenario(sandbox.env));
  hq = await connectHq({ ...sandbox.env, ...RW, HQ_MCP_MAX_UNAPPROVED_CUTOFFS: '0' });
});

const getReason = async (tool: string, args: object) =>
  (await createPlan(hq, tool, args)).approval?.reason ?? 'none';
const getStepReason = (keys: object, action: string, more = {}) =>
  getReason(LIFECYCLE, { ...keys, action, ...more });
const createSubscriber = (balance: number, client = {}, tariff = {}) =>
  setup.createSubscriber(balance, client, { category: 'same', ...tariff });
const createTariff = (cost: number, columns = {}) =>
  setup.createTariff(cost, { category: 'same', ...columns });
const createGrant = ({ user_service_id }: ServiceKeys, days: number) => ({
  user_service_ids: [user_service_id],
  days,
});

describe('service_lifecycle', () => {
  test.each([
    ['stop', {}],
    ['cancel_at_period_end', {}],
    ['set_auto_bill', { auto_bill: 0 }],
  ])('%s is a cutoff of a payer', async (action, more) => {
    expect(await getStepReason(await createSubscriber(300), action, more)).toContain(CUTOFF);
  });

  test('a stop counts the unbilled children', async () => {
    const keys = await createSubscriber(300, {}, { children: [{ service_id: await createTariff(0) }] });
    expect(await getStepReason(keys, 'stop')).toContain('for 2 of the accounts');
  });

  test('a touch that blocks a non-payer needs no approval, unless auto_bill kept it running', async () => {
    const keys = await setup.createOverdueService(300);
    expect(await getStepReason(keys, 'touch')).toBe('none');
    await setup.postServiceAction(keys, '', { auto_bill: 0 });
    expect(await getStepReason(keys, 'touch')).toContain(CUTOFF);
  });

  test('a service cannot become ACTIVE with auto_bill off, in either order', async () => {
    const keys = await createSubscriber(300);
    expect(await getStepReason(keys, 'set_auto_bill', { auto_bill: 0 })).toContain('auto_bill=0');
    await setup.postServiceAction(keys, '/stop');
    expect(await getStepReason(keys, 'activate')).toBe('none');
    await setup.postServiceAction(keys, '', { auto_bill: 0 });
    expect(await getStepReason(keys, 'activate')).toContain('auto_bill=0');
  });

  test.each([
    ['an affordable tariff', 'none', 'none', 400, {}],
    ['an unaffordable tariff', CUTOFF, CUTOFF, 2000, {}],
    ['another category', CUTOFF, CUTOFF, 400, { category: 'other' }],
    ['a tariff that ends', CUTOFF, CUTOFF, 400, { next: -1 }],
    ['a shorter period', CUTOFF, 'none', 10, { period: 0.01 }],
    ['a free tariff', 'no known price', 'no known price', 0, {}],
  ])('a change to %s: now %s, at expiry %s', async (_name, now, atExpiry, cost, columns) => {
    const [keys, service_id] = await Promise.all([createSubscriber(1000), createTariff(cost, columns)]);
    expect(await getStepReason(keys, 'change_plan', { service_id, finish_active: 1 })).toContain(now);
    expect(await getStepReason(keys, 'schedule_change', { service_id })).toContain(atExpiry);
  });

  test('a change that forfeits paid time is irreversible', async () => {
    const keys = await createSubscriber(1000, {}, { config: { no_money_back: 1 } });
    const change = { service_id: await createTariff(400), finish_active: 1 };
    expect(await getStepReason(keys, 'change_plan', change)).toContain('does not refund');
  });

  test('an order needs approval when it overdraws, or is free without end', async () => {
    const getOrderReason = async (client: object, cost: number, columns = {}) =>
      getStepReason({ user_id: await setup.createClient(client) }, 'give', {
        service_id: await createTariff(cost, columns),
      });
    expect(await getOrderReason({ balance: 100 }, 300)).toBe('none');
    expect(await getOrderReason({ balance: 100, can_overdraft: 1 }, 300)).toContain('below zero');
    expect(await getOrderReason({}, 0, { period: 0.03, next: -1 })).toBe('none');
    expect(await getOrderReason({}, 0, { period: 0.03 })).toContain('no known price');
  });

  test('cancelling the end of a free trial needs approval', async () => {
    const keys = await setup.orderService(await setup.createClient(), await createTariff(0, { next: -1 }));
    expect(await getStepReason(keys, 'cancel_scheduled_change')).toContain('no known price');
  });
});

test('what SHM kept after a prorated refund is not refunded', async () => {
  const keys = await createSubscriber(300);
  const { services, withdrawals } = sandbox.shm;
  const withdrawal = withdrawals.requireRow(services.requireRow(keys.user_service_id).withdraw_id);
  withdrawals.updateRow(withdrawal, {
    withdraw_date: toShmTime(parseShmTime(withdrawal.withdraw_date!) - 10 * DAY_MS),
  });
  await setup.postServiceAction(keys, '/stop');
  await applyWrite(await connectHq({ ...sandbox.env, ...UNATTENDED }), LIFECYCLE, {
    ...keys,
    action: 'delete',
  });
  expect((await setup.readClientRow(keys.user_id)).balance).toBeCloseTo(200, 0);
  expect(await hq.expectToolError('billing_refund_service', { ...keys, comment: 'outage' })).toContain(
    'refunded before',
  );
});

test('an identical order or grant needs allow_duplicate', async () => {
  const keys = await createSubscriber(1000);
  const order = { user_id: keys.user_id, action: 'give', service_id: await createTariff(100) };
  for (const [tool, args] of [
    [LIFECYCLE, order],
    ['service_grant_days', createGrant(keys, 3)],
  ] as const) {
    await applyWrite(hq, tool, args);
    expect(await hq.expectToolError(tool, args)).toContain('allow_duplicate');
    await applyWrite(hq, tool, { ...args, allow_duplicate: true });
  }
  expect((await setup.readClientRow(keys.user_id)).balance).toBe(500);
});

test('more than 31 days without a price need approval', async () => {
  const keys = await setup.orderService(await setup.createClient(), await createTariff(0));
  await applyWrite(hq, 'service_grant_days', createGrant(keys, 30));
  expect(await getReason('service_grant_days', createGrant(keys, 2))).toContain('32 days');
});

test.each(['balance', 'bonus'])('a debit needs approval only when the %s goes below zero', async (kind) => {
  const debit = { user_id: await setup.createClient({ [kind]: 100 }), kind, comment: 'correction' };
  expect(await getReason('billing_adjust', { ...debit, amount: -100 })).toBe('none');
  expect(await getReason('billing_adjust', { ...debit, amount: -100.01 })).toContain('below zero');
});

test('blocking a client counts each paid service', async () => {
  const { user_id } = await createSubscriber(400);
  await setup.orderService(user_id, await createTariff(100));
  expect(await getReason('user_flags', { user_id, fields: { block: 1 } })).toContain('for 2 of the accounts');
  expect(await getReason('user_flags', { user_id, fields: { comment: 'VIP' } })).toBe('none');
  expect(await getReason('user_flags', { user_id: await setup.createClient(), fields: { block: 1 } })).toBe(
    'none',
  );
});

test.each([
  ['retry', 'CREATE', 'none'],
  ['retry', 'BLOCK', CUTOFF],
  ['retry', 'REMOVE', 'deletes a service'],
  ['retry', 'FORECAST', 'none'],
  ['retry', 'CUSTOM', 'custom script'],
  ['pause', 'PROLONGATE', CUTOFF],
  ['pause', 'BLOCK', 'keeps access'],
])('%s of a failed %s task of a paid service: %s', async (action, name, expected) => {
  const { user_id, user_service_id } = await createSubscriber(300);
  const { spool } = sandbox.shm;
  const task = spool.insertRow({
    ...spool.listRows()[0],
    user_id,
    status: 'FAIL',
    event: { kind: 'UserService', name },
    settings: { user_service_id },
  });
  expect(await getReason(REPAIR, { action, task_id: task.id })).toContain(expected);
});

test('a link from the caller needs approval; relink needs none, and its undo is a cutoff', async () => {
  const { userId: user_id, userServiceId: user_service_id } = sandbox.cases.staleStoredLink;
  const value = { response: { subscriptionUrl: 'https://other.example/sub/x' } };
  expect(await getReason('storage_edit', { user_id, name: `vpn_mrzb_${user_service_id}`, value })).toContain(
    'replaces the stored link',
  );
  const { plan_id } = await applyWrite(hq, REPAIR, { action: 'relink', user_id, user_service_id });
  expect(await getReason('ops_undo', { plan_id })).toContain(CUTOFF);
  await undoWrite(
    hq,
    await applyWrite(hq, 'storage_edit', { user_id, name: 'wbap_device_names', value: { a: 'b' } }),
  );
});

test('a repair for a payer is not blocked by the daily cap on users', async () => {
  const capped = await connectHq({ ...sandbox.env, ...RW, HQ_MCP_MAX_DAILY_USERS: '1' });
  await applyWrite(capped, 'user_flags', { user_id: await setup.createClient(), fields: { comment: 'VIP' } });
  const { userId: user_id, userServiceId: user_service_id } = sandbox.cases.fakeSuccess;
  expect(await capped.expectToolError('user_flags', { user_id, fields: { comment: 'VIP' } })).toContain(
    'cap_exceeded',
  );
  await applyWrite(capped, REPAIR, { action: 'reprovision', user_id, user_service_id });
});

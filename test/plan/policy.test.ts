import { chunk } from 'es-toolkit';
import { type Sandbox, startSandbox } from '../../src/sandbox/sandbox.js';
import { registerCleanup, connectHq, type Env, type Hq } from '../support/hq.js';
import { Scenario } from '../support/scenario/scenario.js';
import { getUserIds, addDays, createUserRecord } from '../support/user-edits.js';
import { applyWrite, createPlan, RW, UNATTENDED, undoWrite } from '../support/writes.js';

let sandbox: Sandbox;
let scenario: Scenario;

beforeEach(async () => {
  sandbox = registerCleanup(await startSandbox({ clients: 120 }));
  scenario = new Scenario(sandbox.env);
});

const connectWith = (env: Env = {}) => connectHq({ ...sandbox.env, ...RW, ...env });
const getStatus = (id: number) => sandbox.panel.requireUser(id).status;
const isWaiting = async (hq: Hq, tool: string, args: object) =>
  (await createPlan(hq, tool, args)).approval?.waiting ?? false;
const disableArguments = (user_ids: number[]) => ({ action: 'update', set_status: 'DISABLED', user_ids });

/** Ordinary customers on the tariff of 199 a month, with the ids of their accounts. */
function listPayers(count: number) {
  const plantedIds = new Set(Object.values(sandbox.cases).map((each: any) => each.clientId));
  const payers = sandbox.shm.services.listRows().flatMap((service) => {
    const account = sandbox.panel.users.findByUsername(`HQVPN_${service.user_service_id}`);
    const isOrdinary =
      service.status === 'ACTIVE' && account?.status === 'ACTIVE' && !plantedIds.has(service.user_id);
    return isOrdinary && sandbox.shm.tariffs.requireRow(service.service_id).cost === 199
      ? { ...service, id: account.id }
      : [];
  });
  expect(payers.length).toBeGreaterThanOrEqual(count);
  return payers.slice(0, count);
}

function createNonPayers(count: number) {
  return listPayers(count).map(({ id, user_service_id }) => {
    Object.assign(sandbox.shm.services.requireRow(user_service_id), {
      status: 'BLOCK',
      expire: '2020-01-01 00:00:00',
    });
    return id;
  });
}

describe('removing access', () => {
  test('needs a person from the fourth payer in 24 hours, through any tool', async () => {
    const hq = await connectWith();
    const [first, second, third, fourth] = listPayers(4);
    await applyWrite(hq, 'subscription_ops', { action: 'disable', user_id: first.id });
    await applyWrite(hq, 'bulk_ops', { action: 'update_squads', squad_uuids: [], user_ids: [second.id] });
    await applyWrite(hq, 'subscription_ops', {
      action: 'set_limits',
      traffic_limit_bytes: 1,
      user_id: third.id,
    });

    const { user_id, user_service_id } = fourth;
    const calls: [string, object][] = [
      ['subscription_ops', { action: 'disable', user_id: fourth.id }],
      ['subscription_ops', { action: 'set_limits', hwid_device_limit: 1, user_id: fourth.id }],
      ['subscription_ops', { action: 'set_limits', expire_at: addDays(0.1), user_id: fourth.id }],
      ['service_lifecycle', { action: 'stop', user_id, user_service_id }],
    ];
    for (const [tool, args] of calls) {
      const { plan_id } = await createPlan(hq, tool, args);
      expect(await hq.expectToolError('ops_confirm', { plan_id })).toMatch(
        /approval_required.*makes 4 in 24 hours/,
      );
    }
    expect(getStatus(fourth.id)).toBe('ACTIVE');
    await applyWrite(hq, 'subscription_ops', { action: 'disable', user_id: third.id });
  });

  test('counts plans that were made before any of them was applied', async () => {
    const hq = await connectWith();
    const ids = getUserIds(listPayers(6));
    const plans = await Promise.all(
      chunk(ids, 2).map((pair) => createPlan(hq, 'bulk_ops', disableArguments(pair))),
    );
    await Promise.all(plans.map(({ plan_id }) => hq.tryTool('ops_confirm', { plan_id })));
    expect(ids.filter((id) => getStatus(id) === 'DISABLED')).toHaveLength(2);
    expect((await hq.callTool('ops_plans')).data.map(({ approval }: any) => approval.waiting)).toEqual([
      true,
      true,
    ]);
  });

  test('still counts a cutoff that was undone', async () => {
    const hq = await connectWith();
    const [last, ...ids] = getUserIds(listPayers(4));
    await undoWrite(hq, await applyWrite(hq, 'bulk_ops', disableArguments(ids)));
    expect(await isWaiting(hq, 'bulk_ops', disableArguments([last]))).toBe(true);
  });

  test('allows 25 proven non-payers', async () => {
    const hq = await connectWith();
    const [last, ...ids] = createNonPayers(26);
    await applyWrite(hq, 'bulk_ops', disableArguments(ids));
    expect(await isWaiting(hq, 'bulk_ops', disableArguments([last]))).toBe(true);
  });

  test('treats non-payers as payers while SHM cannot be read', async () => {
    const hq = await connectWith();
    hq.shm.interceptor = async () => ({ status: 404, body: '<html></html>' });
    expect(await isWaiting(hq, 'bulk_ops', disableArguments(createNonPayers(4)))).toBe(true);
  });

  test('is refused when a non-payer has paid since the plan', async () => {
    const hq = await connectWith();
    const [payer] = listPayers(1);
    const { plan_id } = await createPlan(hq, 'bulk_ops', disableArguments(createNonPayers(1)));
    Object.assign(sandbox.shm.services.requireRow(payer.user_service_id), {
      status: 'ACTIVE',
      expire: payer.expire,
    });
    expect(await hq.expectToolError('ops_confirm', { plan_id })).toMatch(/state_changed.*who has paid/);
  });

  test('follows HQ_MCP_MAX_UNAPPROVED_CUTOFFS', async () => {
    const hq = await connectWith({ HQ_MCP_MAX_UNAPPROVED_CUTOFFS: '0' });
    expect(await isWaiting(hq, 'bulk_ops', disableArguments(getUserIds(listPayers(1))))).toBe(true);
  });
});

describe('panel time', () => {
  test("counts as money at the tariff's price, as free days do", async () => {
    const hq = await connectWith();
    const payers = listPayers(30);
    const extension = await createPlan(hq, 'subscription_ops', {
      action: 'extend',
      days: 15,
      user_id: payers[0].id,
    });
    const grant = await createPlan(hq, 'service_grant_days', {
      user_service_ids: [payers[0].user_service_id],
      days: 15,
    });
    expect([extension.stakes.amount, grant.stakes.amount, extension.approval]).toEqual([
      99.5,
      99.5,
      undefined,
    ]);
    const bulkExtension = { action: 'extend_expiration', extend_days: 30, user_ids: getUserIds(payers) };
    expect(await hq.expectToolError('bulk_ops', bulkExtension)).toMatch(/cap_exceeded.*5970/);
  });

  test('without a price needs a person beyond 31 days in all', async () => {
    const [hq, { id }] = await Promise.all([connectWith(), createUserRecord(scenario)]);
    await applyWrite(hq, 'subscription_ops', { action: 'extend', days: 20, user_id: id });
    await applyWrite(hq, 'bulk_ops', { action: 'extend_expiration', extend_days: 11, user_ids: [id] });
    expect(await isWaiting(hq, 'subscription_ops', { action: 'extend', days: 1, user_id: id })).toBe(true);
  });

  test('is not given while its price cannot be read', async () => {
    const hq = await connectWith();
    hq.shm.interceptor = async () => ({ status: 404, body: '<html></html>' });
    const extension = { action: 'extend', days: 30, user_id: listPayers(1)[0].id };
    expect(await hq.expectToolError('subscription_ops', extension)).toContain('handler_failed');
  });

  test('is counted when a non-payer is enabled', async () => {
    const hq = await connectWith();
    const [id] = createNonPayers(1);
    sandbox.panel.updateUser(id, { status: 'DISABLED', expireAt: addDays(3000) });
    expect(await hq.expectToolError('subscription_ops', { action: 'enable', user_id: id })).toContain(
      'cap_exceeded',
    );
  });

  test('needs allow_duplicate to be given twice in a day', async () => {
    const hq = await connectWith();
    const [{ id }] = listPayers(1);
    await applyWrite(hq, 'bulk_ops', { action: 'extend_expiration', extend_days: 3, user_ids: [id] });
    const extension = { action: 'extend', days: 3, user_id: id };
    expect(await hq.expectToolError('subscription_ops', extension)).toMatch(
      /precondition_failed.*allow_duplicate/,
    );
    await applyWrite(hq, 'subscription_ops', { ...extension, allow_duplicate: true });
  });
});

describe('with the daily caps used up', () => {
  const LOW_CAPS = { ...UNATTENDED, HQ_MCP_MAX_DAILY_USERS: '5', HQ_MCP_MAX_DAILY_AMOUNT: '100' };

  test('an undo restores access, and undoing that undo is refused', async () => {
    const hq = await connectWith(LOW_CAPS);
    const ids = createNonPayers(5);
    const restoration = await undoWrite(hq, await applyWrite(hq, 'bulk_ops', disableArguments(ids)));
    expect(new Set(ids.map(getStatus))).toEqual(new Set(['ACTIVE']));
    expect(await hq.expectToolError('ops_undo', { plan_id: restoration.plan_id })).toContain('cap_exceeded');
  });

  test.each([100, -100])('an undo restores an adjustment of %d, and frees no room', async (amount) => {
    const hq = await connectWith(LOW_CAPS);
    const [{ user_id }] = listPayers(1);
    sandbox.shm.clients.requireRow(user_id).balance = 500;
    const adjustment = { user_id, kind: 'balance', amount, comment: 'test', allow_duplicate: true };
    const restoration = await undoWrite(hq, await applyWrite(hq, 'billing_adjust', adjustment));
    expect(sandbox.shm.clients.requireRow(user_id).balance).toBe(500);
    expect(await hq.expectToolError('billing_adjust', adjustment)).toContain('cap_exceeded');
    expect(await hq.expectToolError('ops_undo', { plan_id: restoration.plan_id })).toContain('cap_exceeded');
  });

  test("a payer's account is repaired, and nothing else rides along", async () => {
    const hq = await connectWith(LOW_CAPS);
    const [payer, ...others] = getUserIds(listPayers(6));
    await applyWrite(hq, 'bulk_ops', { action: 'update', tag: 'COUNTED', user_ids: others });
    sandbox.panel.disableUser(payer);
    const repair = { action: 'update', set_status: 'ACTIVE', user_ids: [payer] };
    expect(await hq.expectToolError('bulk_ops', { ...repair, hwid_device_limit: 50 })).toContain(
      'cap_exceeded',
    );
    expect(await hq.expectToolError('bulk_ops', { ...repair, expire_at: addDays(33) })).toContain(
      'cap_exceeded',
    );
    await applyWrite(hq, 'bulk_ops', repair);
    expect(getStatus(payer)).toBe('ACTIVE');
  });
});

import { omit } from 'es-toolkit';
import { connectHq, type Hq } from '../support/hq.js';
import { ensureWorkingSquad } from '../support/scenario/panel-users.js';
import { useSystems } from '../support/systems.js';
import {
  getUserIds,
  addDays,
  createUserRecord,
  readUserRecord,
  readUserRecords,
} from '../support/user-edits.js';
import { applyWrite, UNATTENDED, undoWrite } from '../support/writes.js';

const systems = useSystems();
let hq: Hq;
beforeEach(async () => {
  hq = await connectHq({ ...systems.env, ...UNATTENDED });
});

const LAPSED = { status: 'EXPIRED', expireAt: addDays(-20) };
const CREDENTIALS = ['shortUuid', 'subscriptionUrl', 'vlessUuid', 'trojanPassword', 'ssPassword'];
const NEW_EXPIRY = addDays(90);
const LIMITS = {
  traffic_limit_bytes: 0,
  traffic_limit_strategy: 'WEEK',
  expire_at: NEW_EXPIRY,
  hwid_device_limit: 3,
};
const LIMITED_TO = {
  trafficLimitBytes: 0,
  trafficLimitStrategy: 'WEEK',
  expireAt: NEW_EXPIRY,
  hwidDeviceLimit: 3,
};

type Change = (user: any) => object;
const extendedBySevenDays: Change = ({ expireAt }) => ({ expireAt: addDays(7, expireAt) });
const wasReset: Change = () => ({ status: 'ACTIVE', lastTrafficResetAt: expect.any(String) });
const wasRevoked: Change = (user) => ({
  subRevokedAt: expect.any(String),
  ...Object.fromEntries(CREDENTIALS.map((name) => [name, expect.not.stringContaining(user[name])])),
});

/** Applies the write, and asserts that the full user records differ only by `change`. */
async function expectApplied(tool: string, args: object, users: any[], change: Change) {
  const target = tool === 'bulk_ops' ? { user_ids: getUserIds(users) } : { user_id: users[0].id };
  const response = await applyWrite(hq, tool, { ...args, ...target });
  const now = await readUserRecords(systems.scenario, users);
  expect(now).toEqual(users.map((user) => ({ ...user, ...change(user) })));
  for (const user of [...users, ...now]) expect(JSON.stringify(response)).not.toContain(user.shortUuid);
  return response;
}

function createUsers(tool: string, fields: object) {
  return Promise.all(
    Array.from({ length: tool === 'bulk_ops' ? 3 : 1 }, () => createUserRecord(systems.scenario, fields)),
  );
}

test.each<[string, object, object, Change]>([
  ['subscription_ops', { action: 'disable' }, {}, () => ({ status: 'DISABLED' })],
  ['subscription_ops', { action: 'enable' }, { status: 'DISABLED' }, () => ({ status: 'ACTIVE' })],
  ['subscription_ops', { action: 'extend', days: 7 }, {}, extendedBySevenDays],
  ['subscription_ops', { action: 'set_limits', ...LIMITS }, {}, () => LIMITED_TO],
  ['bulk_ops', { action: 'extend_expiration', extend_days: 7 }, {}, extendedBySevenDays],
  [
    'bulk_ops',
    { action: 'update', set_status: 'ACTIVE' },
    { status: 'DISABLED' },
    () => ({ status: 'ACTIVE' }),
  ],
  [
    'bulk_ops',
    { action: 'update', ...LIMITS, tag: 'NEW', set_status: 'DISABLED' },
    {},
    () => ({ ...LIMITED_TO, tag: 'NEW', status: 'DISABLED' }),
  ],
])('%s %j changes nothing else, and is undone', async (tool, args, fields, change) => {
  const users = await createUsers(tool, fields);
  await undoWrite(hq, await expectApplied(tool, args, users, change));
  expect(await readUserRecords(systems.scenario, users)).toEqual(users);
});

test.each<[string, object, object, Change]>([
  ['subscription_ops', { action: 'reset_traffic' }, { status: 'LIMITED' }, wasReset],
  ['subscription_ops', { action: 'revoke' }, {}, wasRevoked],
  [
    'subscription_ops',
    { action: 'extend', days: 7 },
    LAPSED,
    () => ({
      status: 'ACTIVE',
      expireAt: { asymmetricMatch: (actual: string) => actual > addDays(6.99) && actual < addDays(7.01) },
    }),
  ],
  ['bulk_ops', { action: 'reset_traffic' }, { status: 'LIMITED' }, wasReset],
  ['bulk_ops', { action: 'revoke_subscription' }, {}, wasRevoked],
  ['bulk_ops', { action: 'extend_expiration', extend_days: 7 }, LAPSED, extendedBySevenDays],
])('%s %j on %j changes nothing else, and is not reversible', async (tool, args, fields, change) => {
  const { plan_id } = await expectApplied(tool, args, await createUsers(tool, fields), change);
  expect(await hq.expectToolError('ops_undo', { plan_id })).toMatch(/not_reversible.*cannot be restored/s);
});

test('bulk_ops disables the LIMITED and EXPIRED users that the bulk route skips', async () => {
  const users = await Promise.all(
    [{}, { status: 'LIMITED' }, LAPSED].map((each) => createUserRecord(systems.scenario, each)),
  );
  const args = { action: 'update', set_status: 'DISABLED', traffic_limit_bytes: 0 };
  await expectApplied('bulk_ops', args, users, () => ({ status: 'DISABLED', trafficLimitBytes: 0 }));
});

test('bulk_ops assigns and removes squads, and each change is undone', async () => {
  const { scenario } = systems;
  const uuid = await ensureWorkingSquad(scenario);
  const [outsider, member] = await Promise.all([
    createUserRecord(scenario),
    createUserRecord(scenario, { activeInternalSquads: [uuid] }),
  ]);
  for (const [squad_uuids, activeInternalSquads] of [
    [[uuid], member.activeInternalSquads],
    [[], []],
  ]) {
    const args = { action: 'update_squads', squad_uuids };
    await undoWrite(
      hq,
      await expectApplied('bulk_ops', args, [outsider, member], () => ({ activeInternalSquads })),
    );
    expect(await readUserRecords(scenario, [outsider, member])).toEqual([outsider, member]);
  }
});

test('bulk_ops deletes only the listed users', async () => {
  const users = await createUsers('bulk_ops', { status: 'DISABLED' });
  const { result } = await applyWrite(hq, 'bulk_ops', {
    action: 'delete',
    user_ids: getUserIds(users.slice(1)),
  });
  expect(result.deleted).toBe(2);
  expect(await readUserRecords(systems.scenario, users)).toEqual([users[0], undefined, undefined]);
});

test.each([
  [{ action: 'device_delete', hwid: 'EXAMPLE-first' }, ['EXAMPLE-second']],
  [{ action: 'devices_clear' }, []],
])('subscription_ops %j removes devices, and is undone', async (args, left) => {
  const { scenario } = systems;
  const user = await createUserRecord(scenario);
  for (const hwid of ['EXAMPLE-first', 'EXAMPLE-second'])
    await scenario.addDevice(user, { hwid, requestIp: '203.0.113.9', userAgent: 'Happ/3.1.0' });
  const listDevices = async () =>
    (await scenario.requestPanelData('GET', `hwid/devices/${user.id}`)).devices
      .map((device) => omit(device, ['createdAt', 'updatedAt']))
      .sort((a, b) => a.hwid.localeCompare(b.hwid));
  const before = await listDevices();

  const response = await expectApplied('subscription_ops', args, [user], () => ({}));
  expect([response.result.devicesLeft, (await listDevices()).map(({ hwid }) => hwid)]).toEqual([
    left.length,
    left,
  ]);
  await undoWrite(hq, response);
  expect([await listDevices(), await readUserRecord(scenario, user)]).toEqual([before, user]);
});

describe('sync_repair', () => {
  async function expectRepair(args: object, { service, panelUser }: any, change: object) {
    const before = await readUserRecord(systems.scenario, panelUser);
    const request = { ...args, ids: [service.userServiceId] };
    const response = await applyWrite(hq, 'sync_repair', request);
    expect(await readUserRecord(systems.scenario, panelUser)).toEqual({ ...before, ...change });
    expect(await hq.expectToolError('sync_repair', request)).toContain('no_change');
    await undoWrite(hq, response);
    expect(await readUserRecord(systems.scenario, panelUser)).toEqual(before);
  }

  test('enables a paying customer', async () => {
    const customer = await systems.scenario.createHealthyCustomer({}, { status: 'DISABLED' });
    await expectRepair({ bucket: 'statusMismatch' }, customer, { status: 'ACTIVE' });
  });

  test('disables an unpaid one', async () => {
    const customer = await systems.scenario.createHealthyCustomer();
    await systems.scenario.stopService(customer.service);
    await expectRepair({ bucket: 'activeButUnpaid' }, customer, { status: 'DISABLED' });
  });

  test('disables a blocked one', async () => {
    const customer = await systems.scenario.createHealthyCustomer();
    await systems.scenario.blockClient(customer.client);
    await expectRepair({ bucket: 'blockedButActiveInPanel' }, customer, { status: 'DISABLED' });
  });

  test.each([-9, 9])('moves an expiry that is %d days off, keeping the shared offset', async (days) => {
    const [customer] = await Promise.all([1, 2, 3, 4].map(() => systems.scenario.createHealthyCustomer()));
    const { id, expireAt } = customer.panelUser;
    await systems.scenario.requestPanelData('PATCH', 'users', { id, expireAt: addDays(days, expireAt) });
    await expectRepair({ bucket: 'expiryDrift', shorten: days > 0 }, customer, { expireAt });
  });
});

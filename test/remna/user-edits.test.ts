import { randomUUID } from 'node:crypto';
import { formatPlanText } from '../../src/plan/plan-views.js';
import { serveCallers } from '../support/callers.js';
import { connectHq, type Env } from '../support/hq.js';
import { Scenario } from '../support/scenario/scenario.js';
import { useSandbox } from '../support/systems.js';
import {
  getUserIds,
  addDays,
  createUserRecord,
  readUserRecord,
  readUserRecords,
} from '../support/user-edits.js';
import {
  applyWrite,
  dropWriteResponses,
  createPlan,
  RW,
  discardWrites,
  UNATTENDED,
  undoWrite,
} from '../support/writes.js';

const sandbox = useSandbox({ clients: 150 });
const HIGH_CAPS = { HQ_MCP_MAX_BULK_USERS: '1000', HQ_MCP_MAX_DAILY_USERS: '5000' };
const connectWriter = (env: Env = {}) => connectHq({ ...sandbox.env, ...UNATTENDED, ...env });
const createScenario = () => new Scenario(sandbox.env as any);
const createUser = (fields?: object) => createUserRecord(createScenario(), fields);
const EXPIRED_USER = { status: 'EXPIRED', expireAt: addDays(-20) };

/** The tool name and arguments, targeting user `id` if the action takes user ids. */
function buildToolCall(args: any, { id }: { id: number }): [string, object] {
  const { bulk, ...rest } = args;
  if (!bulk) return ['subscription_ops', { user_id: id, ...rest }];
  return [
    'bulk_ops',
    /^all_|by_status/.test(bulk) ? { action: bulk, ...rest } : { action: bulk, user_ids: [id], ...rest },
  ];
}

test('rejects missing and unexpected arguments, unknown targets and no-op edits', async () => {
  const [hq, target] = await Promise.all([connectWriter(), createUser()]);
  const refusals: [object, RegExp][] = [
    [{ action: 'extend' }, /invalid_input.*needs days/],
    [{ action: 'disable', days: 3 }, /invalid_input.*does not take days/],
    [{ action: 'set_limits' }, /invalid_input.*at least one of/],
    [{ action: 'set_limits', expire_at: '2020-01-01' }, /invalid_input.*past/],
    [{ action: 'set_limits', traffic_limit_bytes: 5000 }, /no_change/],
    [{ action: 'enable' }, /no_change/],
    [{ action: 'reset_traffic' }, /no_change/],
    [{ action: 'devices_clear' }, /no_change/],
    [{ action: 'device_delete', hwid: 'EXAMPLE-none' }, /target_not_found/],
    [{ action: 'disable', user_id: 999_999 }, /target_not_found/],
    [{ bulk: 'update', tag: 'KEPT' }, /no_change/],
    [{ bulk: 'update', tag: 'NEW', user_ids: [target.id, 999_999] }, /target_not_found.*999999/],
    [{ bulk: 'update_squads', squad_uuids: [randomUUID()] }, /target_not_found.*squad/],
    [{ bulk: 'delete' }, /precondition_failed.*ACTIVE/],
    [{ bulk: 'delete_by_status', status: 'ACTIVE' }, /precondition_failed.*ACTIVE/],
    [{ bulk: 'delete_by_status', status: 'EXPIRED', user_ids: [1] }, /does not take user_ids/],
    [{ bulk: 'all_reset_traffic', user_ids: [1] }, /does not take user_ids/],
    [{ bulk: 'all_update', set_status: 'DISABLED' }, /does not take set_status/],
    [{ bulk: 'all_reset_traffic' }, /cap_exceeded/],
  ];
  for (const [args, expectedError] of refusals)
    expect(await hq.expectToolError(...buildToolCall(args, target))).toMatch(expectedError);
  expect(JSON.stringify(hq.listRequests())).not.toContain('users/stream');
});

test('lists side effects, and requires approval only for irreversible or fleet-wide edits', async () => {
  const hq = await connectHq({ ...sandbox.env, ...RW, ...HIGH_CAPS });
  const plans: [object, object, RegExp, boolean][] = [
    [{ action: 'revoke' }, {}, /stop working.*storage keeps the revoked link/, true],
    [{ action: 'disable' }, {}, /No access until enabled.*SHM is not notified/, false],
    [{ action: 'enable' }, EXPIRED_USER, /marks user \d+ EXPIRED/, false],
    [{ action: 'extend', days: 1 }, { status: 'DISABLED' }, /does not restore access/, false],
    [{ action: 'extend', days: 1 }, EXPIRED_USER, /ACTIVE again/, false],
    [{ action: 'set_limits', expire_at: addDays(2) }, {}, /ends earlier/, false],
    [{ action: 'set_limits', traffic_limit_bytes: 0 }, { status: 'LIMITED' }, /ACTIVE again/, false],
    [{ bulk: 'extend_expiration', extend_days: 5 }, EXPIRED_USER, /still past/, false],
    [{ bulk: 'revoke_subscription' }, {}, /stop working/, true],
    [{ bulk: 'delete' }, EXPIRED_USER, /Permanently deleted.*still billed/, true],
    [{ bulk: 'all_update', traffic_limit_bytes: 1 }, {}, /LIMITED.*Every node/, true],
  ];
  for (const [args, fields, effects, needsApproval] of plans) {
    const planned = await createPlan(hq, ...buildToolCall(args, await createUser(fields)));
    expect([planned.sideEffects.join(' '), planned.approval?.waiting ?? false]).toEqual([
      expect.stringMatching(effects),
      needsApproval,
    ]);
  }
});

test('does not mention SHM when it is not configured', async () => {
  const hq = await connectWriter({ SHM_BASE_URL: undefined, SHM_ADMIN_AUTH: undefined });
  expect(
    JSON.stringify(await createPlan(hq, ...buildToolCall({ action: 'revoke' }, await createUser()))),
  ).not.toContain('SHM');
});

test.each(['revoke', 'disable'])('tells the approver which account a %s is for', async (action) => {
  const [hq, target] = await Promise.all([connectWriter(), createUser()]);
  expect(formatPlanText(await createPlan(hq, ...buildToolCall({ action }, target)))).toContain(
    `account "${target.username}"`,
  );
});

test('counts the whole fleet against the caps, including unchanged users', async () => {
  const { total } = await createScenario().requestPanelData('GET', 'users');
  const planned = await createPlan(await connectWriter(HIGH_CAPS), 'bulk_ops', {
    action: 'all_update',
    traffic_limit_bytes: 5000,
  });
  expect([planned.stakes.users, planned.before.fleetTotal]).toEqual([total, total]);
});

test('of two equal extensions only one is applied', async () => {
  const [hq, target] = await Promise.all([connectWriter(), createUser()]);
  const request = buildToolCall({ bulk: 'extend_expiration', extend_days: 5 }, target);
  const { plan_id } = await createPlan(hq, ...request);
  await applyWrite(hq, ...request);
  expect(await hq.expectToolError('ops_confirm', { plan_id })).toContain('state_changed');
});

test('does not delete a user who was renewed after the plan', async () => {
  const [hq, target] = await Promise.all([connectWriter(), createUser(EXPIRED_USER)]);
  const { plan_id } = await createPlan(hq, 'bulk_ops', { action: 'delete_by_status', status: 'EXPIRED' });
  await createScenario().requestPanelData('POST', `users/${target.id}/actions/extend`, { days: 30 });
  expect(await hq.expectToolError('ops_confirm', { plan_id })).toContain('state_changed');
});

test('undo keeps a later renewal, and lists what cannot be restored', async () => {
  const [hq, ...users] = await Promise.all([
    connectWriter(),
    createUser(),
    createUser(),
    createUser(EXPIRED_USER),
    createUser(),
  ]);
  const [plain, renewed, expired, deleted] = users;
  const applied = await applyWrite(hq, 'bulk_ops', {
    action: 'extend_expiration',
    extend_days: 30,
    user_ids: getUserIds(users),
  });
  const { expireAt } = await createScenario().requestPanelData('POST', `users/${renewed.id}/actions/extend`, {
    days: 30,
  });
  await createScenario().requestPanel('DELETE', `users/${deleted.id}`);

  const effects = (await undoWrite(hq, applied)).plan.sideEffects.join(' ');
  expect(effects).toContain(`are skipped: user ${renewed.id}.`);
  expect(effects).toContain(`that of user ${expired.id} cannot be restored`);
  expect(effects).toContain(`not restored: user ${deleted.id}.`);
  expect(await readUserRecords(createScenario(), [plain, renewed])).toEqual([
    plain,
    { ...renewed, expireAt },
  ]);
});

test('is partial, and names the user, when one of several writes is refused', async () => {
  const squads = {
    activeInternalSquads: [
      (await createScenario().requestPanelData('GET', 'internal-squads')).internalSquads[0].uuid,
    ],
  };
  const [hq, refused, accepted] = await Promise.all([
    connectWriter(),
    createUser(squads),
    createUser(squads),
  ]);
  hq.remna.interceptor = async (request, pass) =>
    request.method === 'PATCH' && JSON.stringify(request.body).includes(`:${refused.id},`)
      ? { status: 500, body: '{"message":"Update user error","errorCode":"A039"}' }
      : pass();
  const args = { action: 'update_squads', squad_uuids: [], user_ids: getUserIds([refused, accepted]) };
  const applied = await applyWrite(hq, 'bulk_ops', args, ['partial']);
  expect(applied.result).toMatchObject({ users: 1, unconfirmedUserIds: [refused.id] });
  await undoWrite(hq, applied);
  expect(await readUserRecords(createScenario(), [refused, accepted])).toEqual([refused, accepted]);
});

test.each([{ action: 'revoke' }, { action: 'extend', days: 1 }, { bulk: 'delete' }])(
  'reports %j as not_applied after a 200 without effect',
  async (args) => {
    const [hq, target] = await Promise.all([connectWriter(), createUser(EXPIRED_USER)]);
    discardWrites(hq, 200);
    await applyWrite(hq, ...buildToolCall(args, target), ['not_applied']);
    expect(await readUserRecord(createScenario(), target)).toEqual(target);
  },
);

test.each([
  { action: 'enable' },
  { action: 'disable' },
  { action: 'extend', days: 3 },
  { action: 'reset_traffic' },
  { action: 'revoke' },
  { action: 'set_limits', hwid_device_limit: 4 },
  { action: 'devices_clear' },
  { action: 'device_delete', hwid: 'EXAMPLE-device' },
  { bulk: 'update', tag: 'NEW' },
  { bulk: 'reset_traffic' },
  { bulk: 'revoke_subscription' },
  { bulk: 'update_squads' },
  { bulk: 'extend_expiration', extend_days: 3 },
  { bulk: 'delete' },
  { bulk: 'all_update', hwid_device_limit: 9 },
  { bulk: 'all_reset_traffic' },
  { bulk: 'all_extend_expiration', extend_days: 1 },
])('verifies %j when its response is lost, and does not resend it', async (args) => {
  const [hq, target] = await Promise.all([connectWriter(HIGH_CAPS), createUser({ status: 'LIMITED' })]);
  await createScenario().addDevice(target, { hwid: 'EXAMPLE-device' });
  const { internalSquads } = await createScenario().requestPanelData('GET', 'internal-squads');
  const squads = args.bulk === 'update_squads' && { squad_uuids: [internalSquads[0].uuid] };
  dropWriteResponses(hq);
  await applyWrite(hq, ...buildToolCall({ ...args, ...squads }, target));
  expect(hq.listWrites()).toHaveLength(1);
});

test("rejects a bulk edit over the caller's own cap before it reads the users", async () => {
  const userIds = getUserIds(await Promise.all([createUser(), createUser(), createUser()]));
  const http = await serveCallers(
    { ...sandbox.env, ...UNATTENDED, ...HIGH_CAPS },
    { limited: { mode: 'rw', caps: { bulk_users: 2 } } },
  );
  const callBulkOps = async (args: object) =>
    (await http.as('limited').sendRequest('POST', '/v1/tools/bulk_ops', args)).body;

  for (const args of [{ action: 'reset_traffic', user_ids: userIds }, { action: 'all_reset_traffic' }])
    expect((await callBulkOps(args)).error).toMatchObject({
      code: 'cap_exceeded',
      message: expect.stringMatching(/cap of 2\b|=2\b/),
    });
  // The only request is the count for all_reset_traffic.
  expect(http.remna.requests.map(({ source, query }) => [source, query.get('size')])).toEqual([
    ['GET /api/users', '1'],
  ]);
  expect((await callBulkOps({ action: 'reset_traffic', user_ids: userIds.slice(1) })).data.status).toBe(
    'plan',
  );
});

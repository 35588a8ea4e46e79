import { connectHq } from '../../support/hq.js';
import { Scenario } from '../../support/scenario/scenario.js';
import { useSandbox } from '../../support/systems.js';
import {
  applyWrite,
  createPlan,
  discardWrites,
  dropWriteResponses,
  RW,
  UNATTENDED,
  undoWrite,
} from '../../support/writes.js';

const sandbox = useSandbox({ clients: 0 });
const TOOL = 'client_edit';
const connect = (env = {}) => connectHq({ ...sandbox.env, ...UNATTENDED, ...env });

async function createCustomer(details = {}) {
  const scenario = new Scenario(sandbox.env);
  const { client, service, panelUser } = await scenario.createHealthyCustomer(details);
  const readAccess = async () => [
    sandbox.shm.clients.requireRow(client.userId).block,
    sandbox.shm.services.requireRow(service.userServiceId).auto_bill,
    (await scenario.findServicePanelUser(service))!.status,
  ];
  const shm_user_id = client.userId;
  const [ban, unban] = [
    { shm_user_id, action: 'ban', reason: 'Fraud' },
    { shm_user_id, action: 'unban' },
  ];
  return { client, panelUser, shm_user_id, ban, unban, readAccess };
}

test('a new login or contact waits for a person, and bad input and administrators are refused', async () => {
  const hq = await connectHq({ ...sandbox.env, ...RW });
  const { shm_user_id } = await createCustomer();
  for (const [action, value] of [
    ['set_email', 'new@example.com'],
    ['set_login', 'renamed'],
    ['set_telegram', '4242'],
  ]) {
    const { plan_id, next } = await createPlan(hq, TOOL, { shm_user_id, action, value });
    expect(next[0].why).toContain('person');
    expect(await hq.expectToolError('ops_confirm', { plan_id })).toContain('approval_required');
    expect(await hq.expectToolError(TOOL, { shm_user_id, action, value: '@some name' })).toContain(
      'expected',
    );
    expect(await hq.expectToolError(TOOL, { shm_user_id: 1, action, value })).toContain('administrator');
  }
  expect(await hq.expectToolError(TOOL, { shm_user_id, action: 'ban' })).toContain('needs reason');
  expect(await hq.expectToolError(TOOL, { shm_user_id: 1, action: 'ban', reason: 'x' })).toContain(
    'administrator',
  );
});

test('the old address is told of a change whose response is lost, and not of one that SHM ignores', async () => {
  const hq = await connect();
  const { client, shm_user_id } = await createCustomer();
  const args = { shm_user_id, action: 'set_email', value: 'moved@example.com' };
  const countNotices = () =>
    sandbox.smtp.mails.filter(({ recipients }) => recipients.includes(client.email!)).length;
  discardWrites({ taps: [hq.shm] }, 200);
  await applyWrite(hq, TOOL, args, ['not_applied']);
  expect(countNotices()).toBe(0);
  dropWriteResponses({ taps: [hq.shm] });
  const applied = await applyWrite(hq, TOOL, args);
  expect(countNotices()).toBe(1);

  await applyWrite(hq, TOOL, { ...args, value: 'moved.again@example.com' });
  expect(await hq.expectToolError('ops_undo', { plan_id: applied.plan_id })).toContain('changed again');
  const unreachable = await new Scenario(sandbox.env).createClient();
  const plan = await createPlan(hq, TOOL, { ...args, shm_user_id: unreachable.userId });
  expect(plan.sideEffects[0]).toContain('cannot be told');
});

test('an unban leaves off what was off before the ban, and the timeline has the reason', async () => {
  const hq = await connect();
  const { panelUser, shm_user_id, ban, unban, readAccess } = await createCustomer();
  await applyWrite(hq, 'subscription_ops', { user_id: panelUser.id, action: 'disable' });
  expect(await hq.expectToolError(TOOL, unban)).toContain('no ban in force');
  await applyWrite(hq, TOOL, ban);
  expect(await hq.expectToolError(TOOL, ban)).toContain('no_change');
  await applyWrite(hq, TOOL, unban);
  expect(await readAccess()).toEqual([0, 1, 'DISABLED']);
  expect((await hq.callTool('client_timeline', { query: `#${shm_user_id}` })).events.data).toContainEqual(
    expect.objectContaining({ action: 'ban', reason: 'Fraud' }),
  );
});

test('a partial ban is completed by its next call, and one unban lifts both parts', async () => {
  const hq = await connect();
  const { ban, unban, readAccess } = await createCustomer();
  discardWrites({ taps: [hq.remna] }, 200);
  const { next } = await applyWrite(hq, TOOL, ban, ['partial']);
  expect(await readAccess()).toEqual([1, 0, 'ACTIVE']);
  hq.remna.interceptor = undefined;
  const completion = await applyWrite(hq, next[0].tool, next[0].arguments);
  expect(await readAccess()).toEqual([1, 0, 'DISABLED']);
  await undoWrite(hq, completion);
  expect(await readAccess()).toEqual([1, 0, 'ACTIVE']);
  await applyWrite(hq, TOOL, unban);
  expect(await readAccess()).toEqual([0, 1, 'ACTIVE']);
});

test('a ban is refused with an unreadable panel, a denied step, or a task that would give access', async () => {
  const hq = await connect();
  const { ban } = await createCustomer();
  const restricted = await connect({ HQ_MCP_DENY_TOOLS: 'subscription_ops' });
  expect(await restricted.expectToolError(TOOL, ban)).toContain('subscription_ops');
  const { client } = await new Scenario(sandbox.env).createPayingCustomer('unreachable');
  expect(await hq.expectToolError(TOOL, { ...ban, shm_user_id: client.userId })).toContain('CREATE task');
  hq.remna.interceptor = async () => ({ status: 403, body: '{}' });
  expect(await hq.expectToolError(TOOL, ban)).toContain('could not be read');
});

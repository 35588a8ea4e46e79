import { type Sandbox, startSandbox } from '../../../src/sandbox/sandbox.js';
import { registerCleanup, connectHq, type Env } from '../../support/hq.js';
import { Scenario } from '../../support/scenario/scenario.js';
import { addDays, readUserRecord } from '../../support/user-edits.js';
import { applyWrite, dropWriteResponses, createPlan, UNATTENDED } from '../../support/writes.js';

let sandbox: Sandbox;
let scenario: Scenario;
beforeEach(async () => {
  sandbox = registerCleanup(await startSandbox({ clients: 100 }));
  scenario = new Scenario(sandbox.env as any);
});

const connectOperator = (env: Env = {}) => connectHq({ ...sandbox.env, ...UNATTENDED, ...env });
const getServiceIds = (planResult: any) => planResult.before.rows.map((row) => row.user_service_id);
const patchPanelUser = (id: unknown, fields: object) =>
  scenario.requestPanelData('PATCH', 'users', { id, ...fields });

test('empties the buckets through the calls that sync_audit names, and shortens only when asked', async () => {
  const hq = await connectOperator();
  const { healthy } = sandbox.cases;
  const before = await readUserRecord(scenario, { id: healthy.panelUserId! });
  await patchPanelUser(before.id, { expireAt: addDays(40, before.expireAt) });
  const { next } = await hq.callTool('sync_audit');
  for (const call of next.filter(
    (each) => each.tool === 'sync_repair' && each.arguments.bucket !== 'expiryDrift',
  ))
    await applyWrite(hq, call.tool, call.arguments);

  const drift = { bucket: 'expiryDrift' };
  expect(await hq.expectToolError('sync_repair', { ...drift, ids: [healthy.userServiceId] })).toContain(
    'shorten=true',
  );
  await applyWrite(hq, 'sync_repair', { ...drift, shorten: true });
  expect(await readUserRecord(scenario, before)).toEqual(before);
  expect((await hq.callTool('sync_audit')).counts).toMatchObject({
    statusMismatch: 0,
    activeButUnpaid: 0,
    blockedButActiveInPanel: 0,
    expiryDrift: 0,
  });
});

test('needs a finished scan or ids', async () => {
  const hq = await connectOperator(
    registerCleanup(await startSandbox({ clients: 100, maxPageSize: 20 })).env,
  );
  const { scan_id } = await hq.callTool('sync_audit', { limit: 10 });
  expect(await hq.expectToolError('sync_repair', { bucket: 'statusMismatch' })).toContain('run sync_audit');
  expect(await hq.expectToolError('sync_repair', { bucket: 'statusMismatch', scan_id })).toContain(
    'not finished',
  );
});

test.each(['ops_confirm', 'sync_repair'])(
  'keeps its rows when a newer scan is made before %s',
  async (tool) => {
    const hq = await connectOperator();
    const args = { bucket: 'statusMismatch' };
    await hq.callTool('sync_audit');
    const { plan_id } = await createPlan(hq, 'sync_repair', args);
    const { id } = await patchPanelUser(sandbox.cases.healthy.panelUserId, { status: 'DISABLED' });
    expect((await hq.callTool('sync_audit')).counts.statusMismatch).toBe(3);

    const result = await hq.callTool(tool, tool === 'ops_confirm' ? { plan_id } : { ...args, plan_id });
    expect(result).toMatchObject({ verification: { outcome: 'verified' }, result: { users: 2 } });
    expect((await readUserRecord(scenario, { id })).status).toBe('DISABLED');
  },
);

test('excludes and lists ambiguous, forbidden and outdated rows', async () => {
  const hq = await connectOperator();
  const { panelDisabled, blockedClient, duplicatePanelUser, healthy } = sandbox.cases;
  await patchPanelUser(blockedClient.panelUserId, { status: 'DISABLED' });
  const otherCustomer = await scenario.createHealthyCustomer(
    {},
    { status: 'DISABLED', description: 'US_ID: 987654' },
  );
  const { service: moved } = await scenario.createPayingCustomer();
  await scenario.storeSnapshot(moved, {
    ...(await scenario.createPanelUser(moved, { status: 'DISABLED' })),
    username: 'other',
  });
  const leftOut = {
    client_blocked: [blockedClient.userServiceId],
    duplicate_accounts: [duplicatePanelUser.userServiceId],
    not_in_bucket: [healthy.userServiceId],
    other_owner: [otherCustomer.service.userServiceId],
    stored_link_differs: [moved.userServiceId],
    service_not_found: [999_999],
  };
  const ids = [panelDisabled.userServiceId, ...Object.values(leftOut).flat()];
  const planResult = await createPlan(hq, 'sync_repair', { bucket: 'statusMismatch', ids });
  expect([getServiceIds(planResult), planResult.before.leftOut]).toEqual([
    [panelDisabled.userServiceId],
    leftOut,
  ]);
});

test("does not reactivate a blocked client's account by moving its expiry", async () => {
  const { userId, userServiceId } = sandbox.cases.panelExpired;
  await scenario.blockClient({ userId } as any);
  const refusal = await (
    await connectOperator()
  ).expectToolError('sync_repair', { bucket: 'expiryDrift', ids: [userServiceId] });
  expect(refusal).toContain('the client is blocked');
});

test('refuses when the client is blocked after the plan', async () => {
  const hq = await connectOperator();
  await hq.callTool('sync_audit');
  const { plan_id } = await createPlan(hq, 'sync_repair', { bucket: 'statusMismatch' });
  await scenario.blockClient({ userId: sandbox.cases.panelDisabled.userId } as any);
  expect(await hq.expectToolError('ops_confirm', { plan_id })).toContain('state_changed');
});

test('refuses under an unverified prefix', async () => {
  const hq = await connectOperator({ HQ_MCP_PANEL_PREFIXES: 'us_' });
  expect(await hq.expectToolError('sync_repair', { bucket: 'activeButUnpaid', ids: [1] })).toContain(
    'prefix_unverified',
  );
  await hq.callTool('sync_audit');
  expect(await hq.expectToolError('sync_repair', { bucket: 'activeButUnpaid' })).toContain(
    'prefix_unverified',
  );
});

test('does not trim to fit a cap', async () => {
  const hq = await connectOperator({ HQ_MCP_MAX_BULK_USERS: '1' });
  await hq.callTool('sync_audit');
  expect(await hq.expectToolError('sync_repair', { bucket: 'statusMismatch' })).toContain('cap_exceeded');
});

test('verifies its writes when their responses are lost', async () => {
  const hq = await connectOperator();
  await hq.callTool('sync_audit');
  dropWriteResponses(hq);
  await applyWrite(hq, 'sync_repair', { bucket: 'statusMismatch' });
  expect(hq.listWrites()).toHaveLength(2);
});

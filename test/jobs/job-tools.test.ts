import { encode } from 'gpt-tokenizer/encoding/o200k_base';
import { startSandbox, type Sandbox } from '../../src/sandbox/sandbox.js';
import { connectHq, getWarningCodes } from '../support/hq.js';
import {
  connectWithJobRunner,
  countFreePeriods,
  createSegment,
  listRenewingServices,
  planJob,
  runJob,
  runPlannedJob,
  startJobRunner,
  toServiceFilter,
  waitForJob,
} from '../support/jobs.js';
import { expectSafeResult } from '../support/result-assertions.js';
import { applyWrite, createPlan, RW } from '../support/writes.js';

let sandbox: Sandbox;
let services: any[];
beforeAll(async () => {
  sandbox = await startSandbox({ clients: 120 });
  services = listRenewingServices(sandbox, 12);
});
afterAll(() => sandbox.close());

const getBonuses = (rows: any[]) =>
  rows.map(({ user_id }) => Number(sandbox.shm.clients.findRows('user_id', user_id)[0].bonus));

test('a job grants days once to each eligible member, and counts the others by reason', async () => {
  const hq = await connectHq({ ...sandbox.env, ...RW });
  const blocked = sandbox.shm.services
    .listRows()
    .filter(({ status }) => status === 'BLOCK')
    .slice(0, 2);
  await applyWrite(hq, 'service_grant_days', { ...toServiceFilter(services.slice(0, 1)), days: 2 });

  const plan = await planJob(
    hq,
    'service_grant_days',
    { days: 2 },
    toServiceFilter([...services, ...blocked]),
  );
  expect(plan).toMatchObject({
    job: { steps: [{ included: 11, left_out: { 'not ACTIVE': 2, duplicate: 1 } }] },
    stakes: { users: 11 },
    effects: { value_moved: [{ asset: 'time', days: 22 }] },
  });
  expect(plan.approval).toBeUndefined();
  expectSafeResult(plan);
  expect(encode(JSON.stringify(plan)).length).toBeLessThan(1000);

  const started = await hq.callTool('ops_confirm', { plan_id: plan.plan_id });
  expect([started.status, started.job_id, getWarningCodes(started)]).toEqual([
    'started',
    plan.plan_id,
    ['no_job_worker'],
  ]);
  expect(await hq.expectToolError('ops_confirm', { plan_id: plan.plan_id })).toContain('plan_used');
  startJobRunner(hq);
  expect(await waitForJob(hq, started)).toMatchObject({
    status: 'completed',
    total: 11,
    counts: { applied: 11, left_out: 3 },
  });
  expect(countFreePeriods(sandbox, [...services, ...blocked], 2)).toEqual([...Array(12).fill(1), 0, 0]);

  const { records } = await hq.callTool('ops_audit', {
    target_type: 'service',
    target_id: String(services[5].user_service_id),
  });
  expect(records).toMatchObject([{ outcome: 'applied', job_id: plan.plan_id }, { outcome: 'applying' }]);
  expect((await hq.callTool('job_status')).jobs.data).toMatchObject([{ job_id: plan.plan_id }]);

  expect(
    await hq.expectToolError('service_grant_days', { ...toServiceFilter([services[5]]), days: 2 }),
  ).toContain('allow_duplicate');
  const repeat = {
    tool: 'service_grant_days',
    arguments: { days: 2 },
    segment_id: await createSegment(hq, toServiceFilter(services)),
  };
  expect(await hq.expectToolError('job_create', repeat)).toContain('duplicate: 12');
  expect(await hq.expectToolError('ops_undo', { plan_id: plan.plan_id })).toContain('not_reversible');
});

test('ops_undo reverses a job as a job, once', async () => {
  const hq = await connectWithJobRunner({ ...sandbox.env, ...RW });
  const members = services.slice(0, 7);
  const before = getBonuses(members);
  const job = await runJob(
    hq,
    'billing_adjust',
    { kind: 'Bonus', amount: '15', comment: 'Outage' },
    toServiceFilter(members),
  );
  expect(getBonuses(members)).toEqual(before.map((bonus) => bonus + 15));

  const undoPlan = await createPlan(hq, 'ops_undo', { plan_id: job.job_id });
  const secondUndoPlan = await createPlan(hq, 'ops_undo', { plan_id: job.job_id });
  expect(await runPlannedJob(hq, undoPlan)).toMatchObject({
    status: 'completed',
    undoes: job.job_id,
    counts: { applied: 7 },
  });
  expect(await runPlannedJob(hq, secondUndoPlan)).toMatchObject({
    reasons: { skipped: { not_reversible: 7 } },
  });
  expect(getBonuses(members)).toEqual(before);
  expect(await hq.expectToolError('ops_undo', { plan_id: job.job_id })).toContain('not_reversible: 7');
});

test('repairs run for the members that need them', async () => {
  const hq = await connectWithJobRunner({ ...sandbox.env, ...RW });
  const { panelDisabled, staleStoredLink, healthy } = sandbox.cases;
  const filter = {
    user_service_ids: [panelDisabled, staleStoredLink, healthy].map(({ userServiceId }) => userServiceId),
  };
  expect(await runJob(hq, 'sync_repair', { bucket: 'statusMismatch' }, filter)).toMatchObject({
    counts: { applied: 1 },
    reasons: { left_out: { not_in_bucket: 2 } },
  });
  expect(sandbox.panel.users.listRows().find(({ id }) => id === panelDisabled.panelUserId)!.status).toBe(
    'ACTIVE',
  );
  expect(await runJob(hq, 'provisioning_repair', { action: 'relink' }, filter)).toMatchObject({
    counts: { applied: 1, left_out: 2 },
  });
});

test('an item whose effects have grown since the plan is not applied', async () => {
  const hq = await connectWithJobRunner({ ...sandbox.env, ...RW });
  const members = services.slice(7, 10);
  const clients = members.map(({ user_id }) => sandbox.shm.clients.findRows('user_id', user_id)[0]);
  for (const client of clients) sandbox.shm.clients.updateRow(client, { bonus: 50 });
  const plan = await planJob(
    hq,
    'billing_adjust',
    { kind: 'bonus', amount: -40, comment: 'Expired' },
    toServiceFilter(members),
  );
  sandbox.shm.clients.updateRow(clients[1], { bonus: 10 });
  expect(await runPlannedJob(hq, plan)).toMatchObject({
    counts: { applied: 2 },
    reasons: { skipped: { exceeds_plan: 1 } },
  });
  expect(getBonuses(members)).toEqual([10, 10, 10]);
});

test('a job is refused for a tool that is denied or cannot run as one, and for wrong arguments', async () => {
  const hq = await connectHq({ ...sandbox.env, ...RW, HQ_MCP_DENY_TOOLS: 'billing_adjust' });
  const segment_id = await createSegment(hq, toServiceFilter(services));
  const getError = (tool: string, args: object) =>
    hq.expectToolError('job_create', { tool, arguments: args, segment_id });
  expect(await getError('billing_adjust', { kind: 'bonus', amount: 5, comment: 'Gift' })).toContain(
    'HQ_MCP_DENY_TOOLS',
  );
  expect(await getError('host_edit', {})).toMatch(
    /cannot run as a job; expected one of .*service_grant_days/,
  );
  expect(await getError('service_grant_days', { days: 0 })).toContain('days must be');
  expect(await getError('service_grant_days', { days: 1, user_service_ids: [1] })).toContain(
    'arguments.user_service_ids',
  );
  expect(await getError('bulk_ops', { action: 'all_reset_traffic' })).toContain('does not take user_ids');
  expect((await hq.callTool('job_status')).jobs.data).toEqual([]);
});

test('an assessment that outlasts the call continues in the background', async () => {
  const hq = await connectHq({ ...sandbox.env, ...RW, HQ_MCP_CALL_TIMEOUT_MS: '1500' });
  const segment_id = await createSegment(hq, toServiceFilter(services));
  hq.shm.interceptor = () => new Promise(() => undefined);
  const assessing = await hq.callTool('job_create', {
    tool: 'service_grant_days',
    arguments: { days: 4 },
    segment_id,
  });
  expect(assessing.status).toBe('assessing');
  expect(await hq.expectToolError('ops_confirm', { plan_id: assessing.job_id })).toContain(
    'still being assessed',
  );

  hq.shm.interceptor = undefined;
  startJobRunner(hq);
  const { status, plan } = await waitForJob(hq, assessing);
  expect([status, plan.job.steps[0].included, hq.listWrites()]).toEqual(['planned', 12, []]);
  await runPlannedJob(hq, plan);
  expect(countFreePeriods(sandbox, services, 4)).toEqual(Array(12).fill(1));
});

import { ApprovalService } from '../../src/plan/approval/approval.service.js';
import { startSandbox, type Sandbox } from '../../src/sandbox/sandbox.js';
import { Settings } from '../../src/settings/settings.js';
import { createProcessCaller } from '../../src/toolkit/caller.js';
import { serveApprovals } from '../support/approval-server.js';
import { formatCallersFile } from '../support/callers.js';
import { connectHq, type Env } from '../support/hq.js';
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
import { startInTerminal, testInTerminal } from '../support/terminal.js';
import { waitUntil } from '../support/wait-until.js';
import { applyWrite, RW, UNATTENDED } from '../support/writes.js';

const LOW_CAPS = { HQ_MCP_MAX_BULK_USERS: '5', HQ_MCP_MAX_DAILY_USERS: '6' };

let sandbox: Sandbox;
let services: any[];
beforeAll(async () => {
  sandbox = await startSandbox({ clients: 100 });
  services = listRenewingServices(sandbox, 10);
});
afterAll(() => sandbox.close());

async function serveJobs(env: Env = {}) {
  const server = await serveApprovals({ ...sandbox.env, ...LOW_CAPS, ...env });
  const agent = {
    callTool: async (tool: string, args: object = {}) => (await server.callTool(tool, args)).data,
  };
  const planServerJob = async (tool: string, args: object, members = services) =>
    server.createPlan('job_create', {
      tool,
      arguments: args,
      segment_id: await createSegment(agent, toServiceFilter(members)),
    });
  return { ...server, agent, planServerJob };
}

test('beyond the caps a person grants the budget, which stays outside the daily totals', async () => {
  const { http, agent, approver, planServerJob, callTool, confirmPlan, getReview, sendDecision } =
    await serveJobs();
  startJobRunner(http);
  const refusal = await callTool('service_grant_days', { ...toServiceFilter(services), days: 2 });
  expect(refusal.error).toMatchObject({
    code: 'cap_exceeded',
    message: expect.stringContaining('job_create'),
  });

  const plan = await planServerJob('service_grant_days', { days: 2 });
  expect(plan.approval).toMatchObject({ waiting: true, rules: ['job_budget'] });
  expect((await confirmPlan(plan)).error.code).toBe('approval_required');
  const deferred = await agent.callTool(plan.next[0].tool, plan.next[0].arguments);
  expect([deferred.status, http.listWrites()]).toEqual(['waiting_for_approval', []]);

  const review = await getReview(plan);
  expect(review).toMatchObject({
    apply_when_approved: true,
    diff: expect.arrayContaining([{ path: 'service_grant_days: members', to: 10 }]),
    effects: [{ kind: 'value_moved', days: 20, amount: plan.stakes.amount }],
  });
  const listMembers = async (query: string, client = approver) =>
    (await client.sendRequest('GET', `/v1/approvals/${plan.plan_id}/members?${query}`)).body;
  const { user_id, user_service_id } = services[9];
  expect(await listMembers('limit=4&offset=8')).toMatchObject({
    items: 10,
    next_offset: null,
    data: [{}, { user_service_id }],
  });
  const { login } = sandbox.shm.clients.findRows('user_id', user_id)[0];
  expect((await listMembers(`search=${encodeURIComponent(` ${login.toUpperCase()} `)}`)).data).toMatchObject([
    { user_service_id, effects: [expect.stringContaining('2 days')] },
  ]);
  expect((await listMembers('search=%25')).items).toBe(0);
  expect((await listMembers('', http.as('agent'))).data).toBeUndefined();

  expect((await sendDecision(plan, 'approve')).body.confirmation.status).toBe('started');
  expect(await waitForJob(agent, { job_id: plan.plan_id })).toMatchObject({
    status: 'completed',
    approved_by: 'caller:approver',
  });
  expect(countFreePeriods(sandbox, services, 2)).toEqual(Array(10).fill(1));
  const single = await agent.callTool('service_grant_days', {
    ...toServiceFilter(services.slice(0, 5)),
    days: 1,
  });
  expect(single.status).toBe('plan');
});

testInTerminal('in a terminal the approver pages through and searches the members', async () => {
  const hq = await connectWithJobRunner({ ...sandbox.env, ...RW, ...LOW_CAPS });
  const { plan_id } = await planJob(hq, 'service_grant_days', { days: 8 }, toServiceFilter(services));
  await hq.callTool('ops_confirm', { plan_id, apply_when_approved: true });
  const terminal = startInTerminal(['approve', plan_id], hq.env);
  await terminal.respondToPrompt('Members:', 'next\r');
  await terminal.respondToPrompt(/1 to 10 of 10[^]*Members:/, 'no such name\r');
  await terminal.respondToPrompt(/None of 0[^]*Members:/, '\r');
  await terminal.respondToPrompt('Your decision?', 'approve\r');
  expect(await terminal.exited).toBe(0);
  expect(terminal.readScreen()).toMatch(/Approval applies it at once[^]*status=started/);
  await waitForJob(hq, { job_id: plan_id });
  expect(countFreePeriods(sandbox, services, 8)).toEqual(Array(10).fill(1));
});

test('apply_when_approved applies a single write on approval, and no other plan', async () => {
  const { http, agent, createPlan, sendDecision } = await serveJobs({ HQ_MCP_APPROVAL: 'always' });
  const planGrant = (days: number) =>
    createPlan('service_grant_days', { ...toServiceFilter([services[0]]), days });
  const [deferred, plain] = [await planGrant(11), await planGrant(12)];
  await agent.callTool('ops_confirm', { plan_id: deferred.plan_id, apply_when_approved: true });
  await sendDecision(plain, 'approve');
  expect(http.listWrites()).toEqual([]);
  expect((await sendDecision(deferred, 'approve')).body.confirmation.status).toBe('applied');
  expect([11, 12].flatMap((days) => countFreePeriods(sandbox, [services[0]], days))).toEqual([1, 0]);
});

test('a rejected write needs a person also as part of a job, and a rejected job reads as cancelled', async () => {
  const { agent, createPlan, planServerJob, sendDecision } = await serveJobs();
  const args = { kind: 'bonus', amount: 5, comment: 'Gift' };
  await sendDecision(await createPlan('billing_adjust', { ...args, user_id: services[1].user_id }), 'reject');
  const plan = await planServerJob('billing_adjust', args, services.slice(0, 2));
  expect(plan.approval.rules).toEqual(['rejected_before']);
  await sendDecision(plan, 'reject');
  expect((await agent.callTool('job_status', { job_id: plan.plan_id })).status).toBe('cancelled');
});

test('a job pauses when its author loses the right to its tool', async () => {
  const { http, agent, planServerJob, confirmPlan } = await serveJobs();
  const { data: started } = await confirmPlan(
    await planServerJob('service_grant_days', { days: 3 }, services.slice(0, 2)),
  );
  http.file.write(formatCallersFile({ agent: { mode: 'rw', deny_tools: ['service_grant_days'] } }));
  await waitUntil(async () => (await http.as('colleague').sendRequest('GET', '/v1/tools')).status === 401);
  startJobRunner(http);
  expect(await waitForJob(agent, started)).toMatchObject({
    status: 'paused',
    reason: { code: 'author_not_allowed' },
  });
  expect(http.listWrites()).toEqual([]);
});

test.each([
  [{ HQ_MCP_APPROVAL: 'never' }, 'HQ_MCP_APPROVAL=never'],
  [{ HQ_MCP_MAX_JOB_USERS: '9' }, 'HQ_MCP_MAX_JOB_USERS'],
  [{ HQ_MCP_MAX_JOB_AMOUNT: '10' }, 'HQ_MCP_MAX_JOB_AMOUNT'],
])('with %j no approval can allow the job', async (env, expectedText) => {
  const hq = await connectHq({ ...sandbox.env, ...RW, ...LOW_CAPS, ...env });
  const args = {
    tool: 'service_grant_days',
    arguments: { days: 4 },
    segment_id: await createSegment(hq, toServiceFilter(services)),
  };
  expect(await hq.expectToolError('job_create', args)).toMatch(new RegExp(`cap_exceeded.*${expectedText}`));
});

test('unapproved jobs and single writes share the daily caps', async () => {
  const hq = await connectHq({ ...sandbox.env, ...UNATTENDED, ...LOW_CAPS });
  const plan = await planJob(hq, 'service_grant_days', { days: 5 }, toServiceFilter(services.slice(0, 5)));
  const started = await hq.callTool('ops_confirm', { plan_id: plan.plan_id });
  await applyWrite(hq, 'service_grant_days', { ...toServiceFilter(services.slice(5, 8)), days: 5 });
  startJobRunner(hq);
  expect(await waitForJob(hq, started)).toMatchObject({
    status: 'paused',
    reason: { code: 'cap_exceeded' },
    counts: { pending: 5 },
  });
  await runJob(hq, 'service_grant_days', { days: 5 }, toServiceFilter(services.slice(0, 3)));
  expect(
    await hq.expectToolError('service_grant_days', { ...toServiceFilter([services[9]]), days: 5 }),
  ).toContain('cap_exceeded');
});

test('cutoffs count across jobs, also when both were planned before either ran', async () => {
  const hq = await connectWithJobRunner({ ...sandbox.env, ...RW });
  const planDisable = (members: any[]) =>
    planJob(hq, 'subscription_ops', { action: 'disable' }, toServiceFilter(members));
  const [first, second] = [await planDisable(services.slice(0, 2)), await planDisable(services.slice(2, 4))];
  expect([first.approval, second.approval, second.effects.access_removed]).toEqual([
    undefined,
    undefined,
    { paid: 2 },
  ]);
  await runPlannedJob(hq, first);
  expect(await hq.expectToolError('ops_confirm', { plan_id: second.plan_id })).toContain(
    'That makes 4 in 24 hours',
  );
});

test.each([
  ['during', 21],
  ['after', 22],
])(
  'apply_when_approved %s a background assessment starts the job only on approval, also within the caps',
  async (order, days) => {
    const hq = await connectHq({ ...sandbox.env, ...RW, HQ_MCP_CALL_TIMEOUT_MS: '1500' });
    const members = services.slice(0, 2);
    const segment_id = await createSegment(hq, toServiceFilter(members));
    hq.shm.interceptor = () => new Promise(() => undefined);
    const request = { tool: 'service_grant_days', arguments: { days }, segment_id };
    const { job_id, next } = await hq.callTool('job_create', request);
    const confirmJob = async () => {
      const { status } = await hq.callTool(next[0].tool, { ...next[0].arguments, reason: 'An outage' });
      expect(status).toBe('waiting_for_approval');
    };
    const approvals = hq.app.get(ApprovalService);
    const operator = createProcessCaller(hq.app.get(Settings), 'cli', 'terminal:operator');
    if (order === 'during') await confirmJob();
    await expect(approvals.approvePlan(job_id, operator)).rejects.toMatchObject({ code: 'plan_not_found' });

    hq.shm.interceptor = undefined;
    startJobRunner(hq);
    const { plan } = await waitForJob(hq, { job_id });
    expect(plan.approval?.rules).toEqual(order === 'during' ? ['job_review'] : undefined);
    if (order === 'after') await confirmJob();
    expect(await hq.expectToolError('ops_confirm', { plan_id: job_id })).toContain('approval_required');
    expect(JSON.stringify(await approvals.getReview(job_id))).toContain('An outage');
    expect(hq.listWrites()).toEqual([]);

    expect(await approvals.approvePlan(job_id, operator)).toMatchObject({ status: 'started' });
    expect((await waitForJob(hq, { job_id })).status).toBe('completed');
    expect(countFreePeriods(sandbox, members, days)).toEqual([1, 1]);
  },
);

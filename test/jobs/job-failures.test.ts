import { JobEvents } from '../../src/jobs/job-events.js';
import { SegmentJobs } from '../../src/jobs/members/segment-jobs.js';
import { JobRepository } from '../../src/jobs/storage/job.repository.js';
import { startSandbox, type Sandbox } from '../../src/sandbox/sandbox.js';
import { Settings } from '../../src/settings/settings.js';
import { Store } from '../../src/store/store.js';
import { createProcessCaller } from '../../src/toolkit/caller.js';
import { ToolCall } from '../../src/toolkit/index.js';
import { ToolAccess } from '../../src/toolkit/tool-access.js';
import { CallScope } from '../../src/upstream/call-scope.js';
import { runCliInProcess } from '../support/cli.js';
import { connectHq, type Hq, registerCleanup } from '../support/hq.js';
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
import type { Interceptor } from '../support/tap.js';
import { startInTerminal, testInTerminal } from '../support/terminal.js';
import { waitUntil } from '../support/wait-until.js';
import { dropWriteResponses, RW, UNATTENDED } from '../support/writes.js';

const REFUSAL = { status: 400, body: '{"status":400,"error":"Refused"}' };

let sandbox: Sandbox;
let services: any[];
beforeAll(async () => {
  sandbox = await startSandbox({ clients: 100 });
  services = listRenewingServices(sandbox, 9);
});
afterAll(() => sandbox.close());

function interceptWrites({ shm }: Hq, interceptor: Interceptor) {
  shm.interceptor = (request, next) => (shm.writes.includes(request) ? interceptor(request, next) : next());
}

const runGrant = (hq: Hq, days: number) =>
  runJob(hq, 'service_grant_days', { days }, toServiceFilter(services));

async function controlJob(hq: Hq, { job_id }, action: string) {
  return waitForJob(hq, await hq.callTool('job_control', { job_id, action }));
}

test('a failing first batch pauses the job, and retry sends only what failed', async () => {
  const hq = await connectWithJobRunner({ ...sandbox.env, ...RW });
  const events: string[] = [];
  hq.app.get(JobEvents).addListener(({ type, job }) => void events.push(`${type} ${job.status}`));
  let writeCount = 0;
  interceptWrites(hq, async (_request, next) => (writeCount++ === 0 ? next() : REFUSAL));
  const paused = await runGrant(hq, 1);
  expect(paused).toMatchObject({
    status: 'paused',
    reason: { code: 'too_many_errors' },
    counts: { applied: 1, failed: 4, pending: 4 },
    items: {
      items: 4,
      data: expect.arrayContaining([expect.objectContaining({ detail: expect.stringContaining('400') })]),
    },
  });

  hq.shm.interceptor = undefined;
  expect(await controlJob(hq, paused, 'resume')).toMatchObject({
    status: 'completed_with_errors',
    counts: { applied: 5, failed: 4 },
  });
  expect(await controlJob(hq, paused, 'retry')).toMatchObject({
    status: 'completed',
    counts: { applied: 9 },
  });
  expect(countFreePeriods(sandbox, services, 1)).toEqual(Array(9).fill(1));
  await waitUntil(() => events.length === 3);
  expect(events).toEqual([
    'job.paused paused',
    'job.finished completed_with_errors',
    'job.finished completed',
  ]);
});

test('a write whose response is lost is read back, and not sent again', async () => {
  const hq = await connectWithJobRunner({ ...sandbox.env, ...RW });
  dropWriteResponses(hq);
  expect(await runGrant(hq, 2)).toMatchObject({ status: 'completed', counts: { applied: 9 } });
  expect([hq.listWrites().length, ...countFreePeriods(sandbox, services, 2)]).toEqual([
    9,
    ...Array(9).fill(1),
  ]);
});

test('an unknown item is named and never resent, and becomes applied if its effect appears', async () => {
  const hq = await connectWithJobRunner({ ...sandbox.env, ...RW });
  const { user_service_id } = services[1];
  let deliverWrite: (() => Promise<unknown>) | undefined;
  interceptWrites(hq, async (request, next) => {
    if (JSON.parse(request.body).user_service_id !== user_service_id) return next();
    deliverWrite = next;
    return undefined;
  });
  const job = await runGrant(hq, 3);
  expect(job).toMatchObject({
    status: 'completed_with_errors',
    counts: { applied: 8, unknown: 1 },
    items: { data: [{ user_service_id }] },
  });
  expect((await hq.callTool('ops_audit', { limit: 1 })).unclosed).toMatchObject([
    { plan_id: job.items.data[0].plan_id },
  ]);
  const repeat = { user_service_ids: [user_service_id], days: 3, allow_duplicate: true };
  expect(await hq.expectToolError('service_grant_days', repeat)).toContain('outcome_unsettled');
  expect((await controlJob(hq, job, 'retry')).counts.unknown).toBe(1);

  await deliverWrite!();
  expect(await controlJob(hq, job, 'retry')).toMatchObject({ status: 'completed', counts: { applied: 9 } });
  expect([hq.listWrites().length, ...countFreePeriods(sandbox, services, 3)]).toEqual([
    9,
    ...Array(9).fill(1),
  ]);
});

testInTerminal('one decision settles the unknown items of a job, and retry sends each once', async () => {
  const hq = await connectWithJobRunner({ ...sandbox.env, ...RW });
  const members = services.slice(0, 3);
  let writeCount = 0;
  interceptWrites(hq, async (_request, next) => (writeCount++ === 0 ? next() : undefined));
  const job = await runJob(hq, 'service_grant_days', { days: 21 }, toServiceFilter(members));
  expect(job.counts).toEqual({ applied: 1, unknown: 2 });
  hq.shm.interceptor = undefined;

  const terminal = startInTerminal(['settle', job.job_id], hq.env);
  await terminal.respondToPrompt('2 of these 2 writes', 'not applied\r');
  expect(await terminal.exited).toBe(0);
  const retry = { job_id: job.job_id, action: 'retry' };
  await Promise.all([hq.tryTool('job_control', retry), hq.tryTool('job_control', retry)]);
  expect((await waitForJob(hq, job)).counts).toEqual({ applied: 3 });
  expect(countFreePeriods(sandbox, members, 21)).toEqual([1, 1, 1]);
});

test('a job that no process ran for over 7 days writes nothing', async () => {
  const hq = await connectHq({ ...sandbox.env, ...RW });
  const { plan_id: job_id } = await planJob(hq, 'service_grant_days', { days: 6 }, toServiceFilter(services));
  await hq.callTool('ops_confirm', { plan_id: job_id });
  const startedAt = new Date(Date.now() - 8 * 86_400_000).toISOString();
  await hq.app.get(JobRepository).updateJob(job_id, () => ({ startedAt }));
  startJobRunner(hq);
  expect(await waitForJob(hq, { job_id })).toMatchObject({
    status: 'paused',
    reason: { code: 'expired' },
    next: [],
  });
  expect(await hq.expectToolError('job_control', { job_id, action: 'resume' })).toContain('7 days ago');
  expect(hq.listWrites()).toEqual([]);
});

test('a job pauses with its items pending while the backend fails', async () => {
  const hq = await connectWithJobRunner({ ...sandbox.env, ...RW });
  const plan = await planJob(hq, 'service_grant_days', { days: 4 }, toServiceFilter(services));
  hq.shm.interceptor = async () => ({ status: 200, body: '<html>Maintenance</html>' });
  const paused = await runPlannedJob(hq, plan);
  expect(paused).toMatchObject({
    status: 'paused',
    reason: { code: 'backend_unavailable' },
    counts: { pending: 9 },
  });
  hq.shm.interceptor = undefined;
  expect((await controlJob(hq, paused, 'resume')).counts).toEqual({ applied: 9 });
});

test('cancel lets the claimed batch finish and sends no other, and the CLI reports the job', async () => {
  const hq = await connectHq({ ...sandbox.env, ...RW });
  const { plan_id: job_id } = await planJob(hq, 'service_grant_days', { days: 5 }, toServiceFilter(services));
  await hq.callTool('ops_confirm', { plan_id: job_id });
  expect(await hq.expectToolError('job_control', { job_id, action: 'resume' })).toContain('status=queued');
  const cancellation = Promise.withResolvers<void>();
  interceptWrites(hq, async (_request, next) => {
    await cancellation.promise;
    return next();
  });
  startJobRunner(hq);

  // Of the 4 connections, the job leaves one to this call.
  await waitUntil(() => hq.listWrites().length === 3);
  await hq.callTool('client_account_state', { shm_user_id: services[8].user_id });
  expect(hq.listWrites()).toHaveLength(3);
  await hq.callTool('job_control', { job_id, action: 'cancel' });
  cancellation.resolve();
  await waitUntil(async () => (await hq.callTool('job_status', { job_id })).counts.applied === 5);
  expect(countFreePeriods(sandbox, services, 5)).toEqual([1, 1, 1, 1, 1, 0, 0, 0, 0]);

  expect(await runCliInProcess(['jobs', ` ${job_id.toUpperCase()}`], hq.env)).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('[#############-----------] 5/9 cancelled, 5 applied'),
  });
  const { stdout } = await runCliInProcess(['jobs', job_id, '--members', '--status', 'Pending'], hq.env);
  expect(
    stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line).user_service_id),
  ).toEqual(toServiceFilter(services.slice(5)).user_service_ids);
});

test('later steps follow the earlier ones of their member, and a once key holds across jobs', async () => {
  const hq = await connectWithJobRunner({ ...sandbox.env, ...RW });
  const blocked = sandbox.shm.services
    .listRows()
    .find(({ status, user_id }) => status === 'BLOCK' && !services.some((each) => each.user_id === user_id))!;
  const members = [services[0], services[1], blocked];
  const getBonuses = () =>
    members.map(({ user_id }) => Number(sandbox.shm.clients.findRows('user_id', user_id)[0].bonus));
  const before = getBonuses();
  const segmentId = await createSegment(hq, toServiceFilter(members));
  const bonus = { kind: 'bonus', comment: 'Outage', allow_duplicate: true };
  const call = new ToolCall(
    hq.app.get(ToolAccess).getSpec('job_create'),
    createProcessCaller(hq.app.get(Settings), 'stdio'),
  );
  const planSteps = (days: number): Promise<any> =>
    CallScope.runInScope({ timeoutMs: 45_000 }, () =>
      hq.app.get(SegmentJobs).createPlan(call, {
        input: {},
        segmentId,
        steps: [
          { tool: 'service_grant_days', arguments: { days }, onceKeys: ['outage'] },
          {
            tool: 'billing_adjust',
            arguments: { ...bonus, amount: 10 },
            unit: 'service',
            runsIf: 'earlier_left_out',
            onceKeys: ['outage'],
          },
          { tool: 'billing_adjust', arguments: { ...bonus, amount: 1 } },
        ],
      }),
    );

  const plan = await planSteps(6);
  expect([plan.stakes.users, ...plan.job.steps.map(({ included }) => included)]).toEqual([3, 2, 1, 3]);
  interceptWrites(hq, async ({ body }, next) =>
    JSON.parse(body).user_service_id === services[1].user_service_id ? REFUSAL : next(),
  );
  const job = await runPlannedJob(hq, plan);
  expect(getBonuses()).toEqual([before[0] + 1, before[1], before[2] + 11]);
  hq.shm.interceptor = undefined;
  await controlJob(hq, job, 'retry');
  expect(getBonuses()).toEqual([before[0] + 1, before[1] + 1, before[2] + 11]);
  await expect(planSteps(7)).rejects.toThrow('no eligible member');
});

test('the next batch is drafted in advance but not claimed, and is read again after a pause', async () => {
  const business = registerCleanup(await startSandbox({ clients: 200 }));
  const members = listRenewingServices(business, 70);
  const hq = await connectHq({ ...business.env, ...UNATTENDED, HQ_MCP_MAX_BULK_USERS: '100' });
  const plan = await planJob(hq, 'service_grant_days', { days: 3 }, toServiceFilter(members));
  const job = await hq.callTool('ops_confirm', { plan_id: plan.plan_id });
  // A measured rate would depend on the machine's load.
  await hq.app.get(JobRepository).updateJob(job.job_id, () => ({ itemsPerSecond: 1000 }));
  const writesReleased = Promise.withResolvers<void>();
  interceptWrites(hq, async (_, next) => {
    if (hq.listWrites().length > 5) await writesReleased.promise;
    return next();
  });
  const lastMember = members.toSorted((a, b) => a.user_id - b.user_id).at(-1);
  const earlierRequestCount = hq.shm.requests.length;
  startJobRunner(hq);
  await waitUntil(
    () =>
      hq.listWrites().length > 5 &&
      hq.shm.requests
        .slice(earlierRequestCount)
        .some((request) =>
          new RegExp(`user_id.*\\b${lastMember.user_id}\\b`).test(request.query.get('filter') ?? ''),
        ),
  );
  const getCounts = async () => (await hq.callTool('job_status', { job_id: job.job_id })).counts;
  expect(await getCounts()).toMatchObject({ applied: 5, running: 40, pending: 25 });

  await hq.callTool('job_control', { job_id: job.job_id, action: 'pause' });
  lastMember.auto_bill = 0;
  writesReleased.resolve();
  await waitUntil(async () => (await getCounts()).applied === 45);
  const store = hq.app.get(Store);
  await store.runWithLocks([`job:${job.job_id}`], async () => expect(hq.listWrites()).toHaveLength(45));
  expect((await controlJob(hq, job, 'resume')).counts).toMatchObject({ applied: 69, skipped: 1 });
  expect(countFreePeriods(business, members, 3)).toEqual(members.map((row) => Number(row !== lastMember)));
});

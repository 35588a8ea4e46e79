import { mapAsync, range, sumBy } from 'es-toolkit';
import { encode } from 'gpt-tokenizer/encoding/o200k_base';
import { DAY_MS, MINUTE_MS } from '../../../src/common/time.js';
import { AffectedServiceFinder } from '../../../src/features/compensation/affected-service-finder.js';
import { Monitor } from '../../../src/features/monitoring/monitor.js';
import { ApprovalService } from '../../../src/plan/approval/approval.service.js';
import { startSandbox } from '../../../src/sandbox/sandbox.js';
import { Settings } from '../../../src/settings/settings.js';
import { createProcessCaller } from '../../../src/toolkit/caller.js';
import { type Hq, registerCleanup } from '../../support/hq.js';
import { connectWithJobRunner, countFreePeriods, runPlannedJob, waitForJob } from '../../support/jobs.js';
import { BillingSetup } from '../../support/scenario/billing-setup.js';
import { generateTelegramId, Scenario } from '../../support/scenario/scenario.js';
import { useSandbox } from '../../support/systems.js';
import { waitUntil } from '../../support/wait-until.js';
import { createPlan, RW, UNATTENDED } from '../../support/writes.js';
import { listIncidents, useManualClock } from '../monitoring/support.js';

const sandbox = useSandbox({ clients: 0 });
const MESSAGE = 'Sorry for the outage';
const getNode = (name = 'DE-1') => sandbox.panel.fleet.nodes.find((node) => node.name === name)!;
const getDay = (daysAgo: number) => new Date(Date.now() - daysAgo * DAY_MS).toISOString().slice(0, 10);
const connect = () => connectWithJobRunner({ ...sandbox.env, ...UNATTENDED });

/** Each test has a day of its own, before the seeded usage. */
function createOutage(daysAgo: number) {
  const day = getDay(daysAgo);
  return { node: 'DE-1', from: `${day}T10:00Z`, to: `${day}T12:00Z`, days: 3, message: MESSAGE };
}

function addUsage({ id }: { id: number }, daysAgo: number, node = getNode()) {
  sandbox.panel.usage.addUsage(id, node.uuid, Date.now() - daysAgo * DAY_MS, 1000);
}

/** Each service costs 300 a month, and its `columns` are set after the order. */
async function createCustomer(usedDaysAgo: number, serviceColumns: object[] = [{}]) {
  const scenario = new Scenario(sandbox.env);
  const client = await scenario.createClient({ telegramId: generateTelegramId() });
  await scenario.addPayment(client, 300 * serviceColumns.length);
  const services: any[] = [];
  for (const columns of serviceColumns) {
    const service = await scenario.orderService(client, await scenario.createTariff({ cost: 300 }));
    const account = await scenario.createPanelUser(service);
    addUsage(account, usedDaysAgo);
    Object.assign(sandbox.shm.services.findRows('user_service_id', service.userServiceId)[0], columns);
    services.push({ user_service_id: service.userServiceId, account });
  }
  return { ...client, services };
}

/** As [free periods of each service, bonus, messages]. */
function readCompensation({ userId, telegramId, services }: any) {
  return [
    countFreePeriods(sandbox, services, 3),
    Number(sandbox.shm.clients.findRows('user_id', userId)[0].bonus),
    sandbox.telegram.customerBot.listMessagesTo(telegramId).length,
  ];
}

const compensate = async (hq: Hq, args: object) =>
  runPlannedJob(hq, await createPlan(hq, 'outage_compensate', args));

test('each affected service gets days or their value once, each client one message, and undo takes back the bonus', async () => {
  const hq = await connect();
  const manualRenewal = { auto_bill: 0 };
  const customers = [
    await createCustomer(20),
    await createCustomer(21),
    await createCustomer(20, [{}, {}, manualRenewal, manualRenewal]),
    await createCustomer(21, [{ status: 'BLOCK', expire: `${getDay(21)} 12:00:00` }]),
    await createCustomer(22),
    await createCustomer(19),
  ];
  const outage = { ...createOutage(20), from: getDay(20), to: getDay(20) };
  const plan = await createPlan(hq, 'outage_compensate', outage);
  expect(plan.job).toMatchObject({
    steps: [
      { tool: 'service_grant_days', included: 4 },
      { tool: 'billing_adjust', included: 2, left_out: { 'the service ended before the outage': 1 } },
      { tool: 'client_message', included: 3 },
    ],
    preview: { usage: { accounts: 7, first_utc_day: getDay(21), hours_outside_outage: 24 }, text: MESSAGE },
  });
  expect(plan.undo.note).toContain('SHM cannot delete a queued period');

  expect((await runPlannedJob(hq, plan)).status).toBe('completed');
  const untouched = [[0], 0, 0];
  const expected = [[[1], 0, 1], [[1], 0, 1], [[1, 1, 0, 0], 60, 1], untouched, untouched, untouched];
  expect(customers.map(readCompensation)).toEqual(expected);

  await runPlannedJob(hq, await createPlan(hq, 'ops_undo', { plan_id: plan.plan_id }));
  expect(readCompensation(customers[2])).toEqual([[1, 1, 0, 0], 0, 1]);
  await compensate(hq, outage);
  expect(customers.map(readCompensation)).toEqual(expected);
});

test('a repeat compensates nobody twice, however it is spelt, and another outage is compensated', async () => {
  const hq = await connect();
  const customers = [await createCustomer(25), await createCustomer(25, [{ auto_bill: 0 }])];
  const [day, nextDay] = [getDay(25), getDay(24)];
  // In SHM's zone, Moscow, this is on the next day.
  const outage = { ...createOutage(25), from: `${day}T22:00Z`, to: `${day}T23:00Z` };
  addUsage(customers[0].services[0].account, 25, getNode('PL-1'));
  await compensate(hq, outage);
  await compensate(hq, { ...outage, node: 'PL-1' });
  const expected = [
    [[2], 0, 2],
    [[0], 30, 1],
  ];
  expect(customers.map(readCompensation)).toEqual(expected);

  useManualClock(Date.now() + 3 * DAY_MS);
  const setup = new BillingSetup(new Scenario(sandbox.env));
  for (const [auto_bill, { userId, services }] of customers.entries())
    await setup.postServiceAction({ user_id: userId, user_service_id: services[0].user_service_id }, '', {
      auto_bill,
    });
  for (const variant of [
    {},
    { node: getNode().uuid.toUpperCase(), days: 5, message: 'Another text' },
    { node: ' de-1 ', from: day.split('-').toReversed().join('.'), to: day },
    { from: `${nextDay} 01:00`, to: `${nextDay} 02:00` },
    { from: nextDay, to: nextDay },
    { from: `${day}T22:30Z`, to: `${nextDay}T05:00Z` },
  ])
    expect(await hq.expectToolError('outage_compensate', { ...outage, ...variant })).toContain(
      'done_before: 2',
    );
  expect(customers.map(readCompensation)).toEqual(expected);
});

test('two plans for one outage, run at the same time, compensate once', async () => {
  const hq = await connect();
  const customers = await mapAsync(range(8), (index) => createCustomer(30, [{ auto_bill: index % 2 }]));
  const plans = [
    await createPlan(hq, 'outage_compensate', createOutage(30)),
    await createPlan(hq, 'outage_compensate', { ...createOutage(30), from: getDay(30), message: 'Sorry' }),
  ];
  await mapAsync(plans, (plan) => runPlannedJob(hq, plan));
  expect(customers.map(readCompensation)).toEqual(
    range(8).map((index) => (index % 2 ? [[1], 0, 1] : [[0], 30, 1])),
  );
});

test('a client whose grant failed is not told, and a repeat reaches them', async () => {
  const hq = await connect();
  const customers = [await createCustomer(35), await createCustomer(35)];
  hq.shm.interceptor = async (request, next) =>
    hq.shm.writes.includes(request) && JSON.parse(request.body).user_id === customers[1].userId
      ? { status: 400, body: '{"status":400,"error":"Refused"}' }
      : next();
  expect((await compensate(hq, createOutage(35))).status).toBe('completed_with_errors');
  expect(customers.map(readCompensation)).toEqual([
    [[1], 0, 1],
    [[0], 0, 0],
  ]);
  hq.shm.interceptor = undefined;
  await compensate(hq, createOutage(35));
  expect(customers.map(readCompensation)).toEqual([
    [[1], 0, 1],
    [[1], 0, 1],
  ]);
});

test('a repeat of a cancelled job grants to the rest, and tells those who were granted and not told', async () => {
  const hq = await connect();
  const customers = await mapAsync(range(7), () => createCustomer(40));
  const { plan_id } = await createPlan(hq, 'outage_compensate', createOutage(40));
  let cancellation: Promise<unknown> | undefined;
  hq.shm.interceptor = async (request, next) => {
    if (hq.shm.writes.includes(request))
      await (cancellation ??= hq.callTool('job_control', { job_id: plan_id, action: 'cancel' }));
    return next();
  };
  await hq.callTool('ops_confirm', { plan_id });
  await waitUntil(async () => (await hq.callTool('job_status', { job_id: plan_id })).counts.applied === 5);

  const repeat = await createPlan(hq, 'outage_compensate', createOutage(40));
  expect(repeat.job.steps.map(({ included }) => included)).toEqual([2, 0, 7]);
  await runPlannedJob(hq, repeat);
  expect(customers.map(readCompensation)).toEqual(range(7).map(() => [[1], 0, 1]));
});

test('the accounts of free children compensate their parent once', async () => {
  const hq = await connect();
  const customer = await createCustomer(45, [{}, {}, {}]);
  const [parent, ...children] = customer.services;
  for (const { user_service_id } of children)
    Object.assign(sandbox.shm.services.findRows('user_service_id', user_service_id)[0], {
      parent: parent.user_service_id,
      withdraw_id: null,
    });
  sandbox.panel.usage.removeByUser(parent.account.id);
  await compensate(hq, createOutage(45));
  expect(readCompensation(customer)).toEqual([[1, 0, 0], 0, 1]);
});

test('the prompt quotes the node, and names the tool', async () => {
  const { client } = await connect();
  const { messages } = await client.getPrompt({ name: 'outage_compensation', arguments: { node: 'DE-1' } });
  expect(messages[0].content).toMatchObject({ text: expect.stringMatching(/"DE-1".*outage_compensate/) });
});

test('an unusable node, period or message is refused', async () => {
  const hq = await connect();
  await createCustomer(50);
  for (const [variant, expected] of [
    [{ node: 'XX-9' }, 'XX-9'],
    [{ from: getDay(49) }, 'is after to='],
    [{ from: getDay(-2), to: getDay(-3) }, 'in the future'],
    [{ from: getDay(85), to: getDay(85) }, 'over 80 days ago'],
    [{ to: getDay(10) }, 'over 31 days apart'],
    [{ from: getDay(70), to: getDay(70) }, 'records no traffic'],
    [{ message: 'Hello {nickname}' }, 'nickname'],
  ] as const)
    expect(await hq.expectToolError('outage_compensate', { ...createOutage(50), ...variant })).toContain(
      expected,
    );
});

test('above maxLiveAccounts the read model finds the customers, also those added since it was loaded', async () => {
  const hq = await connect();
  hq.app.get(AffectedServiceFinder).maxLiveAccounts = 1;
  const customers = [await createCustomer(70), await createCustomer(70)];
  expect((await createPlan(hq, 'outage_compensate', createOutage(70))).job.steps[0].included).toBe(2);
  customers.push(await createCustomer(70));
  await compensate(hq, createOutage(70));
  expect(customers.map(readCompensation)).toEqual(customers.map(() => [[1], 0, 1]));
});

test("a resolved incident's next call compensates hundreds of customers in three calls and 3,000 tokens", async () => {
  const systemNow = Date.now;
  const advanceTime = useManualClock(Date.now() - 4 * MINUTE_MS);
  const business = registerCleanup(await startSandbox({ clients: 300 }));
  const node = business.panel.fleet.nodes.find(({ name }) => name === 'DE-1')!;
  for (const { id } of business.panel.users.listRows())
    business.panel.usage.addUsage(id, node.uuid, Date.now(), 1000);
  // Email alone, because Telegram's rate limit would take seconds.
  const hq = await connectWithJobRunner({ ...business.env, ...RW, HQ_MCP_CUSTOMER_BOT_TOKEN: undefined });
  for (const condition of ['disconnected', 'disconnected', 'connected', 'connected']) {
    Object.assign(node, { condition, lastStatusChange: Date.now() });
    advanceTime(MINUTE_MS);
    await hq.app.get(Monitor).runCycle('light');
  }
  Date.now = systemNow;
  const [{ next }] = await listIncidents(hq, 'resolved');

  const args = { ...next.arguments, message: MESSAGE };
  const plan = await createPlan(hq, next.tool, args);
  expect(hq.remna.requests.filter(({ path }) => /^\/api\/users\/\d+$/.test(path))).toEqual([]);
  const confirmation = { plan_id: plan.plan_id, apply_when_approved: true };
  const deferred = await hq.callTool('ops_confirm', confirmation);
  expect([deferred.status, hq.listWrites()]).toEqual(['waiting_for_approval', []]);
  const operator = createProcessCaller(hq.app.get(Settings), 'cli', 'terminal:operator');
  await hq.app.get(ApprovalService).approvePlan(plan.plan_id, operator);
  const job = await waitForJob(hq, { job_id: plan.plan_id });
  const exchange = [args, plan, confirmation, deferred, { job_id: plan.plan_id }, job];
  expect(sumBy(exchange, (part) => encode(JSON.stringify(part)).length)).toBeLessThan(3000);
  expect(job.status).toBe('completed');
  const grantedCount = countFreePeriods(business, business.shm.services.listRows(), 1).filter(Boolean).length;
  expect([grantedCount > 100, plan.job.steps[0].included]).toEqual([true, grantedCount]);
});

import { setTimeout as sleep } from 'node:timers/promises';
import { round, sortBy } from 'es-toolkit';
import { parseShmTime } from '../../../src/sandbox/shm/time.js';
import type { Hq } from '../hq.js';
import type { Scenario } from '../scenario/scenario.js';
import { isLive } from '../systems.js';
import { advanceTime } from './billing-tables.js';
import type { ClientState, ServiceState, Situation } from './situations.js';

export interface CheckContext {
  situation: Situation;
  /** The service under test. */
  userServiceId: number;
  before: ClientState;
  hq: Hq;
  scenario: Scenario;
  /** The clients of one clients_expiring call, which is made before any situation is executed. */
  expiringClients: any[];
  /** Runs `work` under the concurrency limit, which does not cover waiting for SHM's worker. */
  runLimited: <Result>(work: () => Promise<Result>) => Promise<Result>;
}

interface Check {
  states: ServiceState[];
  /** Asserts that SHM does what the product predicted, and returns a label for the outcome. */
  run(context: CheckContext): Promise<string>;
}

/** The refund of a weekly tariff changes by this much in the few minutes between a plan and its execution. */
const REFUND_TOLERANCE = 0.15;

const findService = ({ services }: ClientState, id: number) =>
  services.find((row) => row.user_service_id === id);

/** The period that the service started between the two states. `isWhole` is false for a shortened one. */
function findStartedPeriod(before: ClientState, after: ClientState, id: number) {
  const [previous, service] = [findService(before, id), findService(after, id)];
  const period = after.withdrawals.find(({ withdraw_id }) => withdraw_id === service.withdraw_id);
  const existing = before.withdrawals.find(({ withdraw_id }) => withdraw_id === service.withdraw_id);
  const wasRunning = existing?.withdraw_date && previous.withdraw_id === service.withdraw_id;
  if (!period?.withdraw_date || wasRunning) return undefined;
  const { cost, discount, qnt, total, bonus } = period;
  const paid = round(total + bonus, 2);
  const price = Math.trunc((cost - (cost * discount) / 100) * qnt * 100 + 0.5) / 100;
  return { isWhole: Boolean(existing) || paid === price, charged: existing?.withdraw_date ? 0 : paid };
}

async function addPayment(
  { situation, scenario, runLimited }: CheckContext,
  amount: number,
  kind = 'balance',
) {
  const user_id = situation.userId;
  await runLimited(() =>
    kind === 'balance'
      ? scenario.requestShmRow('PUT', '/admin/user/payment', {
          body: { user_id, money: amount, pay_system_id: 'manual' },
        })
      : scenario.requestShmRow('PUT', '/admin/user/bonus', { body: { user_id, bonus: amount } }),
  );
  while ((await situation.tables.listClientRows('spool', user_id)).length > 0) await sleep(isLive ? 2000 : 5);
  return situation.readState();
}

async function checkPayment(context: CheckContext) {
  const { situation, before, hq, runLimited } = context;
  const kind = situation.pickValue(['balance', 'balance', 'bonus']);
  const amount = situation.pickValue([kind === 'bonus' ? 10 : -10, 50, 169.7, 300, 700]);
  const entry = { user_id: situation.userId, kind, amount, comment: 'differential' };
  const plan = await runLimited(() => hq.callTool('billing_adjust', entry));
  const { expected_charge = 0 } = plan.after;
  if (expected_charge === null) return 'unknown';

  const after = await addPayment(context, amount, kind);
  const parseIds = (pattern: RegExp) =>
    (pattern.exec(plan.sideEffects.join(' '))?.[1].match(/\d+/g) ?? []).map(Number).toSorted((a, b) => a - b);
  const ids = after.services.map(({ user_service_id }) => user_service_id);
  const isRemoved = (id: number) => findService(after, id)?.status === 'REMOVED';
  expect({
    charge: round(before.funds + amount - after.funds, 2) + 0,
    started: ids.filter((id) => findStartedPeriod(before, after, id)),
    removed: ids.filter((id) => isRemoved(id) && !isRemoved(findService(after, id).parent)),
  }).toEqual({
    charge: expected_charge,
    started: parseIds(/starts service ([\d, ]+)/),
    removed: parseIds(/removes service ([\d, ]+)/).filter((id) => !isRemoved(findService(after, id).parent)),
  });
  return expected_charge > 0 ? 'charged' : 'not charged';
}

async function checkDiagnosis(context: CheckContext) {
  const { situation, userServiceId, before, hq, runLimited } = context;
  const { services } = await runLimited(() => hq.callTool('client_diagnose', { query: situation.login }));
  const { shortfall, due, auto_bill } = services.find((row) => row.user_service_id === userServiceId).billing;
  // Zero then means that a manual activation is funded, which the `activate` check covers.
  if (shortfall === 0 && !auto_bill) return 'unknown';
  const isUnderpaid = shortfall > 0 && situation.drawChance(3);
  const after = await addPayment(
    context,
    shortfall === null ? 5000 : round(shortfall - (isUnderpaid ? 0.01 : 0), 2),
  );
  const period = findStartedPeriod(before, after, userServiceId);
  const isStarted = Boolean(period?.isWhole) && findService(after, userServiceId).status === 'ACTIVE';
  // A null shortfall may also mean that the outcome is unknown, which needs a negative balance or none.
  if (shortfall === null && isStarted && before.client.balance <= 0) return 'unknown';
  expect({ shortfall, isUnderpaid, isStarted }).toEqual({
    shortfall,
    isUnderpaid,
    isStarted: shortfall !== null && !isUnderpaid,
  });
  if (isStarted && !after.services.some(({ parent }) => parent === userServiceId))
    expect(period?.charged).toBe(due);
  return isStarted ? 'started' : 'not started';
}

async function checkRenewals(context: CheckContext) {
  const { situation, before, scenario, expiringClients, runLimited } = context;
  const { shortfall, services } = expiringClients.find(({ user_id }) => user_id === situation.userId);
  if (shortfall === null) return 'unknown';
  const payment = round(Math.max(situation.pickValue([shortfall, shortfall, shortfall - 0.01, 0]), 0), 2);
  if (payment > 0) await addPayment(context, payment);

  let elapsedMs = 0;
  const ids = services.map(({ user_service_id }) => user_service_id);
  for (const { user_service_id, expire, auto_bill } of sortBy(
    ids.map((id) => findService(before, id)) as any[],
    ['expire', 'user_service_id'],
  ))
    await runLimited(async () => {
      const stepMs = Math.max(parseShmTime(expire) + 2000 - Date.now() - elapsedMs, 0);
      await advanceTime(situation.tables, situation.userId, stepMs);
      elapsedMs += stepMs;
      if (auto_bill && findService(await situation.readState(), user_service_id).status === 'ACTIVE')
        await scenario.requestShmRow('POST', '/admin/user/service/touch', {
          body: { user_id: situation.userId, user_service_id },
        });
    });

  const after = await situation.readState();
  const periods = ids.map((id) => findStartedPeriod(before, after, id));
  const costs = periods.map((period) => (period ? period.isWhole && period.charged : null));
  const expectedCosts = services.map(({ cost }) => cost);
  if (payment === shortfall) expect(costs).toEqual(expectedCosts);
  else expect(costs).not.toEqual(expectedCosts);
  for (const [index, { partial }] of services.entries())
    if (partial && payment === 0) expect(periods[index]).toBeDefined();
  return payment === shortfall ? 'funded' : 'short';
}

function createLifecycleCheck(action: string, route: string, states: ServiceState[]): Check {
  const run = async (context: CheckContext) => {
    const { situation, userServiceId, before, hq, scenario, runLimited } = context;
    const hasTariff = action === 'give' || action === 'change_plan';
    const tariff = hasTariff && (await situation.insertTariff());
    const body = {
      user_id: situation.userId,
      ...(action !== 'give' && { user_service_id: userServiceId }),
      ...(tariff && { service_id: tariff.service_id }),
      ...(action === 'change_plan' && { finish_active: 1 }),
    };
    const [method, path] = route.split(' ');
    const { result, shortfall } = await runLimited(async () => {
      const result = await hq.tryTool('service_lifecycle', { ...body, action });
      const shortfall = Number(/([\d.]+) short/.exec(result.content[0].text)?.[1] ?? 0);
      if (!result.isError || shortfall > 0)
        await scenario.requestShm(method, path, method === 'DELETE' ? { query: body } : { body });
      return { result, shortfall };
    });
    if (result.isError && shortfall === 0) {
      expect(result.content[0].text).toMatch(/precondition_failed|no_change/);
      return 'refused';
    }

    const after = await situation.readState();
    const id = action === 'give' ? after.services[before.services.length].user_service_id : userServiceId;
    const { status, service_id, auto_bill } = findService(after, id);
    if (result.isError) expect(status).not.toBe('ACTIVE');
    else {
      const { expected_charge = 0, ...goal } = JSON.parse(result.content[0].text).after;
      expect({ status, service_id }).toEqual({
        status: goal.status,
        service_id: goal.service_id ?? service_id,
      });
      const tolerance = action === 'change_plan' || action === 'delete' ? REFUND_TOLERANCE : 0.001;
      const charge = round(before.funds - after.funds, 2);
      if (Math.abs(charge - expected_charge) > tolerance) expect(charge).toBe(expected_charge);
    }
    if (shortfall === 0) return 'planned';

    await addPayment(
      context,
      round(shortfall + (result.content[0].text.includes('is about') ? REFUND_TOLERANCE : 0), 2),
    );
    // A payment starts neither a service with `auto_bill` off nor a tariff with `no_auto_renew`.
    if (!auto_bill || action === 'activate' || (action === 'change_plan' && tariff.config.no_auto_renew))
      await scenario.requestShm('POST', `/admin/user/service/${status === 'BLOCK' ? 'activate' : 'touch'}`, {
        body: { user_id: situation.userId, user_service_id: id },
      });
    expect({ shortfall, status: findService(await situation.readState(), id).status }).toEqual({
      shortfall,
      status: 'ACTIVE',
    });
    return 'short';
  };
  return { states, run };
}

const WAITING: ServiceState[] = ['lapsed', 'lapsed', 'blocked', 'ordered'];

export const CHECKS: Record<string, Check> = {
  payment: { states: WAITING, run: checkPayment },
  diagnosis: { states: WAITING, run: checkDiagnosis },
  renewal: { states: ['expiring'], run: checkRenewals },
  give: createLifecycleCheck('give', 'PUT /admin/service/order', ['running', 'ordered']),
  touch: createLifecycleCheck('touch', 'POST /admin/user/service/touch', ['overdue', 'overdue', ...WAITING]),
  activate: createLifecycleCheck('activate', 'POST /admin/user/service/activate', [
    'stopped',
    'lapsed',
    'blocked',
  ]),
  change: createLifecycleCheck('change_plan', 'POST /admin/user/service/change', [
    'running',
    'running',
    'running',
    'overdue',
    'stopped',
    ...WAITING,
  ]),
  stop: createLifecycleCheck('stop', 'POST /admin/user/service/stop', ['running', 'overdue']),
  delete: createLifecycleCheck('delete', 'DELETE /admin/user/service', [
    'stopped',
    'stopped',
    'stopped',
    'lapsed',
    'ordered',
  ]),
};

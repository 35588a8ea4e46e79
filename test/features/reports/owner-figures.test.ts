import { randomBytes } from 'node:crypto';
import { toShmTime } from '../../../src/sandbox/shm/time.js';
import { DAY_MS } from '../../../src/sandbox/units.js';
import { openBillingSandbox } from '../../support/billing-sandbox.js';
import { connectHq, getWarningCodes } from '../../support/hq.js';
import { useSandbox } from '../../support/systems.js';
import { addCleanup, connectAdmin, describeOnTarget } from '../../sql/databases.js';

const SECTIONS = ['monthly', 'cohorts', 'tariffs', 'referrers'];

/** June 2020 has each movement of MRR, and each kind of payment. */
async function openJune() {
  const sandbox = await openBillingSandbox();
  const { addClient, addWithdrawal, addPayment, addTariff, addExpiringService, shm } = sandbox;
  const quarter = { service_id: addTariff(1200, { period: 3 }), cost: 1200, total: 1200 };
  const referrer = addClient();
  const [joined, upgraded, downgraded, returned, churned, gifted, late, removed] = Array.from(
    { length: 8 },
    (_, index) => addClient({ partner_id: index < 2 ? referrer : null }),
  );
  const refundedId = addWithdrawal(joined, '2020-06-10', '2020-07-10', { discount: 10, total: 270 });
  addWithdrawal(upgraded, '2020-05-10', '2020-06-10');
  addWithdrawal(upgraded, '2020-06-10', '2020-09-10', quarter);
  // SHM leaves the first charge's end date as it was when it refunds nothing.
  addWithdrawal(downgraded, '2020-05-01', '2020-08-01', quarter);
  addWithdrawal(downgraded, '2020-06-20', '2020-07-20');
  addWithdrawal(returned, '2020-01-01', '2020-02-01');
  addWithdrawal(returned, '2020-06-15', '2020-07-15');
  addWithdrawal(churned, '2020-05-10', '2020-06-10');
  addWithdrawal(gifted, '2020-05-28', '2020-06-28');
  addWithdrawal(gifted, '2020-06-28', '2020-07-03', { total: 0, months: 0.05 });
  addWithdrawal(late, '2020-05-31', null, { end_date: '2020-06-30 23:50:00' });
  addWithdrawal(late, null, '2020-07-31', { withdraw_date: '2020-07-01 00:05:00' });
  addExpiringService(
    removed,
    { status: 'REMOVED', expire: '2020-06-20 10:00:00' },
    { withdraw_date: '2020-05-20 10:00:00', end_date: '2020-08-20 09:59:59', ...quarter },
  );

  addPayment(joined, 1000, '2020-06-10 10:00:00');
  addPayment(upgraded, 200, '2020-05-10 10:00:00');
  addPayment(returned, 500, '2020-06-15 10:00:00');
  addPayment(returned, -100, '2020-06-16 10:00:00', { comment: { hq_plan: 'p1' } });
  const refund = { hq_plan: 'p2', hq_refund: `withdrawal:${refundedId}` };
  addPayment(joined, 270, '2020-06-11 10:00:00', { pay_system_id: 'manual', comment: refund });
  addPayment(joined, -40, '2020-06-12 10:00:00', { pay_system_id: 'manual', comment: { hq_plan: 'p3' } });
  const markUnpaid = (userId: number) => {
    for (const row of shm.withdrawals.listRows()) if (row.user_id === userId) row.withdraw_date = null;
  };
  return { ...sandbox, quarter, referrer, joined, churned, markUnpaid };
}

function expectJuneFigures(report: any, { month, quarter, referrer }: any) {
  expect(report).toMatchObject({ complete: true, warnings: [] });
  expect(report.mrr.current).toEqual({
    start: 2000,
    new: 270,
    expansion: 100,
    reactivation: 300,
    contraction: -100,
    churn: -700,
    end: 1870,
    paying_clients: { start: 6, new: 1, reactivated: 1, churned: 2, end: 6 },
    churn_percent: 33.3,
    arpu: 311.67,
    lifetime_value: 935,
  });
  expect(report.mrr.previous).toMatchObject({
    start: 0,
    end: 2000,
    churn_percent: null,
    lifetime_value: null,
  });
  expect(report.activeServices).toMatchObject({ current: 6, previous: 6 });
  expect(report.clients.current.lapsed).toBe(2);
  expect(report.revenue.current).toMatchObject({
    total: 1130,
    refunds: -370,
    refunds_to_balance: -270,
    corrections: { total: -40, payments: 1 },
  });
  expect(report.monthly).toHaveLength(12);
  expect(report.monthly.slice(-2)).toEqual([
    { month: '2020-05', revenue: 200, mrr: report.mrr.previous },
    { month: '2020-06', revenue: 1130, mrr: report.mrr.current },
  ]);
  expect(report.cohorts.filter(({ clients }) => clients > 0)).toMatchObject([
    { month: '2020-01', clients: 1, retained: [1, 0, 0, 0, 0, 1] },
    { month: '2020-05', clients: 6, retained: [6, 4], retained_percent: [100, 66.7] },
    { month: '2020-06', clients: 1, retained: [1] },
  ]);
  expect(report.tariffs.data).toMatchObject([
    { service_id: quarter.service_id, current: 1200, previous: 2400, mrr: 400 },
    { service_id: month, current: 600, previous: 1200, mrr: 1470 },
  ]);
  expect(report.referrers).toMatchObject({
    data: [{ shm_user_id: referrer, current: 730, previous: 200, payers: 1 }],
    no_referrer: { current: 400, payers: 1 },
  });
}

test("computes a month's figures, and shows edits to old rows after a refresh", async () => {
  const june = await openJune();
  const getReport = (args = {}) => june.hq.callTool('business_report', { month: '2020-06', ...args });
  const report = await getReport({ sections: SECTIONS });
  expectJuneFigures(report, june);

  june.markUnpaid(june.churned);
  june.addPayment(june.joined, -270, '2020-06-13 10:00:00');
  const stale = await getReport();
  expect(stale).toMatchObject({ as_of: report.as_of, mrr: report.mrr });
  expect(stale).not.toHaveProperty('cohorts');
  const refreshed = await getReport({ fresh: true });
  expect(refreshed.mrr.current).toMatchObject({ start: 1700, churn: -400 });
  expect(getWarningCodes(refreshed)).toEqual(['refund_counted_twice']);
});

describeOnTarget('postgres', 'the reports', () => {
  test('equal those on SQLite', async () => {
    const june = await openJune();
    june.addExpiringService(june.addClient({ balance: 10 }), {}, { withdraw_date: null, end_date: null });
    const url = new URL(process.env.HQ_TEST_POSTGRES_URL!);
    const query = await connectAdmin('postgres', url.href);
    const name = `hq_test_${randomBytes(5).toString('hex')}`;
    await query(`CREATE DATABASE ${name}`);
    addCleanup(() => query(`DROP DATABASE ${name} WITH (FORCE)`));
    url.pathname = name;
    const storeEnv = { HQ_MCP_DATABASE_URL: url.href, HQ_MCP_STORE_KEY: randomBytes(32).toString('hex') };
    const hq = await connectHq({ ...june.env, ...storeEnv });
    expectJuneFigures(await hq.callTool('business_report', { month: '2020-06', sections: SECTIONS }), june);
    const [{ clients }, expected] = await Promise.all(
      [hq, june.hq].map((each) => each.callTool('clients_expiring')),
    );
    expect(clients).toEqual(expected.clients);
    expect(clients.items).toBeGreaterThan(0);
  });
});

test('a service that waits for SHM to renew it has not churned, unless its billing is off', async () => {
  const { hq, addClient, addExpiringService } = await openBillingSandbox();
  const getMrr = async () => (await hq.callTool('business_report', { fresh: true })).mrr.current.end;
  const mrrBefore = await getMrr();
  const expire = toShmTime(Date.now() - DAY_MS);
  for (const auto_bill of [0, 1])
    addExpiringService(addClient(), { expire, auto_bill }, { end_date: expire });
  expect(await getMrr()).toBeCloseTo(mrrBefore + 300);
});

test('warns of a running charge whose service was deleted', async () => {
  const { hq, addClient, addWithdrawal } = await openBillingSandbox();
  addWithdrawal(addClient(), '2020-06-01', '2099-01-01');
  expect(getWarningCodes(await hq.callTool('business_report', { month: '2020-06' }))).toEqual([
    'service_missing',
  ]);
});

describe('with the generated business', () => {
  const sandbox = useSandbox({ clients: 0 });

  test('concurrent first reports send the requests of one', async () => {
    const countRequests = async (length: number) => {
      const hq = await connectHq(sandbox.env);
      await Promise.all(Array.from({ length }, () => hq.callTool('business_report')));
      return hq.listRequests().length;
    };
    expect(await countRequests(10)).toBe(await countRequests(1));
  });

  test('compares calendar months, however they are typed', async () => {
    const hq = await connectHq(sandbox.env);
    const getPeriod = async (args: object) => (await hq.callTool('business_report', args)).period;
    const december = await getPeriod({ from: '2020-12-01', to: '2020-12-31' });
    expect(december.previous).toEqual({
      from: '2020-11-01T00:00:00.000+03:00',
      to: '2020-11-30T23:59:59.999+03:00',
    });
    for (const month of ['2020-12', ' 12.2020', '12/2020', 'DEC 2020', 'December, 2020', 'декабрь 2020 г.'])
      expect(await getPeriod({ month })).toEqual(december);
    expect((await getPeriod({ from: '2020-01-01', to: '2020-12-31' })).previous.from).toMatch(
      /^2019-01-01T00/,
    );
    expect((await getPeriod({ from: '2020-12-02', to: '2020-12-31' })).previous.from).toMatch(
      /^2020-11-02T00/,
    );

    for (const month of ['2020-13', '12', '2020', '2020-12-05', 'smarch 2020'])
      expect(await hq.expectToolError('business_report', { month })).toContain('is not a month');
    expect(await hq.expectToolError('business_report', { month: '2999-01' })).toContain('in the future');
    expect(await hq.expectToolError('business_report', { month: 'may', to: '2020-01-01' })).toContain(
      'cannot be combined',
    );
  });

  test.each([
    ['2021-03-10T15:00:00+03:00', '2021-02-10T15:00:00.000+03:00'],
    ['2021-03-30T15:00:00+03:00', '2021-02-28T23:59:59.999+03:00'],
  ])('at %s, compares the month in progress with the last one up to %s', async (now, previousEnd) => {
    const hq = await connectHq(sandbox.env);
    const originalNow = Date.now;
    Date.now = () => Date.parse(now);
    const report = await hq
      .callTool('business_report', { month: 'march' })
      .finally(() => (Date.now = originalNow));
    expect(report.period.previous).toEqual({ from: '2021-02-01T00:00:00.000+03:00', to: previousEnd });
    expect(report.warnings).toMatchObject([
      { code: 'period_unfinished', message: expect.stringContaining('same elapsed') },
    ]);
  });

  test("gives each node its traffic and its server's price, in Hetzner's currency", async () => {
    const hq = await connectHq(sandbox.env);
    const { nodes } = await hq.callTool('business_report', { sections: ['nodes'] });
    const { hetzner } = await hq.callTool('infra_costs');
    const hosted = nodes.data.filter(({ hetzner_server_id }) => hetzner_server_id !== null);
    expect(nodes.cost_currency).toBe(hetzner.currency);
    expect(hosted.reduce((total, node) => total + node.monthly_cost, 0)).toBeCloseTo(
      hetzner.nodeServers.monthly,
      1,
    );
    expect(nodes.data.some(({ traffic_bytes }) => traffic_bytes > 0)).toBe(true);

    const withoutHetzner = await connectHq({
      ...sandbox.env,
      HETZNER_API_TOKEN: undefined,
      HETZNER_API_BASE: undefined,
    });
    const past = await withoutHetzner.callTool('business_report', { month: '2020-06', sections: ['nodes'] });
    expect(past.nodes.cost_currency).toBeNull();
    expect(past.nodes.data[0]).toMatchObject({ traffic_bytes: 0, monthly_cost: null });
  });
});

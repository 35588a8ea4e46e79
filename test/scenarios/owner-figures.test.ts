import { addCleanup, connectAdmin, describeWithVariable } from '../sql/databases.js';
import { connectHq } from '../support/hq.js';
import { listFigurePairs } from '../support/owner-figures-sql.js';
import { BillingSetup } from '../support/scenario/billing-setup.js';
import { useSystems } from '../support/systems.js';
import { applyWrite, UNATTENDED } from '../support/writes.js';

const SECTIONS = ['monthly', 'cohorts', 'tariffs', 'referrers'];

describeWithVariable('HQ_LIVE_MYSQL_URL', "business_report against SHM's MySQL", () => {
  const systems = useSystems();

  async function openReport() {
    const query = await connectAdmin('mysql', process.env.HQ_LIVE_MYSQL_URL!);
    const hq = await connectHq({ ...systems.env, ...UNATTENDED });
    async function expectEqualFigures(month: string) {
      const report = await hq.callTool('business_report', { month, sections: SECTIONS, fresh: true });
      expect(report.degraded).toEqual([]);
      const offset = report.period.current.to.slice(23).replace('Z', '+00:00');
      const now = Temporal.Now.plainDateTimeISO(offset).toString().slice(0, 19).replace('T', ' ');
      const pairs = await listFigurePairs(query, report, now);
      expect(pairs.filter(([, actual, expected]) => actual !== expected)).toEqual([]);
      return report;
    }
    return { query, hq, setup: new BillingSetup(systems.scenario), expectEqualFigures };
  }

  test('a past month, also after old rows are edited and deleted', async () => {
    const { query, setup, expectEqualFigures } = await openReport();
    const [month, quarter, trial] = [
      await setup.createTariff(300),
      await setup.createTariff(1000, { period: 3 }),
      await setup.createTariff(0, { period: 0.07 }),
    ];
    const costs = { [month]: 300, [quarter]: 1000, [trial]: 0 };
    const referrer = await setup.createClient();
    const userIds: number[] = [];
    addCleanup(async () => {
      for (const table of ['pays_history', 'withdraw_history', 'user_services'])
        await query(`DELETE FROM ${table} WHERE user_id IN (${userIds.join()})`);
    });
    /** SHM's API cannot write a past, so the rows are inserted. A period is a tariff, a first day and a last one. */
    async function addHistory(...periods: [number, string, string][]) {
      const userId = await setup.createClient();
      userIds.push(userId);
      const [tariff, , lastDay] = periods.at(-1)!;
      const { insertId } =
        await query(`INSERT INTO user_services (user_id, service_id, auto_bill, status, status_before, expire)
        VALUES (${userId}, ${tariff}, 0, 'BLOCK', 'ACTIVE', '2021-${lastDay} 11:59:59')`);
      for (const [id, from, to] of periods)
        await query(`INSERT INTO withdraw_history (user_id, user_service_id, service_id, cost, total, months, withdraw_date, end_date)
          VALUES (${userId}, ${insertId}, ${id}, ${costs[id]}, ${costs[id]}, 1, '2021-${from} 12:00:00', '2021-${to} 11:59:59');
          INSERT INTO pays_history (user_id, pay_system_id, money, date) VALUES (${userId}, 'card', ${costs[id]}, '2021-${from} 11:00:00')`);
      return userId;
    }
    const upgraded = await addHistory([month, '02-10', '03-10'], [quarter, '03-10', '06-10']);
    const downgraded = await addHistory([quarter, '01-05', '04-05'], [month, '03-20', '04-20']);
    const churned = await addHistory([month, '02-15', '03-15']);
    const converted = await addHistory([trial, '03-01', '03-08'], [month, '03-09', '04-09']);
    const returned = await addHistory([month, '01-01', '02-01'], [month, '03-25', '04-25']);
    await query(`UPDATE users SET partner_id = ${referrer} WHERE user_id IN (${upgraded}, ${converted})`);

    const before = await expectEqualFigures('March 2021');
    expect(before.mrr.current).toMatchObject({
      new: 300,
      expansion: 33.33,
      reactivation: 300,
      contraction: -33.33,
      churn: -300,
    });

    await query(`DELETE FROM pays_history WHERE user_id = ${downgraded};
      DELETE FROM withdraw_history WHERE user_id = ${returned} AND withdraw_date < '2021-02-01';
      UPDATE pays_history SET money = 123.45 WHERE user_id = ${churned};
      UPDATE withdraw_history SET discount = 15, total = 850 WHERE user_id = ${upgraded} AND cost = 1000;
      UPDATE user_services SET status = 'REMOVED', expire = '2021-03-30 10:00:00' WHERE user_id = ${converted};
      INSERT INTO pays_history (user_id, pay_system_id, money, date) VALUES (${converted}, 'card', -300, '2021-03-31 23:59:59')`);
    const after = await expectEqualFigures('03.2021');
    expect(after.revenue.current.total).toBe(before.revenue.current.total - 600);
    expect(after.mrr.current).toMatchObject({ new: 300, reactivation: 0, expansion: 0, contraction: -50 });
  }, 120_000);

  test('the present month, after a refund and a removal', async () => {
    const { hq, setup, expectEqualFigures } = await openReport();
    const refunded = await setup.createSubscriber(300);
    const removed = await setup.createSubscriber(300, {}, { config: { no_money_back: 1 } });
    const before = await expectEqualFigures('current');

    await applyWrite(hq, 'billing_refund_service', { ...refunded, comment: 'Outage' });
    await applyWrite(hq, 'billing_adjust', {
      user_id: refunded.user_id,
      kind: 'balance',
      amount: 50,
      comment: 'Goodwill',
    });
    await applyWrite(hq, 'service_lifecycle', { ...removed, action: 'stop' });
    await applyWrite(hq, 'service_lifecycle', { ...removed, action: 'delete' });
    const after = await expectEqualFigures('current');
    expect(after.revenue.current.total).toBeCloseTo(before.revenue.current.total - 300);
    expect(after.activeServices.current).toBe(before.activeServices.current - 1);
  }, 120_000);
});

import { toShmTime } from '../../../src/sandbox/shm/time.js';
import { DAY_MS } from '../../../src/sandbox/units.js';
import { openBillingSandbox } from '../../support/billing-sandbox.js';
import { getWarningCodes, connectHq } from '../../support/hq.js';

const JUNE = { from: '2020-06-01', to: '2020-06-30' };

describe('business_report', () => {
  test('sums payments, to the second and the kopeck, also from short pages', async () => {
    const { hq, addClient, addPayment } = await openBillingSandbox({ maxPageSize: 2 });
    const payer = addClient();
    addPayment(payer, 0.1, '2020-06-01 00:00:00');
    addPayment(payer, 0.2, '2020-06-01 09:00:00');
    addPayment(addClient(), 500, '2020-06-30 23:59:59', { pay_system_id: 'cryptopay' });
    addPayment(payer, -100, '2020-06-30 10:00:00', { pay_system_id: 'cryptopay' });
    addPayment(payer, 200, '2020-05-31 23:59:59');
    for (const outside of ['2020-04-30 23:59:59', '2020-07-01 00:00:00']) addPayment(payer, 7, outside);
    for (const manualFields of [
      { pay_system_id: null },
      { pay_system_id: 'manual' },
      { pay_system_id: 'manual', comment: { hq_plan: 'p1' } },
    ])
      addPayment(payer, 1000, '2020-06-10 10:00:00', manualFields);

    const { revenue, complete, warnings } = await hq.callTool('business_report', JUNE);
    expect([complete, warnings]).toEqual([true, []]);
    expect(revenue).toMatchObject({
      changePercent: 100.2,
      previous: { total: 200 },
      current: {
        total: 400.3,
        payments: 3,
        refunds: -100,
        payers: 2,
        corrections: { total: 3000, payments: 3 },
        byPaySystem: [
          { paySystem: 'cryptopay', total: 400 },
          { paySystem: 'yookassa', total: 0.3 },
        ],
      },
    });
    expect(revenue.current.byDay).toHaveLength(30);
    expect(revenue.current.byDay[0]).toEqual({ date: '2020-06-01', total: 0.3, payments: 2 });
  });

  test('distinguishes new from renewed clients and lapses from gifts, and counts trials', async () => {
    const { hq, addClient, addWithdrawal, free, month } = await openBillingSandbox();
    const [fresh, returning, gone, gifted, converted, late, tried] = Array.from({ length: 7 }, () =>
      addClient(),
    );
    addWithdrawal(fresh, '2020-06-10', '2020-07-10');
    addWithdrawal(returning, '2019-01-01', '2019-02-01');
    addWithdrawal(returning, '2020-06-15', '2020-07-15');
    addWithdrawal(gone, '2020-05-10', '2020-06-10');
    addWithdrawal(gone, null, null);
    addWithdrawal(gifted, '2020-05-28', '2020-06-28');
    addWithdrawal(gifted, '2020-06-28', '2020-07-03', { total: 0 });
    addWithdrawal(converted, '2020-06-26', '2020-06-29', free);
    addWithdrawal(converted, '2020-07-02', '2020-08-02');
    addWithdrawal(late, '2020-06-01', '2020-06-04', free);
    addWithdrawal(late, '2020-06-20', '2020-07-20');
    addWithdrawal(tried, '2020-05-05', '2020-05-08', free);

    const { clients, trials, activeServices } = await hq.callTool('business_report', JUNE);
    expect(clients).toEqual({
      current: { new: 2, renewed: 1, lapsed: 1 },
      previous: { new: 2, renewed: 0, lapsed: 0 },
    });
    expect(trials).toMatchObject({
      current: { started: 2, ended: 2, converted: 1, undecided: 0, conversionPercent: 50 },
      previous: { ended: 1, conversionPercent: 0 },
    });
    expect(activeServices.byTariff).toEqual([
      { name: 'Tariff 300', service_id: month, current: 4, previous: 2, activeNow: 0 },
    ]);
  });

  test('withholds every figure while a table is incomplete', async () => {
    const { env, addClient, addPayment } = await openBillingSandbox();
    addPayment(addClient(), 100, '2020-06-02 10:00:00');
    const hq = await connectHq({ ...env, HQ_MCP_CALL_TIMEOUT_MS: '2000' });
    hq.shm.interceptSource('GET /admin/user/service/withdraw', () => new Promise(() => {}));
    const report = await hq.callTool('business_report', { ...JUNE, sections: ['cohorts'] });
    expect(report).toMatchObject({ complete: false, as_of: null, revenue: null, mrr: null, cohorts: null });
    expect(getWarningCodes(report)).toContain('read_model_loading');
  });

  test('lists a year by month, and refuses a decade', async () => {
    const { hq } = await openBillingSandbox();
    const { revenue } = await hq.callTool('business_report', { from: '2020-01-01', to: '2020-12-31' });
    expect(revenue.current.byMonth).toHaveLength(12);
    expect(await hq.expectToolError('business_report', { from: '2010-01-01' })).toMatch(/at most 1098 days/);
  });
});

describe('clients_expiring', () => {
  test('answers from the read model until fresh=true, and reloads tables that disagree', async () => {
    const { hq, shm, addClient, addExpiringService } = await openBillingSandbox();
    const countClients = async (args = {}) => (await hq.callTool('clients_expiring', args)).totals?.clients;
    const clientCount = await countClients();
    addExpiringService(addClient());
    expect(await countClients()).toBe(clientCount);
    expect(await countClients({ fresh: true })).toBe(clientCount + 1);

    // This report refreshes the services, but not the clients that they refer to.
    addExpiringService(addClient());
    await hq.callTool('business_report', { fresh: true });
    expect(await countClients()).toBe(clientCount + 2);

    shm.services.listRows().at(-1)!.withdraw_id = 999_999;
    expect(await hq.callTool('clients_expiring', { fresh: true })).toMatchObject({
      complete: false,
      totals: null,
    });
  });

  test('prices each renewal as SHM will', async () => {
    const { hq, addClient, addExpiringService, addWithdrawal, addTariff } = await openBillingSandbox();
    const expected = new Map<number, unknown[]>();
    const addCase = (funds: object, outcome: unknown[], service = {}, lastCharge = {}) => {
      const id = addClient(funds);
      expected.set(id, outcome);
      return [id, addExpiringService(id, service, lastCharge)];
    };
    addCase({ balance: 160 }, ['renews', 160, 0], {}, { cost: 200, discount: 20, total: 160 });
    addCase({ balance: 250 }, ['short', 300, 50], {}, { total: 100, bonus: 200 });
    addCase({ balance: 100, bonus: 100, credit: 100 }, ['renews', 300, 0]);
    addCase({ bonus: 900 }, ['short', 300, 270], {
      service_id: addTariff(1, { config: { limit_bonus_percent: 10 } }),
    });
    addCase({ can_overdraft: 1 }, ['renews', 300, 0]);
    addCase({}, ['short', 300, 300], { service_id: addTariff(3, { pay_in_credit: 1 }) });
    addCase({ block: 1, balance: -20 }, ['short', 300, 320], { service_id: addTariff(2, { deleted: 1 }) });
    addCase({ discount: 10 }, ['short', 450, 450], { next: addTariff(500) }, { cost: 0, total: 0 });
    for (const service of [{ next: -1 }, { next: 777 }, { auto_bill: 0 }])
      addCase({}, ['will_not_renew', 0, 0], service);
    addExpiringService(addCase({ balance: 400 }, ['short', 600, 200])[0]);
    const [gifted, user_service_id] = addCase({}, ['renews', 0, 0]);
    addWithdrawal(gifted, null, null, { user_service_id, total: 0 });
    for (const end of [null, '2099-01-01']) {
      const [prepaid, service] = addCase({}, ['renews', 0, 0]);
      addWithdrawal(prepaid, '2020-06-01', end, { user_service_id: service });
    }
    const absent = [addClient(), addClient()];
    addExpiringService(absent[0], { status: 'BLOCK' });
    addExpiringService(absent[1], { expire: toShmTime(Date.now() + 2 * DAY_MS) });

    const { clients, totals } = await hq.callTool('clients_expiring', { days: 1 });
    const rows = clients.data.filter(({ login }) => login.startsWith('books'));
    expect(new Map(rows.map((row) => [row.user_id, [row.outlook, row.renewalCost, row.shortfall]]))).toEqual(
      expected,
    );
    expect((await hq.callTool('clients_expiring', { days: 1, only_short: true })).clients.items).toBe(
      totals.short,
    );
  });
});

describe('payment_find', () => {
  test.each([
    ['2f1a-77bc', '2F1A-77BC'],
    ['Paid (order 77bc).', '77bc'],
    ['https://pay.example/receipt?id=77bc&lang=en', '77bc'],
  ])('finds a comment of %j by %s, and by no part of it', async (comment, transaction_id) => {
    const { hq, addClient, addPayment } = await openBillingSandbox();
    addPayment(addClient(), 1, '2020-06-10 14:00:00', { comment: { comment } });
    expect((await hq.callTool('payment_find', { transaction_id })).match).toBe('one');
    for (const part of ['77b', '2f1a'])
      expect((await hq.callTool('payment_find', { transaction_id: part })).match).toBe('none');
  });

  test('finds by each criterion, and never reports a near match as a match', async () => {
    const { hq, addClient, addPayment } = await openBillingSandbox();
    const payer = addClient({ block: 1 });
    const keyed = addPayment(payer, 349.5, '2020-06-10 14:00:00', { uniq_key: 'tx_1234' });
    const commented = addPayment(payer, 97, '2020-06-11 00:30:00', {
      pay_system_id: 'yoomoney',
      comment: { object: { id: 777001, card: 'EXAMPLE-saved-card' } },
    });
    const findPaymentIds = async (criteria: object) =>
      (await hq.callTool('payment_find', criteria)).payments.data.map(({ id }) => id);

    expect(await findPaymentIds({ amount: 349.5, date: '10.06.2020' })).toEqual([keyed]);
    expect(await findPaymentIds({ date: '2020-06-10T11:20Z' })).toEqual([keyed]);
    expect(await findPaymentIds({ pay_system: 'YooMoney', ...JUNE })).toEqual([commented]);
    expect(await findPaymentIds({ transaction_id: 'TX_1234' })).toEqual([keyed]);
    for (const part of ['77700', 'tx%', '%'])
      expect(await findPaymentIds({ transaction_id: part })).toEqual([]);

    const found = await hq.callTool('payment_find', { transaction_id: '777001' });
    expect(found).toMatchObject({
      match: 'one',
      payments: { data: [{ id: commented, payer: { blocked: true } }] },
    });
    expect(JSON.stringify(found)).not.toContain('EXAMPLE');
    expect(await hq.callTool('payment_find', { amount: 100, date: '2020-06-10' })).toMatchObject({
      match: 'none',
      nearMatches: { data: [{ id: commented }] },
      next: [],
    });
    expect(await hq.expectToolError('payment_find', {})).toMatch(/at least one of amount, date/);
  });
});

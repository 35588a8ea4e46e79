import { connectHq, type Hq, openHq } from '../support/hq.js';
import { BillingSetup, type ServiceKeys } from '../support/scenario/billing-setup.js';
import { isLive, useSystems } from '../support/systems.js';
import { applyWrite, dropWriteResponses, UNATTENDED, undoWrite } from '../support/writes.js';

const DAY_MS = 86_400_000;
const countDaysBetween = (from: string, to: string) =>
  Math.round((Date.parse(to) - Date.parse(from)) / DAY_MS);

describe.each(isLive ? (['as installed'] as const) : (['2.19.1', '3.0'] as const))(
  'money and services on SHM %s',
  (shmVersion) => {
    const systems = useSystems(shmVersion === 'as installed' ? {} : { shmVersion });
    let hq: Hq;
    let setup: BillingSetup;

    beforeAll(async () => {
      hq = await openHq({ ...systems.env, ...UNATTENDED });
      setup = new BillingSetup(systems.scenario);
    });
    afterAll(() => hq.close());

    const applyAction = (keys: ServiceKeys, action: string, extraArgs = {}) =>
      applyWrite(hq, 'service_lifecycle', { ...keys, action, ...extraArgs });

    /** Captures the raw records, and returns an assertion that only the given columns have changed. */
    async function captureRecords(keys: ServiceKeys) {
      const before = await setup.readRecords(keys);
      const expectChanges = async (service = {}, client = {}) =>
        expect(await setup.readRecords(keys)).toEqual({
          service: { ...before.service, ...service },
          client: { ...before.client, ...client },
        });
      return expectChanges;
    }

    test.each([
      ['balance', 100.1],
      ['balance', -20.5],
      ['bonus', 33.3],
      ['bonus', -5],
    ])('billing_adjust moves the %s by %d, and is undone', async (kind, amount) => {
      const user_id = await setup.createClient();
      const before = await setup.readClientRow(user_id);
      const applied = await applyWrite(hq, 'billing_adjust', {
        user_id,
        kind,
        amount,
        comment: 'за простой',
      });
      expect(await setup.readClientRow(user_id)).toEqual({ ...before, [kind]: amount });
      await undoWrite(hq, applied);
      expect(await setup.readClientRow(user_id)).toEqual(before);
    });

    test('give charges the planned amount', async () => {
      const [user_id, service_id] = await Promise.all([
        setup.createClient({ balance: 200, bonus: 40, discount: 20 }),
        setup.createTariff(300),
      ]);
      const before = await setup.readClientRow(user_id);
      const { plan, result } = await applyWrite(hq, 'service_lifecycle', {
        user_id,
        action: 'give',
        service_id,
      });
      expect([plan.after.expected_charge, plan.stakes.amount, result.state.status]).toEqual([
        240,
        300,
        'ACTIVE',
      ]);
      expect(await setup.readClientRow(user_id)).toEqual({ ...before, balance: 0, bonus: 0 });
    });

    test('an order without funds stays NOT PAID until touch runs with a sufficient balance', async () => {
      const [user_id, service_id] = await Promise.all([
        setup.createClient({ balance: 299 }),
        setup.createTariff(300),
      ]);
      const { plan, result } = await applyWrite(hq, 'service_lifecycle', {
        user_id,
        action: 'give',
        service_id,
      });
      expect([plan.sideEffects[0], result.state.status]).toEqual([
        expect.stringMatching(/1 short.*NOT PAID/),
        'NOT PAID',
      ]);
      await setup.editClient(user_id, { balance: 301 });
      const keys = { user_id, user_service_id: result.user_service_id };
      const expectChanges = await captureRecords(keys);
      await applyAction(keys, 'touch');
      await expectChanges(
        {
          status: 'ACTIVE',
          status_before: 'NOT PAID',
          expire: expect.any(String),
          withdraws: expect.objectContaining({ total: 300 }),
        },
        { balance: 1 },
      );
    });

    test('a bundle costs its own price and that of the children marked pay_always', async () => {
      const [user_id, paid, free] = await Promise.all([
        setup.createClient({ balance: 1000 }),
        setup.createTariff(50, { pay_always: 1 }),
        setup.createTariff(300),
      ]);
      const { version } = await systems.scenario.requestShmRow('GET', '/admin/config/_shm');
      const bundle = setup.createTariff(600, {
        children: [
          { service_id: paid, qnt: 3 },
          { service_id: free, qnt: 1 },
        ],
      });
      // oxlint-disable-next-line jest/no-conditional-expect -- The API of 3.0 cannot make a bundle.
      if (version.startsWith('3.0')) return expect(bundle).rejects.toThrow('must be an object');
      const service_id = await bundle;
      const { plan } = await applyWrite(hq, 'service_lifecycle', { user_id, action: 'give', service_id });
      expect([plan.stakes.amount, (await setup.readClientRow(user_id)).balance]).toEqual([750, 250]);
    });

    test('an order whose response is lost is verified by its marker, or else listed as a candidate', async () => {
      const [user_id, service_id] = await Promise.all([setup.createClient(), setup.createTariff(300)]);
      const lossyHq = await connectHq({ ...systems.env, ...UNATTENDED });
      dropWriteResponses(lossyHq);
      const { verification, result } = await applyWrite(
        lossyHq,
        'service_lifecycle',
        { user_id, action: 'give', service_id },
        ['verified', 'unknown'],
      );
      const [order, ...others] = await systems.scenario.requestShmRows('GET', '/admin/user/service', {
        query: { user_id },
      });
      const { user_service_id, settings } = order;
      expect([others, verification.outcome, result]).toMatchObject(
        settings.hq_plan
          ? [[], 'verified', { user_service_id }]
          : [[], 'unknown', { candidates: [{ user_service_id }] }],
      );
      expect((await applyAction({ user_id, user_service_id }, 'delete')).result.state.status).toBe('REMOVED');
    }, 30_000);

    test('give waits for provisioning', async () => {
      const [user_id, { serviceId }] = await Promise.all([
        setup.createClient({ balance: 100 }),
        systems.scenario.createTariff({ provisioning: 'rejected' }),
      ]);
      const { result } = await applyWrite(
        hq,
        'service_lifecycle',
        { user_id, action: 'give', service_id: serviceId },
        ['verified', 'accepted'],
      );
      await systems.scenario.waitForService(result.user_service_id, 'ACTIVE');
      expect((await setup.readClientRow(user_id)).balance).toBe(0);
    }, 90_000);

    test('stop and activate move only the status, and undo each other', async () => {
      const keys = await setup.createSubscriber(300);
      const expectChanges = await captureRecords(keys);
      const stopped = { status: 'BLOCK', status_before: 'ACTIVE' };
      const running = { status_before: 'BLOCK' };
      const stop = await applyAction(keys, 'stop');
      await expectChanges(stopped);
      await undoWrite(hq, stop);
      await expectChanges(running);
      await setup.postServiceAction(keys, '/stop');
      const activation = await applyAction(keys, 'activate');
      await expectChanges(running);
      await undoWrite(hq, activation);
      await expectChanges(stopped);
    });

    test('expiry settings are changed and undone, one column at a time', async () => {
      const [keys, service_id] = await Promise.all([setup.createSubscriber(1000), setup.createTariff(500)]);
      const expectChanges = await captureRecords(keys);
      for (const [action, extraArgs, columns] of [
        ['schedule_change', { service_id }, { next: service_id }],
        ['change_plan', { service_id, finish_active: 0 }, { next: service_id }],
        ['cancel_at_period_end', {}, { next: -1 }],
        ['set_auto_bill', { auto_bill: 0 }, { auto_bill: 0 }],
      ] as const) {
        const applied = await applyAction(keys, action, extraArgs);
        await expectChanges(columns);
        await undoWrite(hq, applied);
        await expectChanges();
      }
      for (const next of [service_id, -1]) {
        await setup.postServiceAction(keys, '', { next });
        const cancelled = await applyAction(keys, 'cancel_scheduled_change');
        await expectChanges({ next: 0 });
        await undoWrite(hq, cancelled);
        await expectChanges({ next });
      }
    });

    test.each([
      [500, 'ACTIVE', 0, 200],
      [499, 'BLOCK', 499, -300],
    ])(
      'change_plan with an initial balance of %d leaves the service %s',
      async (initialBalance, status, balance, charge) => {
        const [keys, service_id] = await Promise.all([
          setup.createSubscriber(initialBalance),
          setup.createTariff(500),
        ]);
        const before = await setup.readRecords(keys);
        const { plan } = await applyAction(keys, 'change_plan', { service_id, finish_active: 1 });
        expect([plan.after.status, plan.after.expected_charge, plan.stakes.amount]).toEqual([
          status,
          charge,
          500,
        ]);
        const { client, service } = await setup.readRecords(keys);
        expect(client).toEqual({ ...before.client, balance });
        const { created, auto_bill, settings, next, parent } = before.service;
        expect(service).toMatchObject({ service_id, status, created, auto_bill, settings, next, parent });
      },
    );

    test('change_plan on a stopped service moves no money before its expiry', async () => {
      const [keys, service_id] = await Promise.all([setup.createSubscriber(1000), setup.createTariff(500)]);
      await setup.postServiceAction(keys, '/stop');
      const before = await setup.readRecords(keys);
      await applyAction(keys, 'change_plan', { service_id, finish_active: 1 });
      expect(await setup.readRecords(keys)).toMatchObject({
        client: before.client,
        service: { service_id, status: 'BLOCK', expire: before.service.expire },
      });
    });

    test.each(['touch', 'activate'])(
      '%s renews at the overridden cost, not the catalogue one',
      async (action) => {
        const keys = await setup.createOverdueService(1500, { cost: 700 });
        if (action === 'activate') await setup.postServiceAction(keys, '/stop');
        const before = await setup.readRecords(keys);
        expect((await applyAction(keys, action)).plan.stakes.amount).toBe(700);
        const { client, service } = await setup.readRecords(keys);
        expect(client).toEqual({ ...before.client, balance: 100 });
        expect([service.status, countDaysBetween(before.service.expire, service.expire)]).toEqual([
          'ACTIVE',
          30,
        ]);
      },
    );

    test('touch follows what was scheduled, and blocks without funds', async () => {
      const [changing, ending, unfunded, service_id] = await Promise.all([
        setup.createOverdueService(800),
        setup.createOverdueService(300),
        setup.createOverdueService(300),
        setup.createTariff(500),
      ]);
      await Promise.all([
        setup.postServiceAction(changing, '', { next: service_id }),
        setup.postServiceAction(ending, '', { next: -1 }),
      ]);
      expect(await applyAction(changing, 'touch')).toMatchObject({
        plan: { stakes: { amount: 500 } },
        result: { state: { service_id, status: 'ACTIVE' } },
      });
      expect((await applyAction(ending, 'touch')).result.state.status).toBe('REMOVED');
      expect((await applyAction(unfunded, 'touch')).result.state.status).toBe('BLOCK');
    });

    test('touch starts a period that was paid in advance, and charges nothing', async () => {
      const keys = await setup.createOverdueService(300);
      await setup.addPrepaidPeriod(keys);
      const { plan, result } = await applyAction(keys, 'touch');
      expect([plan.stakes, result.state.status]).toEqual([{ users: 1 }, 'ACTIVE']);
      const { client, service } = await setup.readRecords(keys);
      expect([client.balance, Date.parse(service.expire) > Date.now() + DAY_MS]).toEqual([0, true]);
    });

    test('delete refunds the planned amount', async () => {
      const keys = await setup.createSubscriber(300, { bonus: 40 });
      await setup.postServiceAction(keys, '/stop');
      const expectChanges = await captureRecords(keys);
      expect((await applyAction(keys, 'delete')).plan.after.expected_charge).toBe(-300);
      const removed = {
        status: 'REMOVED',
        status_before: 'BLOCK',
        expire: expect.any(String),
        withdraws: expect.objectContaining({ total: 0, bonus: 0 }),
      };
      await expectChanges(removed, { balance: 300, bonus: 40 });
    });

    test('service_grant_days has no immediate effect, and the free days start at expiry', async () => {
      const [running, overdue] = await Promise.all([
        setup.createSubscriber(300),
        setup.createOverdueService(300),
      ]);
      const expectChanges = await captureRecords(running);
      const before = await setup.readRecords(overdue);
      const user_service_ids = [running.user_service_id, overdue.user_service_id];
      const { plan } = await applyWrite(hq, 'service_grant_days', { user_service_ids, days: 40 });
      expect(plan.stakes).toEqual({ amount: 800, users: 2 });
      await expectChanges();

      expect((await applyAction(overdue, 'touch')).plan.stakes.amount).toBeUndefined();
      const { client, service } = await setup.readRecords(overdue);
      expect(client).toEqual(before.client);
      expect([
        service.status,
        countDaysBetween(before.service.expire, service.expire),
        service.withdraws.cost,
      ]).toEqual(['ACTIVE', 40, 300]);
    });
  },
);

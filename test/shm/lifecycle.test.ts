import { connectHq, type Hq } from '../support/hq.js';
import { BillingSetup, type ServiceKeys } from '../support/scenario/billing-setup.js';
import { Scenario } from '../support/scenario/scenario.js';
import { useSandbox } from '../support/systems.js';
import {
  applyWrite,
  dropWriteResponses,
  createPlan,
  RW,
  discardWrites,
  UNATTENDED,
} from '../support/writes.js';

const TOOL = 'service_lifecycle';
const sandbox = useSandbox();
let scenario: Scenario;
let setup: BillingSetup;
let hq: Hq;

beforeEach(async () => {
  scenario = new Scenario(sandbox.env);
  setup = new BillingSetup(scenario);
  hq = await connectHq({ ...sandbox.env, ...UNATTENDED });
});

const getActionError = (keys: object, action: string, more = {}) =>
  hq.expectToolError(TOOL, { ...keys, action, ...more });
const getSideEffects = async (keys: object, action: string, more = {}) =>
  (await createPlan(hq, TOOL, { ...keys, action, ...more })).sideEffects.join(' ');
const createRefundArguments = (keys: ServiceKeys) => ({ ...keys, comment: 'outage' });
const createGrantArguments = ({ user_service_id }: ServiceKeys, days = 5) => ({
  user_service_ids: [user_service_id],
  days,
});

async function stopService(service: Promise<ServiceKeys>) {
  await setup.postServiceAction(await service, '/stop');
  return service;
}

describe('service_lifecycle refuses', () => {
  test('arguments that the action lacks or does not take', async () => {
    const keys = await setup.createSubscriber(300);
    expect(await getActionError(keys, 'give', { service_id: 1 })).toContain(
      'give does not take user_service_id',
    );
    expect(await getActionError(keys, 'change_plan', { service_id: 1 })).toContain(
      'change_plan needs finish_active',
    );
    expect(await getActionError(keys, 'set_auto_bill')).toContain('needs auto_bill');
    expect(await getActionError(keys, 'schedule_change', { service_id: -1 })).toContain('(invalid_input)');
  });

  test("another client's service, as do the refund and the grant", async () => {
    const foreign = { ...(await setup.createSubscriber(300)), user_id: await setup.createClient() };
    expect(await getActionError(foreign, 'stop')).toContain('(target_not_found)');
    expect(await hq.expectToolError('billing_refund_service', createRefundArguments(foreign))).toContain(
      '(target_not_found)',
    );
    expect(
      await hq.expectToolError('service_grant_days', {
        ...createGrantArguments(foreign),
        user_id: foreign.user_id,
      }),
    ).toContain('(target_not_found)');
  });

  test('what SHM would accept with 200 and ignore', async () => {
    const [active, unpaid] = await Promise.all([setup.createSubscriber(300), setup.createSubscriber(0)]);
    expect(await getActionError(active, 'activate')).toContain('is ACTIVE');
    expect(await getActionError(active, 'delete')).toContain('Stop it first');
    expect(await getActionError(active, 'touch')).toContain('(no_change)');
    expect(await getActionError(active, 'cancel_scheduled_change')).toContain('(no_change)');
    expect(await getActionError(active, 'set_auto_bill', { auto_bill: 1 })).toContain('(no_change)');
    expect(await getActionError(unpaid, 'stop')).toContain('is NOT PAID');
    expect(await getActionError(unpaid, 'touch')).toContain('300 short');
  });

  test('a tariff that is unknown, deleted or the present one', async () => {
    const [keys, deleted] = await Promise.all([
      setup.createSubscriber(300),
      setup.createTariff(1, { deleted: 1 }),
    ]);
    const { service_id } = (await setup.readRecords(keys)).service;
    expect(await getActionError(keys, 'schedule_change', { service_id: 99_999 })).toContain(
      '(target_not_found)',
    );
    expect(await getActionError(keys, 'schedule_change', { service_id: deleted })).toContain('is deleted');
    expect(await getActionError(keys, 'change_plan', { service_id, finish_active: 1 })).toContain(
      '(no_change)',
    );
  });

  test('an activation that SHM cannot renew', async () => {
    const keys = await stopService(setup.createOverdueService(300));
    await setup.postServiceAction(keys, '', { next: await setup.createTariff(500) });
    expect(await getActionError(keys, 'activate')).toContain('500 short');
    await setup.postServiceAction(keys, '', { next: 99_999 });
    expect(await getActionError(keys, 'activate')).toContain('does not exist');
    await setup.postServiceAction(keys, '', { next: -1 });
    expect(await getActionError(keys, 'activate')).toContain('set to end');
  });

  test('a change that would end the paid time and keep the tariff', async () => {
    const keys = await setup.createSubscriber(1000, {}, { config: { no_auto_renew: 1 } });
    expect(
      await getActionError(keys, 'change_plan', {
        service_id: await setup.createTariff(1),
        finish_active: 1,
      }),
    ).toContain('without changing');
  });

  test('a plan whose outcome has changed', async () => {
    const [keys, service_id] = await Promise.all([setup.createSubscriber(500), setup.createTariff(500)]);
    const { plan_id } = await createPlan(hq, TOOL, {
      ...keys,
      action: 'change_plan',
      service_id,
      finish_active: 1,
    });
    await setup.editClient(keys.user_id, { balance: 0 });
    expect(await hq.expectToolError('ops_confirm', { plan_id })).toContain('(state_changed)');
  });

  test('to undo a scheduled change that has happened', async () => {
    const [keys, service_id] = await Promise.all([setup.createOverdueService(800), setup.createTariff(500)]);
    const { plan_id } = await applyWrite(hq, TOOL, { ...keys, action: 'schedule_change', service_id });
    await setup.postServiceAction(keys, '/touch');
    expect(await hq.expectToolError('ops_undo', { plan_id })).toContain('(not_reversible)');
  });
});

describe('the amount cap counts', () => {
  test('children that fall due with their parent, by quantity', async () => {
    const child = await setup.createTariff(50, { pay_always: 1, period: 0 });
    const keys = await setup.createOverdueService(2000, {}, { children: [{ service_id: child, qnt: 4 }] });
    const { plan: createdPlan } = await applyWrite(hq, TOOL, { ...keys, action: 'touch' });
    expect([createdPlan.stakes.amount, (await setup.readClientRow(keys.user_id)).balance]).toEqual([
      500, 1000,
    ]);
    expect(await getActionError({ ...keys, user_service_id: keys.user_service_id + 1 }, 'stop')).toContain(
      'child service',
    );
  });

  test('a refund, a deferred charge and the value of free days', async () => {
    const capped = await connectHq({ ...sandbox.env, ...UNATTENDED, HQ_MCP_MAX_OP_AMOUNT: '299' });
    const [active, idle, service_id] = await Promise.all([
      setup.createSubscriber(300),
      stopService(setup.createSubscriber(300)),
      setup.createTariff(300),
    ]);
    for (const [tool, args] of [
      [TOOL, { ...idle, action: 'delete' }],
      [TOOL, { ...active, action: 'schedule_change', service_id }],
      ['billing_refund_service', createRefundArguments(active)],
      ['service_grant_days', createGrantArguments(active, 30)],
    ] as const)
      expect(await capped.expectToolError(tool, args)).toContain('300, is over the cap');
    await createPlan(capped, TOOL, { ...idle, action: 'activate' });
  });

  test('nothing that cannot be established', async () => {
    const service_id = await setup.createTariff(1, { children: [{ service_id: 99_999 }] });
    expect(await getActionError({ user_id: await setup.createClient() }, 'give', { service_id })).toContain(
      'cannot be established',
    );
  });
});

describe('a plan states', () => {
  test('that a payment would reactivate a stopped service, unless auto_bill is off', async () => {
    const keys = await setup.createSubscriber(300);
    expect(await getSideEffects(keys, 'stop')).toMatch(/later payment or bonus reactivates.*No BLOCK event/);
    await setup.postServiceAction(keys, '', { auto_bill: 0 });
    expect(await getSideEffects(keys, 'stop')).not.toContain('reactivates');
    expect(await getSideEffects(keys, 'cancel_at_period_end')).toContain('auto_bill is off');
  });

  test('that a change will block, counting credit and the limit on bonus', async () => {
    const keys = await setup.createSubscriber(300, { credit: 100 });
    await setup.editClient(keys.user_id, { bonus: 1000 });
    const getChangeSideEffects = async (config: object) =>
      getSideEffects(keys, 'change_plan', {
        service_id: await setup.createTariff(1000, { config }),
        finish_active: 1,
      });
    expect(await getChangeSideEffects({ limit_bonus_percent: 50 })).toMatch(/100 short.*will be blocked/);
    expect(await getChangeSideEffects({})).not.toContain('short');
  });

  test('that free days stack, and that a scheduled change loses them', async () => {
    const keys = await setup.createSubscriber(300);
    const granted = await applyWrite(hq, 'service_grant_days', createGrantArguments(keys));
    expect(await hq.expectToolError('ops_undo', { plan_id: granted.plan_id })).toContain('(not_reversible)');
    expect(
      (await createPlan(hq, 'service_grant_days', createGrantArguments(keys, 6))).sideEffects[0],
    ).toContain('on top');
    expect(
      await getSideEffects(keys, 'schedule_change', { service_id: await setup.createTariff(1) }),
    ).toContain('will never start');
  });

  test('that approval is required for whatever deletes a service, and nothing else', async () => {
    const guarded = await connectHq({ ...sandbox.env, ...RW });
    const [active, idle, ending] = await Promise.all([
      setup.createSubscriber(300),
      stopService(setup.createSubscriber(300)),
      setup.createOverdueService(300),
    ]);
    const needsApproval = async (keys: ServiceKeys, action: string) =>
      (await createPlan(guarded, TOOL, { ...keys, action })).approval?.waiting ?? false;
    expect([
      await needsApproval(active, 'stop'),
      await needsApproval(active, 'cancel_at_period_end'),
      await needsApproval(ending, 'touch'),
    ]).toEqual([false, false, false]);
    expect([
      await needsApproval(idle, 'delete'),
      await needsApproval(ending, 'cancel_at_period_end'),
    ]).toEqual([true, true]);
    await setup.postServiceAction(ending, '', { next: -1 });
    expect(await needsApproval(ending, 'touch')).toBe(true);
  });
});

test('billing_refund_service refuses a period without cash, and one that SHM returned in full', async () => {
  const [unpaid, byBonus, returned] = await Promise.all([
    setup.createSubscriber(0),
    setup.createSubscriber(0, { bonus: 300 }),
    stopService(setup.createSubscriber(300, {}, { config: { allow_return_full_wd: 1 } })),
  ]);
  await applyWrite(hq, TOOL, { ...returned, action: 'delete' });
  expect(await hq.expectToolError('billing_refund_service', createRefundArguments(unpaid))).toContain(
    'no paid period',
  );
  expect(await hq.expectToolError('billing_refund_service', createRefundArguments(byBonus))).toContain(
    'No cash',
  );
  expect(await hq.expectToolError('billing_refund_service', createRefundArguments(returned))).toContain(
    'refunded before',
  );
});

test('service_grant_days refuses the whole list, naming each service whose days would not start', async () => {
  const all = await Promise.all([
    setup.createSubscriber(300),
    stopService(setup.createSubscriber(300)),
    setup.createSubscriber(300),
    setup.createSubscriber(300),
  ]);
  await Promise.all([
    setup.postServiceAction(all[2], '', { next: -1 }),
    setup.postServiceAction(all[3], '', { auto_bill: 0 }),
  ]);
  const ids = all.map(({ user_service_id }) => user_service_id);
  expect(await hq.expectToolError('service_grant_days', { user_service_ids: ids, days: 5 })).toContain(
    `service ${ids[1]} (not ACTIVE); ${ids[2]} (a scheduled change or end would skip the days); ${ids[3]} (auto_bill is off)`,
  );
});

describe('each write', () => {
  const createStepArguments =
    (service: () => Promise<ServiceKeys>, action: string, more = async () => ({})) =>
    async () => ({ ...(await service()), action, ...(await more()) });
  const createActiveService = () => setup.createSubscriber(1000);
  const createTariffArguments = async () => ({ service_id: await setup.createTariff(100) });
  const WRITES: [string, string, () => Promise<object>][] = [
    [
      'give',
      TOOL,
      async () => ({
        user_id: await setup.createClient({ balance: 100 }),
        action: 'give',
        ...(await createTariffArguments()),
      }),
    ],
    ['touch', TOOL, createStepArguments(() => setup.createOverdueService(1000), 'touch')],
    [
      'change_plan',
      TOOL,
      createStepArguments(createActiveService, 'change_plan', async () => ({
        ...(await createTariffArguments()),
        finish_active: 1,
      })),
    ],
    [
      'schedule_change',
      TOOL,
      createStepArguments(createActiveService, 'schedule_change', createTariffArguments),
    ],
    ['stop', TOOL, createStepArguments(createActiveService, 'stop')],
    ['activate', TOOL, createStepArguments(() => stopService(createActiveService()), 'activate')],
    ['delete', TOOL, createStepArguments(() => stopService(createActiveService()), 'delete')],
    ['a refund', 'billing_refund_service', async () => createRefundArguments(await createActiveService())],
    ['a grant', 'service_grant_days', async () => createGrantArguments(await createActiveService())],
  ];

  test.each(WRITES)(
    '%s is verified when its response is dropped, and is not resent',
    async (_name, tool, args) => {
      dropWriteResponses(hq);
      await applyWrite(hq, tool, await args());
      expect(hq.listWrites()).toHaveLength(1);
    },
  );

  test.each(WRITES.slice(1))(
    '%s is not_applied when SHM returns 200 and does nothing',
    async (_name, tool, args) => {
      discardWrites(hq, 200);
      await applyWrite(hq, tool, await args(), ['not_applied']);
      expect(hq.listWrites()).toHaveLength(1);
    },
  );

  test.each([
    [true, 'verified'],
    [false, 'unknown'],
  ])(
    "give is distinguished from the client's own order of the same tariff (it arrived: %s)",
    async (arrives, outcome) => {
      const [user_id, service_id] = await Promise.all([setup.createClient(), setup.createTariff(100)]);
      const [tap] = hq.taps;
      let concurrentOrder: ServiceKeys | undefined;
      tap.interceptor = async (request, pass) => {
        if (!tap.writes.includes(request)) return pass();
        concurrentOrder = await setup.orderService(user_id, service_id);
        if (arrives) await pass();
        return undefined;
      };
      const { result } = await applyWrite(hq, TOOL, { user_id, action: 'give', service_id }, [outcome]);
      expect(result.user_service_id).toBe(arrives ? concurrentOrder!.user_service_id + 1 : null);
    },
    20_000,
  );

  test('a refusal after an accepted request does not prove that nothing happened', async () => {
    const user_service_ids = [
      (await createActiveService()).user_service_id,
      (await createActiveService()).user_service_id,
    ];
    hq.shm.interceptor = async (request, pass) => {
      if (hq.shm.writes[0] === request) return { status: 200, body: '{"data":[]}' };
      return hq.shm.writes[1] === request ? { status: 400, body: '{"error":"no","status":400}' } : pass();
    };
    await applyWrite(hq, 'service_grant_days', { user_service_ids, days: 5 }, ['unknown']);
    expect(hq.listWrites()).toHaveLength(2);
  });

  test('a grant that SHM refuses halfway names who is missing', async () => {
    const user_service_ids = [
      (await createActiveService()).user_service_id,
      (await createActiveService()).user_service_id,
    ];
    const [tap] = hq.taps;
    tap.interceptor = async (request, pass) =>
      tap.writes[1] === request ? { status: 400, body: '{"error":"no","status":400}' } : pass();
    const { result } = await applyWrite(hq, 'service_grant_days', { user_service_ids, days: 5 }, ['partial']);
    expect(result.missing).toEqual([user_service_ids[1]]);
  });
});

import { connectHq, type Hq, openHq } from '../support/hq.js';
import { BillingSetup } from '../support/scenario/billing-setup.js';
import { generateUniqueName } from '../support/scenario/scenario.js';
import { SHM_VERSIONS, useSystems } from '../support/systems.js';
import { applyWrite, createPlan, dropWriteResponses, RW, UNATTENDED, undoWrite } from '../support/writes.js';

describe.each(SHM_VERSIONS)('payment_record on SHM %s', (shmVersion) => {
  const systems = useSystems({ shmVersion, clients: 0 });
  let hq: Hq;
  let setup: BillingSetup;
  beforeAll(async () => {
    hq = await openHq({ ...systems.env, ...UNATTENDED });
    setup = new BillingSetup(systems.scenario);
  });
  afterEach(() => hq.taps.forEach((tap) => (tap.interceptor = undefined)));
  afterAll(() => hq.close());

  const readBalance = async ({ shm_user_id }) => (await setup.readClientRow(shm_user_id)).balance;
  const createArguments = async () => ({
    shm_user_id: await setup.createClient(),
    kind: 'payment',
    transaction_id: `tx-${generateUniqueName()}`,
    amount: 250.5,
    pay_system: generateUniqueName(),
  });
  const sendCallback = ({ shm_user_id, transaction_id, amount, pay_system }, columns = {}) =>
    systems.scenario.requestShmRow('PUT', '/admin/user/payment', {
      body: {
        user_id: shm_user_id,
        money: amount,
        pay_system_id: pay_system,
        uniq_key: transaction_id,
        comment: { object: { id: transaction_id } },
        ...columns,
      },
    });

  test('a person approves it only where SHM cannot recognise a late callback', async () => {
    const attended = await connectHq({ ...systems.env, ...RW });
    const { sideEffects, approval } = await createPlan(attended, 'payment_record', await createArguments());
    expect(approval?.rules).toEqual(
      sideEffects.join().includes('SHM 3 does not store') ? ['unpredictable'] : undefined,
    );
  });

  test('a payment and its refund are entered once each, and revenue is their difference', async () => {
    const payment = await createArguments();
    const refund = { ...payment, kind: 'refund', amount: 50, pay_system: undefined };
    await applyWrite(hq, 'payment_record', payment);
    await applyWrite(hq, 'payment_record', refund);
    expect(await readBalance(payment)).toBe(200.5);

    const otherClient = { shm_user_id: await setup.createClient() };
    const otherSpelling = { transaction_id: ` ${payment.transaction_id.toUpperCase()} `, amount: 9 };
    for (const args of [payment, refund, { ...payment, ...otherClient }, { ...payment, ...otherSpelling }])
      expect(await hq.expectToolError('payment_record', args)).toContain('is already in SHM');
    const { revenue } = await hq.callTool('business_report', { fresh: true });
    expect(revenue.current.byPaySystem).toContainEqual({
      paySystem: payment.pay_system,
      total: 200.5,
      payments: 1,
    });
  });

  test('undo restores the balance, and the transaction can then be entered correctly', async () => {
    const payment = await createArguments();
    const applied = await applyWrite(hq, 'payment_record', payment);
    const refunded = await applyWrite(hq, 'payment_record', { ...payment, kind: 'refund' });
    expect(await hq.expectToolError('ops_undo', { plan_id: applied.plan_id })).toContain(
      'undo the refund first',
    );
    await undoWrite(hq, refunded);
    expect(await readBalance(payment)).toBe(250.5);
    await undoWrite(hq, applied);
    expect(await readBalance(payment)).toBe(0);

    dropWriteResponses(hq);
    const pay_system = payment.pay_system.toUpperCase();
    const { plan } = await applyWrite(hq, 'payment_record', { ...payment, amount: 205, pay_system });
    expect([await readBalance(payment), plan.after.pay_system]).toEqual([205, payment.pay_system]);
  });

  test('a late callback is ignored, or the plan says that SHM would enter it again', async () => {
    const payment = await createArguments();
    const { plan } = await applyWrite(hq, 'payment_record', payment);
    await sendCallback(payment);
    const isWarned = plan.sideEffects.join().includes('SHM 3 does not store');
    expect(await readBalance(payment)).toBe(isWarned ? 501 : 250.5);
  });

  test('a callback between the plan and its confirmation refuses the plan', async () => {
    const payment = await createArguments();
    const { plan_id } = await createPlan(hq, 'payment_record', payment);
    await sendCallback(payment);
    expect(await hq.expectToolError('ops_confirm', { plan_id })).toContain('is already in SHM');
    expect(await readBalance(payment)).toBe(250.5);
  });

  test('the plan forecasts the service that the payment starts', async () => {
    const keys = await setup.createSubscriber(0);
    const payment = { ...(await createArguments()), shm_user_id: keys.user_id, amount: 320 };
    const { plan } = await applyWrite(hq, 'payment_record', payment);
    await systems.scenario.waitForService(keys.user_service_id, 'ACTIVE');
    expect([plan.after.expected_charge, await readBalance(payment)]).toEqual([300, 20]);
  });

  test('a manual entry that names the transaction must be reversed first', async () => {
    const payment = await createArguments();
    await sendCallback(payment, { pay_system_id: 'manual', uniq_key: undefined });
    expect(await hq.expectToolError('payment_record', payment)).toContain('manual entry');
    await sendCallback(payment, { pay_system_id: 'manual', uniq_key: undefined, money: -payment.amount });
    await applyWrite(hq, 'payment_record', payment);
    expect(await readBalance(payment)).toBe(250.5);
  });

  test('invalid requests are refused', async () => {
    const payment = await createArguments();
    await sendCallback(payment);
    const transaction_id = `tx-${generateUniqueName()}`;
    for (const [overrides, message] of [
      [{ kind: 'refund', amount: 251 }, 'amount=251 exceeds'],
      [{ kind: 'refund', pay_system: 'other' }, 'pay_system=other differs'],
      [{ kind: 'refund', transaction_id }, 'has no gateway payment'],
      [{ kind: 'refund', shm_user_id: await setup.createClient() }, 'has no gateway payment'],
      [{ transaction_id, pay_system: 'Manual' }, 'must name the gateway'],
      [{ transaction_id, pay_system: undefined }, 'must name the gateway'],
      [{ transaction_id, amount: 1.005 }, 'two decimal places'],
      [{ transaction_id, amount: 1e6 }, 'cap_exceeded'],
    ] as const)
      expect(await hq.expectToolError('payment_record', { ...payment, ...overrides })).toContain(message);
  });
});

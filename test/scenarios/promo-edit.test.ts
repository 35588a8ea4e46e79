import { connectHq, type Hq, openHq } from '../support/hq.js';
import { BillingSetup } from '../support/scenario/billing-setup.js';
import { generateUniqueName } from '../support/scenario/scenario.js';
import { SHM_VERSIONS, useSystems } from '../support/systems.js';
import { applyWrite, createPlan, dropWriteResponses, RW, UNATTENDED, undoWrite } from '../support/writes.js';

const YEAR = new Date().getFullYear() + 2;

describe.each(SHM_VERSIONS)('promo_edit on SHM %s', (shmVersion) => {
  const systems = useSystems({ shmVersion, clients: 0 });
  let hq: Hq;
  let setup: BillingSetup;
  beforeAll(async () => {
    hq = await openHq({ ...systems.env, ...UNATTENDED });
    setup = new BillingSetup(systems.scenario);
  });
  afterEach(() => hq.taps.forEach((tap) => (tap.interceptor = undefined)));
  afterAll(() => hq.close());

  async function createTemplate(data = "{{ user.add_bonus(50, 'promo') }}") {
    const id = generateUniqueName();
    await systems.scenario.requestShm('PUT', '/admin/template', { body: { id, data } });
    return id;
  }
  const readCodes = (template_id: string) =>
    systems.scenario.requestShmRows('GET', '/admin/promo', { query: { filter: { template_id } } });

  test('a reusable code is named, limited, extended and disabled, and each step is undone', async () => {
    const template_id = await createTemplate('Done! {{ user.add_bonus( promo.settings.amount ) }}');
    const code = generateUniqueName().toUpperCase();
    const args = { action: 'create', template_id, code, uses: 10, amount: 70, expire: `31.01.${YEAR}` };
    const created = await applyWrite(hq, 'promo_edit', args);
    expect([created.plan.after.max_cost, created.plan.stakes.amount]).toEqual([700, 700]);
    expect(created.plan.sideEffects[0]).toContain('cannot redeem codes');
    const [row] = await readCodes(template_id);
    expect(row).toMatchObject({
      id: code,
      expire: `${YEAR}-01-31 23:59:59`,
      settings: { reusable: 1, quantity: 10, status: 1, amount: 70 },
    });
    expect(await hq.expectToolError('promo_edit', { ...args, code: code.toLowerCase() })).toContain(
      'already exists',
    );

    for (const [edit, amount, settings, columns] of [
      [{ action: 'update', uses: 15 }, 350, { quantity: 15 }, {}],
      [{ action: 'update', expire: `${YEAR}-02-28` }, 700, {}, { expire: `${YEAR}-02-28 23:59:59` }],
      [{ action: 'disable' }, 0, { status: 0 }, {}],
    ] as const) {
      const applied = await applyWrite(hq, 'promo_edit', { ...edit, code: code.toLowerCase() });
      expect(applied.plan.stakes.amount ?? 0).toBe(amount);
      expect(await readCodes(template_id)).toEqual([
        { ...row, ...columns, settings: { ...row.settings, ...settings } },
      ]);
      await undoWrite(hq, applied);
      expect(await readCodes(template_id)).toEqual([row]);
    }
  });

  test('single-use codes are found after a lost response, and undo disables them', async () => {
    const template_id = await createTemplate();
    dropWriteResponses(hq);
    const created = await applyWrite(hq, 'promo_edit', { action: 'create', template_id, count: 3 });
    const codes = (await readCodes(template_id)).map(({ id }) => id);
    expect([codes.length, new Set(created.result.codes)]).toEqual([3, new Set(codes)]);
    expect(created.plan.after.max_cost).toBe(150);
    hq.taps.forEach((tap) => (tap.interceptor = undefined));
    await undoWrite(hq, created);
    expect((await readCodes(template_id)).map(({ settings }) => settings.status)).toEqual([0, 0, 0]);
  });

  test('a client gets one personal code, whose expiry is set and undone', async () => {
    const [template_id, shm_user_id] = [await createTemplate(), await setup.createClient()];
    const args = { action: 'create', template_id, shm_user_id };
    await applyWrite(hq, 'promo_edit', args);
    const rows = await readCodes(template_id);
    expect(rows).toMatchObject([{ user_id: shm_user_id, expire: null }]);
    expect(await hq.expectToolError('promo_edit', args)).toContain('already has');
    await undoWrite(
      hq,
      await applyWrite(hq, 'promo_edit', { action: 'update', shm_user_id, expire: `${YEAR}-01-01` }),
    );
    expect(await readCodes(template_id)).toEqual(rows);
  });

  test('a discount stays with a renewed service after its undo, as the plan says', async () => {
    const keys = await setup.createOverdueService(1000);
    const before = await setup.readClientRow(keys.user_id);
    const applied = await applyWrite(hq, 'promo_edit', {
      action: 'discount',
      shm_user_id: keys.user_id,
      percent: 20,
    });
    expect(await setup.readClientRow(keys.user_id)).toEqual({ ...before, discount: 20 });
    expect(applied.plan.stakes.amount).toBe(180);
    await setup.renewNow(keys);
    const { plan } = await undoWrite(hq, applied);
    expect(await setup.readClientRow(keys.user_id)).toMatchObject({
      discount: 0,
      balance: before.balance - 240,
    });
    expect(plan.sideEffects.join()).toContain(`Service ${keys.user_service_id} keeps the discount`);
  });

  test('an unknown cost and a steep discount need a person', async () => {
    const attended = await connectHq({ ...systems.env, ...RW });
    const listRules = async (args: object) =>
      (await createPlan(attended, 'promo_edit', args)).approval?.rules;
    expect(await listRules({ action: 'create', template_id: await createTemplate() })).toBeUndefined();
    for (const data of [
      '{{ user.add_bonus(5) }}{{ user.set(discount = 100) }}',
      '{{ user.add_bonus(5 * 1000) }}',
    ])
      expect(await listRules({ action: 'create', template_id: await createTemplate(data) })).toEqual([
        'unpredictable',
      ]);
    const discount = { action: 'discount', shm_user_id: await setup.createClient() };
    expect(await listRules({ ...discount, percent: 30 })).toBeUndefined();
    expect(await listRules({ ...discount, percent: 31 })).toEqual(['unpredictable']);
  });

  test('invalid requests are refused', async () => {
    const create = { action: 'create', template_id: await createTemplate() };
    for (const [args, message] of [
      [{ ...create, template_id: 'absent' }, 'no such template'],
      [{ ...create, amount: 10 }, 'always gives 50'],
      [{ ...create, count: 2, uses: 5 }, 'does not take uses'],
      [{ ...create, code: 'A B/C' }, 'must match'],
      [{ ...create, expire: '2020-01-01' }, 'in the past'],
      [{ ...create, uses: 100_000 }, 'cap_exceeded'],
      [{ action: 'disable', code: 'absent' }, 'does not exist'],
      [{ action: 'disable' }, 'shm_user_id'],
    ] as const)
      expect(await hq.expectToolError('promo_edit', args)).toContain(message);
  });
});

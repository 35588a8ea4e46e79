import { connectHq, type Hq, openHq } from '../support/hq.js';
import { runPlannedJob, startJobRunner } from '../support/jobs.js';
import { BillingSetup } from '../support/scenario/billing-setup.js';
import { buildPanelTemplate, createLocalTariff } from '../support/scenario/local-templates.js';
import { generateUniqueName } from '../support/scenario/scenario.js';
import { SHM_VERSIONS, useSystems } from '../support/systems.js';
import { applyWrite, createPlan, dropWriteResponses, RW, UNATTENDED, undoWrite } from '../support/writes.js';

describe.each(SHM_VERSIONS)('tariff_edit on SHM %s', (shmVersion) => {
  const systems = useSystems({ shmVersion, clients: 0 });
  let hq: Hq;
  let setup: BillingSetup;
  beforeAll(async () => {
    hq = await openHq({ ...systems.env, ...UNATTENDED });
    setup = new BillingSetup(systems.scenario);
  });
  afterEach(() => hq.taps.forEach((tap) => (tap.interceptor = undefined)));
  afterAll(() => hq.close());

  const readTariff = (service_id: number) =>
    systems.scenario.requestShmRow('GET', '/admin/service', { query: { service_id } });

  test('create copies the other settings without showing them, and undo deletes the copy', async () => {
    const config = { no_money_back: 1, token: 'EXAMPLE-tariff-secret' };
    const like = await setup.createTariff(300, {
      config,
      no_discount: 1,
      allow_to_order: 1,
      descr: 'Быстрый',
    });
    await setup.editTariff(like, { next: like });
    const fields = { name: `Год ${generateUniqueName()}`, cost: 2999.9, period: 12 };
    dropWriteResponses(hq);
    const applied = await applyWrite(hq, 'tariff_edit', { action: 'create', like, ...fields });
    const { service_id } = applied.result;
    const expected = { ...(await readTariff(like)), ...fields, service_id, next: 0 };
    expect(await readTariff(service_id)).toEqual(expected);
    expect(JSON.stringify(applied)).not.toContain(config.token);
    expect(applied.plan.after).toMatchObject({ provisioning: 'none', period_days: 360 });
    expect(await hq.expectToolError('tariff_edit', { action: 'create', like, ...fields })).toContain(
      'no_change',
    );

    await undoWrite(hq, applied);
    expect(await readTariff(service_id)).toEqual({ ...expected, allow_to_order: 0, deleted: 1 });
  });

  test('update and retire change only their columns, and are undone', async () => {
    const service_id = await setup.createTariff(300, { allow_to_order: 1, config: { no_money_back: 1 } });
    const before = await readTariff(service_id);
    const fields = { cost: 99.5, period: 0.07, descr: 'Неделя' };
    for (const [args, changes] of [
      [{ action: 'update', ...fields }, fields],
      [{ action: 'retire' }, { allow_to_order: 0 }],
    ]) {
      const applied = await applyWrite(hq, 'tariff_edit', { service_id, ...args });
      expect(await readTariff(service_id)).toEqual({ ...before, ...changes });
      await undoWrite(hq, applied);
      expect(await readTariff(service_id)).toEqual(before);
    }
  });

  test('a new price reaches only a scheduled service, as the plan says', async () => {
    const kept = await setup.createOverdueService(1000);
    const { service_id } = (await setup.readRecords(kept)).service;
    const scheduled = await setup.createOverdueService(1000);
    await setup.postServiceAction(scheduled, '', { next: service_id });

    const { plan } = await applyWrite(hq, 'tariff_edit', { action: 'update', service_id, cost: 350 });
    expect(plan.before.affected).toEqual({ services: 1, scheduled_services: 1, linked_tariffs: [] });
    expect(plan.effects.unpredictable).toBe(1);
    for (const [keys, price] of [
      [kept, 300],
      [scheduled, 350],
    ] as const) {
      const { balance } = await setup.readClientRow(keys.user_id);
      await setup.renewNow(keys);
      expect(balance - (await setup.readClientRow(keys.user_id)).balance).toBe(price);
    }
    expect(await hq.expectToolError('tariff_edit', { action: 'update', service_id, period: 12 })).toContain(
      'the new period at the old price',
    );
  });

  test('the offered job gives existing customers the new price at their next renewal', async () => {
    const keys = await setup.createOverdueService(1000);
    const { service_id } = (await setup.readRecords(keys)).service;
    const { next } = await applyWrite(hq, 'tariff_edit', { action: 'update', service_id, cost: 350 });
    const { segment_id } = await hq.callTool(next[0].tool, { ...next[0].arguments, fresh: true });
    startJobRunner(hq);
    await runPlannedJob(hq, await createPlan(hq, next[1].tool, { ...next[1].arguments, segment_id }));

    const { client, service } = await setup.readRecords(keys);
    expect(Number(service.next)).toBe(service_id);
    await setup.renewNow(keys);
    expect(client.balance - (await setup.readClientRow(keys.user_id)).balance).toBe(350);
  });

  test('a giveaway and an unprovisioned category need a person, and so do small cuts that add up', async () => {
    const attended = await connectHq({ ...systems.env, ...RW });
    const listRules = async (args: object) =>
      (await createPlan(attended, 'tariff_edit', args)).approval?.rules;
    const service_id = await setup.createTariff(300, { allow_to_order: 1 });
    const { category } = await readTariff(service_id);
    const update = { action: 'update', service_id };
    for (const args of [{ cost: 0 }, { cost: 200 }, { period: 2 }])
      expect(await listRules({ ...update, ...args })).toContain('unpredictable');
    const hiddenId = await setup.createTariff(1, { category });
    const release = await createPlan(attended, 'tariff_edit', {
      ...update,
      service_id: hiddenId,
      allow_to_order: true,
    });
    expect(release.approval.reason).toMatch(/99.67% less.*no create event/);

    await applyWrite(attended, 'tariff_edit', { ...update, cost: 240 });
    expect(await listRules({ ...update, cost: 190 })).toEqual(['unpriced_time']);
    expect((await readTariff(service_id)).cost).toBe(240);
  });

  test('a copy of a provisioned tariff needs no person', async () => {
    const attended = await connectHq({ ...systems.env, ...RW });
    const { serviceId: like } = await createLocalTariff(
      systems.scenario,
      await buildPanelTemplate(systems.scenario, []),
    );
    const plan = await createPlan(attended, 'tariff_edit', {
      action: 'create',
      like,
      name: generateUniqueName(),
      cost: 350,
    });
    expect([plan.after.provisioning, plan.approval]).toEqual(['panel_account', undefined]);
  });

  test('invalid requests are refused', async () => {
    const service_id = await setup.createTariff(300);
    for (const [args, message] of [
      [{ action: 'create', name: 'New', cost: 1 }, 'needs like'],
      [{ action: 'create', name: 'New', cost: 1, like: 999_999_999 }, 'like=999999999'],
      [{ action: 'retire', service_id, cost: 1 }, 'does not take cost'],
      [{ action: 'update', service_id, cost: 300 }, 'no_change'],
      [{ action: 'update', service_id, cost: 1.005 }, 'two decimal places'],
      [{ action: 'update', service_id, period: 1.00001 }, 'months.DDHH'],
    ] as const)
      expect(await hq.expectToolError('tariff_edit', args)).toContain(message);
  });
});

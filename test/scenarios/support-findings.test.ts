import { connectHq, getWarningCodes } from '../support/hq.js';
import { BillingSetup } from '../support/scenario/billing-setup.js';
import { SHM_VERSIONS, useSystems } from '../support/systems.js';
import { applyWrite, UNATTENDED } from '../support/writes.js';

describe.each(SHM_VERSIONS)('support findings (sandbox: SHM %s)', (shmVersion) => {
  const systems = useSystems({ shmVersion, clients: 0 });

  test('a client who paid and never ordered gets a remedy and a call; a repeated payment is reported', async () => {
    const { scenario, env } = systems;
    const [hq, client] = await Promise.all([connectHq(env), scenario.createClient()]);
    const diagnoseClient = () => hq.callTool('client_diagnose', { query: client.login });
    expect(await diagnoseClient()).toMatchObject({ verdict: 'no_active_service', next: [] });

    await scenario.addPayment(client, 300);
    await scenario.addPayment(client, 200);
    const result = await diagnoseClient();
    expect(result).toMatchObject({
      verdict: 'no_active_service',
      remedy: expect.stringContaining('service_lifecycle give'),
      next: [{ tool: 'client_catalog_view', arguments: { shm_user_id: client.userId } }],
    });
    expect(getWarningCodes(result)).not.toContain('possible_duplicate_payment');

    await scenario.addPayment(client, 300);
    expect(getWarningCodes(await diagnoseClient())).toContain('possible_duplicate_payment');
    await scenario.addPayment(client, -300);
    expect(getWarningCodes(await diagnoseClient())).not.toContain('possible_duplicate_payment');
  });

  test('an unpaid order beside a working service is a warning', async () => {
    const { scenario, env } = systems;
    const { client } = await scenario.createHealthyCustomer();
    const hq = await connectHq(env);
    const { verdict } = await hq.callTool('client_diagnose', { query: client.login });
    const order = await scenario.orderService(client, await scenario.createTariff({ cost: 900 }));
    await scenario.waitForService(order, 'NOT PAID');

    const result = await hq.callTool('provisioning_diagnose', { shm_user_id: client.userId });
    expect([result.verdict, getWarningCodes(result)]).toEqual([
      'ok',
      expect.arrayContaining(['unpaid_order']),
    ]);
    expect((await hq.callTool('client_diagnose', { query: client.login })).verdict).toBe(verdict);
  });

  test('queued free days and the comments of staff are readable, and a bot gets no comment', async () => {
    const { scenario, env } = systems;
    const billing = new BillingSetup(scenario);
    const { user_id, user_service_id } = await billing.createSubscriber(300, {
      comment: 'Promised a discount',
    });
    await scenario.waitForService(user_service_id, 'ACTIVE');
    const hq = await connectHq({ ...env, ...UNATTENDED });
    const client = { shm_user_id: user_id };
    expect((await hq.callTool('client_overview', client)).shm.queued_free_periods).toEqual([]);

    await applyWrite(hq, 'service_grant_days', { user_service_ids: [user_service_id], days: 29 });
    await applyWrite(hq, 'billing_adjust', {
      user_id,
      kind: 'bonus',
      amount: 5,
      comment: 'Promised for the outage',
    });
    const body = { user_id, money: 5, pay_system_id: 'manual', comment: { msg: 'Promised cash' } };
    await scenario.requestShmRow('PUT', '/admin/user/payment', { body });

    expect((await hq.callTool('client_overview', client)).shm).toMatchObject({
      comment: 'Promised a discount',
      queued_free_periods: [{ user_service_id, months: 0, days: 29 }],
    });
    expect(await hq.callTool('billing_ledger', client)).toMatchObject({
      payments: { rows: [{ comment: 'Promised cash' }] },
      bonuses: { rows: [{ comment: 'Promised for the outage' }] },
    });
    const bot = await connectHq({ ...env, HQ_MCP_PROFILE: 'bot', HQ_MCP_BOT_CLIENTS: 'any' });
    for (const tool of ['client_overview', 'billing_ledger'])
      expect(JSON.stringify(await bot.callTool(tool, client))).not.toContain('Promised');
  });
});

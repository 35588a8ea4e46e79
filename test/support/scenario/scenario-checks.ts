import type { Scenario } from './scenario.js';

/** Defines the tests that `Scenario` must pass on the sandbox and on real installations. */
export function defineScenarioBuilderTests(getScenario: () => Scenario): void {
  it('makes a healthy customer whose records agree', async () => {
    const scenario = getScenario();
    const { client, service, panelUser } = await scenario.createHealthyCustomer();
    await scenario.addDevice(panelUser);

    const query = { user_id: client.userId };
    const row = await scenario.requestShmRow('GET', '/admin/user', { query });
    const stored = await scenario.requestShm(
      'GET',
      `/admin/storage/manage/vpn_mrzb_${service.userServiceId}`,
      {
        query,
      },
    );
    expect(row).toMatchObject({
      balance: 0,
      phone: client.phone,
      settings: { telegram: { chat_id: client.telegramId } },
    });
    expect(stored.body.response.subscriptionUrl).toBe(panelUser.subscriptionUrl);
    expect(panelUser.activeInternalSquads).toHaveLength(1);
    expect((await scenario.requestPanelData('GET', `hwid/devices/${panelUser.id}`)).total).toBe(1);
  });

  it('provisions through the http transport', async () => {
    const { service } = await getScenario().createPayingCustomer('panel');
    const panelUser = await getScenario().findServicePanelUser(service);
    expect(panelUser).toMatchObject({ status: 'ACTIVE', description: `US_ID: ${service.userId}` });
    expect((Date.parse(panelUser?.expireAt ?? '') - Date.now()) / 86_400_000).toBeCloseTo(30, 1);
  });

  it('gets a SUCCESS that wraps a 400', async () => {
    const { service } = await getScenario().createPayingCustomer('rejected');
    const query = {
      filter: { event: { name: 'CREATE' }, settings: { user_service_id: service.userServiceId } },
    };
    expect(await getScenario().requestShmRow('GET', '/admin/spool/history', { query })).toMatchObject({
      status: 'SUCCESS',
      response: { error: '400 Bad Request', status: { code: '400' } },
    });
    expect(await getScenario().findServicePanelUser(service)).toBeUndefined();
  });

  it('leaves a task failing, and can pause it', async () => {
    const { service } = await getScenario().createPayingCustomer('unreachable');
    await getScenario().pauseTask(service);
    const task = await getScenario().waitForTask(service, 'PAUSED');
    expect(task.response.error).toMatch(/^500 Can't connect to 127\.0\.0\.1/);
    expect(service.status).toBe('PROGRESS');
  });

  it('leaves a task stuck', async () => {
    const { service } = await getScenario().createPayingCustomer('stuck');
    expect((await getScenario().waitForTask(service, 'STUCK')).response.error).toBe('Server not exists');
  });

  it('starts an unpaid service when the money arrives, then stops and removes it', async () => {
    const scenario = getScenario();
    const client = await scenario.createClient();
    const ordered = await scenario.orderService(client, await scenario.createTariff({ cost: 150 }));
    expect(ordered.status).toBe('NOT PAID');

    await scenario.addPayment(client, 150);
    await scenario.removeService(await scenario.waitForService(ordered, 'ACTIVE'));
    const query = { user_id: client.userId };
    expect(await scenario.requestShmRows('GET', '/admin/user/service', { query })).toEqual([]);
    expect((await scenario.requestShmRow('GET', '/admin/user', { query })).balance).toBeCloseTo(150, 0);
  });

  it('hides a blocked client from a search by login', async () => {
    const { login } = await getScenario().createClient({ blocked: true });
    const findClients = (filter: object) =>
      getScenario().requestShmRows('GET', '/admin/user', { query: { filter } });
    expect(await findClients({ login })).toEqual([]);
    expect(await findClients({ login, block: [0, 1] })).toHaveLength(1);
  });
}

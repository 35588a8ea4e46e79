import { connectHq, type Hq } from '../support/hq.js';
import { isLive, SHM_VERSIONS, useSystems } from '../support/systems.js';
import { applyWrite, UNATTENDED, undoWrite } from '../support/writes.js';

const REPAIR = 'provisioning_repair';
const WORKER_TIMEOUT_MS = 150_000;
/** The real worker may finish after the confirmation timeout. */
const getAllowedOutcomes = (outcome: string) => (isLive ? [outcome, 'accepted'] : [outcome]);

describe.each(SHM_VERSIONS)('repairs (sandbox: SHM %s)', (shmVersion) => {
  const systems = useSystems({ shmVersion, clients: 40 });
  const readStoredValue = async (user_id: number, name: string) =>
    (await systems.scenario.requestShm('GET', `/admin/storage/manage/${name}`, { query: { user_id } })).body;
  const getServiceKeys = (service: any) => ({
    user_id: service.userId,
    user_service_id: service.userServiceId,
  });

  async function checkReprovisioning(hq: Hq) {
    const { scenario } = systems;
    const { service } = await scenario.createPayingCustomer('panel');
    const ids = getServiceKeys(service);
    const readRecords = () =>
      Promise.all([
        scenario.requestShmRow('GET', '/admin/user', { query: { user_id: ids.user_id } }),
        scenario.requestShmRow('GET', '/admin/user/service', { query: { filter: ids } }),
      ]);
    const first = (await scenario.findServicePanelUser(service))!;
    await scenario.storeSnapshot(service, first);
    await scenario.requestPanel('DELETE', `users/${first.id}`);
    const name = `vpn_mrzb_${ids.user_service_id}`;
    const [before, staleValue] = await Promise.all([readRecords(), readStoredValue(ids.user_id, name)]);

    const { status, next } = await applyWrite(
      hq,
      REPAIR,
      { action: 'reprovision', ...ids },
      getAllowedOutcomes('partial'),
    );
    expect(next).toMatchObject(
      status === 'partial' ? [{ tool: REPAIR, arguments: { action: 'relink', ...ids } }] : [],
    );
    const second = await scenario.waitUntil('the new account', () => scenario.findServicePanelUser(service));
    const relinked = await applyWrite(hq, REPAIR, { action: 'relink', ...ids });
    expect(await readStoredValue(ids.user_id, name)).toEqual({
      response: await scenario.requestPanelData('GET', `users/${second.id}`),
    });
    expect(await readRecords()).toEqual(before);
    await undoWrite(hq, relinked);
    expect(await readStoredValue(ids.user_id, name)).toEqual(staleValue);
  }

  async function checkRepeatedRejection(hq: Hq) {
    // An account is reported missing only when other panel accounts confirm the username prefix.
    await systems.scenario.createPayingCustomer('panel');
    const { service } = await systems.scenario.createPayingCustomer('rejected');
    await applyWrite(
      hq,
      REPAIR,
      { action: 'reprovision', ...getServiceKeys(service) },
      getAllowedOutcomes('not_applied'),
    );
    expect(await systems.scenario.findServicePanelUser(service)).toBeUndefined();
  }

  async function checkStuckTaskActions(hq: Hq) {
    const { scenario } = systems;
    const [client, tariff] = await Promise.all([
      scenario.createClient(),
      scenario.createTariff({ provisioning: 'stuck', cost: 0 }),
    ]);
    const service = await scenario.orderService(client, tariff);
    const task = await scenario.waitForTask(service, 'STUCK');
    const applyAction = (action: string, outcomes?: string[]) =>
      applyWrite(hq, REPAIR, { action, task_id: task.id }, outcomes);

    const paused = await applyAction('pause');
    const { executed, response } = task;
    expect({ ...(await scenario.waitForTask(service, 'PAUSED')), executed, response }).toEqual({
      ...task,
      status: 'PAUSED',
    });
    await undoWrite(hq, paused, getAllowedOutcomes('partial'));
    await scenario.waitForTask(service, 'STUCK');
    await applyAction('retry', getAllowedOutcomes('partial'));
    await scenario.waitForTask(service, 'STUCK');

    await applyAction('pause');
    await scenario.requestShm('PUT', '/admin/template', { body: { id: tariff.name, data: '{}' } });
    await scenario.requestShmRow('PUT', '/admin/server', {
      body: {
        name: tariff.name,
        server_gid: task.event.server_gid,
        transport: 'http',
        host: scenario.getPanelUrl('users?size=1'),
        settings: { template_id: tariff.name, method: 'get', headers: scenario.getPanelHeaders() },
      },
    });
    await applyAction('resume', getAllowedOutcomes('verified'));
    await scenario.waitForService(service, 'ACTIVE');
  }

  async function checkStorageEdit(hq: Hq) {
    const { userId: user_id } = await systems.scenario.createClient();
    const row = { user_id, name: 'wbap_device_names' };
    const listStorageRows = () =>
      systems.scenario.requestShmRows('GET', '/admin/storage/manage', { query: { user_id } });
    const value = { phone: 'Телефон 📱', count: 2, nested: { list: [1, 'a', null, true] } };

    const created = await applyWrite(hq, 'storage_edit', { ...row, value });
    const before = await listStorageRows();
    const replaced = await applyWrite(hq, 'storage_edit', { ...row, value: ['one'] });
    expect([await readStoredValue(user_id, row.name), await listStorageRows()]).toEqual([['one'], before]);
    await undoWrite(hq, replaced);
    expect(await readStoredValue(user_id, row.name)).toEqual(value);
    await undoWrite(hq, created);
    expect(await listStorageRows()).toEqual([]);
  }

  // The checks run concurrently, because each waits for the worker.
  test(
    'every repair is planned, applied, read back and, where it can be, undone',
    async () => {
      const checks = [checkReprovisioning, checkRepeatedRejection, checkStuckTaskActions, checkStorageEdit];
      const results = await Promise.allSettled(
        checks.map(async (check) => check(await connectHq({ ...systems.env, ...UNATTENDED }))),
      );
      expect(results.filter(({ status }) => status === 'rejected')).toEqual([]);
    },
    WORKER_TIMEOUT_MS,
  );
});

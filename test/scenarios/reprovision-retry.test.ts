import { connectHq, type Hq } from '../support/hq.js';
import { useSystems } from '../support/systems.js';
import { applyWrite, dropWriteResponses, RW } from '../support/writes.js';

const REPAIR = 'provisioning_repair';
const WORKER_TIMEOUT_MS = 150_000;
const CLOSED_PORT_URL = 'http://127.0.0.1:2/api/users';
const systems = useSystems({ clients: 40 });
let hq: Hq;

// An account counts as missing only when the panel's other accounts confirm the name prefix.
beforeAll(() => systems.scenario.createPayingCustomer('panel'), WORKER_TIMEOUT_MS);
beforeEach(async () => {
  hq = await connectHq({ ...systems.env, ...RW });
});

/** An ACTIVE service without a panel account, whose provisioning server is unreachable. */
async function createBrokenService() {
  const { scenario } = systems;
  const { service, tariff } = await scenario.createPayingCustomer('panel');
  const ids = { user_id: service.userId, user_service_id: service.userServiceId };
  await scenario.requestPanel('DELETE', `users/${(await scenario.findServicePanelUser(service))!.id}`);
  const server = await scenario.requestShmRow('GET', '/admin/server', {
    query: { filter: { name: tariff.name } },
  });
  const setHost = (host: string) =>
    scenario.requestShmRow('POST', '/admin/server', { body: { server_id: server.server_id, host } });
  await setHost(CLOSED_PORT_URL);
  const listTasks = () => scenario.requestShmRows('GET', '/admin/spool', { query: { user_id: ids.user_id } });
  return {
    service,
    ids,
    listTasks,
    getStatus: async () =>
      (await scenario.requestShmRow('GET', '/admin/user/service', { query: { filter: ids } })).status,
    /** Queues CREATE directly, as an operator can. */
    queueCreateTask: async () => {
      const event = { kind: 'UserService', name: 'CREATE', server_gid: server.server_gid };
      const settings = { user_service_id: ids.user_service_id };
      await scenario.requestShmRow('PUT', '/admin/spool', {
        body: { user_id: ids.user_id, settings, event },
      });
      return (await scenario.waitForTask(service, 'FAIL')).id;
    },
    /** Repairs the server, and waits for SHM's own retry. */
    waitForRetry: async () => {
      await setHost(server.host);
      await scenario.waitUntil('the retry', async () => (await listTasks()).length === 0 || undefined);
    },
  };
}

test.each([
  { isResponseLost: false, outcome: 'not_applied' },
  { isResponseLost: true, outcome: 'unknown' },
])(
  'a failed reprovision leaves no task to retry (response lost: $isResponseLost)',
  async ({ isResponseLost, outcome }) => {
    const { ids, listTasks } = await createBrokenService();
    if (isResponseLost) dropWriteResponses(hq);
    const { result } = await applyWrite(hq, REPAIR, { action: 'reprovision', ...ids }, [outcome]);
    expect(result.task).toMatchObject({ status: 'FAIL', runs_again: false });
    expect(await listTasks()).toEqual([]);
  },
  WORKER_TIMEOUT_MS,
);

test(
  'a task that could not be deleted does not reactivate a service that SHM stopped; a plain CREATE does',
  async () => {
    const [ours, control] = [await createBrokenService(), await createBrokenService()];
    hq.shm.interceptSource('DELETE /admin/spool', async () => ({ status: 400, body: '{"error":"no"}' }));
    const { next } = await applyWrite(hq, REPAIR, { action: 'reprovision', ...ours.ids }, ['accepted']);
    expect(next).toMatchObject([{ tool: REPAIR, arguments: { action: 'pause' } }]);
    await control.queueCreateTask();
    await Promise.all(
      [ours, control].map(async ({ service, waitForRetry }) => {
        await systems.scenario.stopService(service);
        await waitForRetry();
      }),
    );
    expect([await ours.getStatus(), await control.getStatus()]).toEqual(['BLOCK', 'ACTIVE']);
  },
  WORKER_TIMEOUT_MS,
);

test(
  'a retrying CREATE blocks a stop until it is paused, and cannot be resumed after it',
  async () => {
    const { ids, queueCreateTask, listTasks, getStatus } = await createBrokenService();
    const task_id = await queueCreateTask();
    const stop = { ...ids, action: 'stop' };
    expect(await hq.expectToolError('service_lifecycle', stop)).toContain(
      `action=pause and task_id=${task_id}`,
    );

    await applyWrite(hq, REPAIR, { action: 'pause', task_id });
    await applyWrite(hq, REPAIR, { action: 'resume', task_id }, ['partial']);
    expect(await listTasks()).toMatchObject([{ status: 'PAUSED' }]);

    await applyWrite(hq, 'service_lifecycle', stop);
    expect(await hq.expectToolError(REPAIR, { action: 'resume', task_id })).toContain(
      'access without a charge',
    );
    expect(await getStatus()).toBe('BLOCK');
  },
  WORKER_TIMEOUT_MS,
);

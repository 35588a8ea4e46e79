import { getWarningCodes, connectHq } from '../support/hq.js';
import { generateUniqueName } from '../support/scenario/scenario.js';
import { SHM_VERSIONS, useSystems } from '../support/systems.js';

const WORKER_TIMEOUT_MS = 120_000;

describe.each(SHM_VERSIONS)('provisioning tools (sandbox: SHM %s)', (shmVersion) => {
  const systems = useSystems({ shmVersion, clients: 40 });

  test(
    'report a stuck order, its empty server group and an undelivered message',
    async () => {
      const { scenario, env } = systems;
      const [client, tariff] = await Promise.all([
        scenario.createClient(),
        scenario.createTariff({ provisioning: 'stuck', cost: 0 }),
      ]);
      const id = generateUniqueName();
      await scenario.requestShm('PUT', '/admin/template', { body: { id, data: 'Hello' } });
      await scenario.requestShmRow('PUT', '/admin/spool', {
        body: {
          user_id: client.userId,
          event: { name: 'NEWS', title: id },
          settings: { transport: 'telegram', template_id: id },
        },
      });
      const service = await scenario.orderService(client, tariff);
      const task = await scenario.waitForTask(service, 'STUCK');
      const hq = await connectHq(env);
      const own = { shm_user_id: client.userId };

      expect((await hq.callTool('service_inspect', own)).services).toMatchObject([
        { status: 'PROGRESS', spool: [{ id: task.id }] },
      ]);
      expect(await hq.callTool('spool_inspect', own)).toMatchObject({
        stuck: { services: [{ id: task.id, user_service_id: service.userServiceId }] },
        degraded: [],
      });
      const from = new Date(Date.now() - 3_600_000).toISOString();
      expect((await hq.callTool('notify_history', { ...own, from })).rows).toMatchObject([
        { task_status: 'SUCCESS', verdict: 'UNDELIVERED', cause: 'no_chat', template_id: id },
      ]);
      const { gaps, degraded } = await hq.callTool('server_inventory');
      expect(degraded).toEqual([]);
      expect(gaps.groupsWithoutUsableServer).toContainEqual(
        expect.objectContaining({ name: tariff.name, reason: 'empty', events: 1 }),
      );
    },
    WORKER_TIMEOUT_MS,
  );

  test('read templates and configuration', async () => {
    const id = generateUniqueName();
    await systems.scenario.requestShm('PUT', '/admin/template', {
      body: { id, data: 'Привет\nbot123456:EXAMPLE-token' },
    });
    const hq = await connectHq(systems.env);
    expect((await hq.callTool('template_read', { search: id })).list.templates).toEqual([
      { id, kind: 'live' },
    ]);
    expect((await hq.callTool('template_read', { id })).template.body).toBe('Привет\n<redacted:bot-token>');
    expect(getWarningCodes(await hq.callTool('template_read', { id: generateUniqueName() }))).toEqual([
      'template_not_found',
    ]);
    expect((await hq.callTool('config_read', { name: '_shm' })).value.version).toMatch(
      /^\d\.\d+\.\d+[\w-]*$/,
    );
  });

  test.each(['spool_queues', 'api_log'])('%s reports that this version lacks the route', async (tool) => {
    const result = await (await connectHq(systems.env)).callTool(tool);
    expect(result).toMatchObject({
      available: false,
      items: null,
      warnings: [{ code: 'shm_route_absent' }],
      degraded: [],
    });
  });
});

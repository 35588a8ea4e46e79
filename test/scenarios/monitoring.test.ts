import { Monitor } from '../../src/features/monitoring/monitor.js';
import { listIncidents } from '../features/monitoring/support.js';
import { connectHq, registerCleanup } from '../support/hq.js';
import { generateUniqueName } from '../support/scenario/scenario.js';
import { useSystems } from '../support/systems.js';

const systems = useSystems({ clients: 0 });

test('every check runs, and a node without an agent and a disabled payer become incidents', async () => {
  const { scenario, env } = systems;
  const [profile] = (await scenario.requestPanelData('GET', 'config-profiles')).configProfiles;
  const { uuid } = await scenario.requestPanelData('POST', 'nodes', {
    name: generateUniqueName(),
    address: '127.77.0.1',
    port: 9,
    configProfile: { activeConfigProfileUuid: profile.uuid, activeInbounds: [profile.inbounds[0].uuid] },
  });
  registerCleanup({ close: () => scenario.requestPanel('DELETE', `nodes/${uuid}`) });
  const { service } = await scenario.createHealthyCustomer({}, { status: 'DISABLED' });
  const hq = await connectHq(env);
  const monitor = hq.app.get(Monitor);
  for (const cadence of ['light', 'heavy', 'light', 'heavy'] as const) await monitor.runCycle(cadence);

  expect((await hq.callTool('ops_digest')).degraded).toEqual([]);
  const incidents = await listIncidents(hq);
  expect(incidents.find(({ resource }) => resource.id === `node:${uuid}`).kind).toBe('nodes_down');
  expect(incidents.find(({ kind }) => kind === 'payers_without_access').evidence[0].examples).toContainEqual({
    user_service_id: service.userServiceId,
    user_id: service.userId,
    bucket: 'statusMismatch',
  });

  await scenario.requestPanelData('POST', `nodes/${uuid}/actions/disable`);
  for (const cadence of ['light', 'light'] as const) await monitor.runCycle(cadence);
  expect(await listIncidents(hq, 'resolved')).toContainEqual(
    expect.objectContaining({ outage: expect.objectContaining({ node: uuid, days: 1 }) }),
  );
}, 120_000);

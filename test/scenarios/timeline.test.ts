import { connectHq } from '../support/hq.js';
import { SHM_VERSIONS, useSystems } from '../support/systems.js';
import { applyWrite, UNATTENDED } from '../support/writes.js';

describe.each(SHM_VERSIONS)('client_timeline on SHM %s', (shmVersion) => {
  const systems = useSystems({ shmVersion, clients: 0 });

  test('merges the events of SHM, the panel and the journal on one clock', async () => {
    const { scenario, env } = systems;
    const hq = await connectHq({ ...env, ...UNATTENDED });
    const { client, service, tariff } = await scenario.createPayingCustomer('panel');
    const panelUser = (await scenario.findServicePanelUser(service))!;
    await scenario.addDevice(panelUser);
    await applyWrite(hq, 'subscription_ops', { user_id: panelUser.id, action: 'disable' });

    const { incomplete_sources, events } = await hq.callTool('client_timeline', { query: client.email });
    const user_service_id = service.userServiceId;
    expect(incomplete_sources).toEqual([]);
    expect(events.data.toSorted((a, b) => a.type.localeCompare(b.type))).toMatchObject([
      { type: 'charge', user_service_id, amount: tariff.cost },
      { type: 'device', remna_user_id: panelUser.id, model: 'iPhone 15' },
      { type: 'operator_action', tool: 'subscription_ops', action: 'disable', outcome: 'verified' },
      { type: 'order', user_service_id },
      { type: 'payment', amount: tariff.cost },
      { type: 'provisioning', user_service_id, event: 'CREATE', status: 'SUCCESS' },
      { type: 'registration' },
    ]);
    // A misread time zone would put an event hours away.
    for (const { at } of events.data) expect(Math.abs(Date.now() - Date.parse(at))).toBeLessThan(600_000);
  });
});

import { getWarningCodes } from '../support/hq.js';
import { applyWrite, createPlan, RW, UNATTENDED } from '../support/writes.js';
import { createJsonResponse, createPageResponse, openProject } from './support.js';

test('a plan to delete a server names the addresses that are released with it', async () => {
  const { hq, project, server } = await openProject(UNATTENDED);
  const released = Object.assign(project.findPrimaryIp(server, 'ipv4')!, { auto_delete: true });
  const kept = Object.assign(project.findPrimaryIp(server, 'ipv6')!, { auto_delete: false });
  const { sideEffects, plan_id } = await createPlan(hq, 'hcloud_delete_server', { id: server.id });
  expect(sideEffects.filter((text) => text.includes('auto_delete=true'))).toEqual([
    `It releases primary IP ${released.ip} permanently, because it has auto_delete=true.`,
  ]);
  await hq.callTool('ops_confirm', { plan_id });
  expect([released, kept].map((address) => project.primaryIps.rows.includes(address))).toEqual([false, true]);
});

test('a plan to change the type shows that the server starts', async () => {
  const { hq, cases } = await openProject(RW);
  const { server } = cases.serverOff;
  const { diff, sideEffects, plan_id } = await createPlan(hq, 'hcloud_server_change_type', {
    id: server.id,
    server_type: 'cx43',
  });
  expect(diff).toContainEqual({ path: 'status', from: 'off', to: 'running' });
  expect(sideEffects).toContain('Hetzner starts the server afterwards.');
  await hq.callTool('ops_confirm', { plan_id });
  expect(server.status).toBe('running');
});

test('a write that Hetzner would reject gets no plan', async () => {
  const { hq, project, server, cases } = await openProject({ ...RW, HQ_MCP_MAX_MONTHLY_COST: '1000' });
  const off = Object.assign(cases.serverOff.server, { primary_disk_size: 160 });
  const isolated = project.addServer({ name: 'isolated', status: 'off', ipv4: null, ipv6: null });
  const distant = project.addServer({
    name: 'distant',
    status: 'off',
    ipv4: null,
    location: { ...server.location, name: 'ash' },
  });
  const attachedVolume = project.listVolumes(cases.byPrimaryIp.server)[0];
  const assignedIp = Object.assign(project.findPrimaryIp(off, 'ipv4')!, { auto_delete: true });
  const spareIp = Object.assign(cases.unassignedPrimaryIp, { location: off.location });
  const loadBalancer = Object.assign(project.loadBalancers.rows[0], { services: [{ listen_port: 443 }] });
  const systemImage = project.images.rows[0];
  const firewallId = cases.nodeFirewall.id;
  const assignTo = ({ id }) => ({ assignee_type: 'server', assignee_id: id });
  const applyTo = (...servers) => ({
    apply_to: servers.map(({ id }) => ({ type: 'server', server: { id } })),
  });
  const network = createJsonResponse({ network: { id: 1, name: 'private', ip_range: '10.0.0.0/16' } });
  hq.hetzner.interceptSource('GET /networks/:id', async () => network);
  for (let index = 0; index < 5; index++)
    project.firewalls.addRow(
      (defaults) =>
        ({ ...defaults, name: `extra-${index}`, rules: [], applied_to: applyTo(distant).apply_to }) as any,
    );

  const refusals: [string, object, string][] = [
    ['server_change_type', { id: off.id, server_type: 'cax11' }, 'architecture=arm, but the server has x86'],
    ['server_change_type', { id: off.id, server_type: 'cx33' }, 'primary_disk_size=160'],
    [
      'server_change_protection_action',
      { id: server.id, body: { delete: true, rebuild: false } },
      'must be equal',
    ],
    ['server_add_to_placement_group_action', { id: server.id, body: { placement_group: 1 } }, 'must be off'],
    ['server_reset_password_action', { id: off.id }, 'must be running, but has status=off'],
    ['server_power', { id: isolated.id, op: 'poweron' }, 'needs a primary IP or a private network'],
    ['create_primary_ip', { body: { name: 'new', type: 'ipv4' } }, 'either location or assignee_id'],
    ['create_primary_ip', { body: { name: 'new', type: 'ipv4', ...assignTo(off) } }, 'already has ipv4'],
    ['primary_ip_assign_action', { id: spareIp.id, body: assignTo(off) }, 'already has ipv4'],
    ['primary_ip_assign_action', { id: spareIp.id, body: assignTo(distant) }, 'is in ash'],
    ['primary_ip_assign_action', { id: assignedIp.id, body: assignTo(isolated) }, `assignee_id=${off.id}`],
    [
      'primary_ip_change_protection_action',
      { id: assignedIp.id, body: { delete: true } },
      'auto_delete=false',
    ],
    ['delete_floating_ip', { id: cases.byFloatingIp.floatingIp.id }, 'must be unassigned'],
    ['create_volume', { body: { name: 'data', size: 10 } }, 'either location or server'],
    ['create_volume', { body: { name: 'data', size: 9, location: 'fsn1' } }, 'size=9 must be from 10'],
    ['volume_resize_action', { id: attachedVolume.id, body: { size: 10_241 } }, 'to 10240 GB'],
    ['delete_volume', { id: attachedVolume.id }, 'must be detached'],
    ['volume_attach_action', { id: attachedVolume.id, body: { server: server.id } }, 'must be detached'],
    ['volume_attach_action', { id: cases.unattachedVolume.id, body: { server: distant.id } }, 'is in ash'],
    ['delete_image', { id: systemImage.id }, 'type=system, not snapshot or backup'],
    ['image_change_protection_action', { id: systemImage.id, body: { delete: true } }, 'not snapshot'],
    ['delete_firewall', { id: firewallId }, 'still applied to server'],
    ['apply_firewall_to_server', { server_id: isolated.id, firewall_id: firewallId }, 'no public interface'],
    [
      'apply_firewall_to_server',
      { server_id: distant.id, firewall_id: firewallId },
      'maximum of 5 firewalls',
    ],
    [
      'firewall_apply_to_resources_action',
      { id: firewallId, body: applyTo(server, cases.byPrimaryIp.server) },
      'already applied',
    ],
    [
      'network_change_ip_range_action',
      { id: 1, body: { ip_range: '10.0.0.0/24' } },
      'must extend 10.0.0.0/16',
    ],
    [
      'load_balancer_add_service_action',
      {
        id: loadBalancer.id,
        body: {
          protocol: 'tcp',
          listen_port: 443,
          destination_port: 443,
          proxyprotocol: false,
          health_check: { protocol: 'tcp', port: 443, interval: 15, timeout: 10, retries: 3 },
        },
      },
      'listen_port=443 is already in use',
    ],
    ['load_balancer_disable_public_interface_action', { id: loadBalancer.id }, 'attached to a network first'],
  ];
  const actual: unknown[] = [];
  for (const [tool, args] of refusals)
    actual.push((await hq.tryTool(`hcloud_${tool}`, args)).content[0].text.slice(0, 300));
  expect(actual).toEqual(refusals.map(([, , text]) => expect.stringMatching(`precondition_failed.*${text}`)));
  expect(hq.listWrites()).toEqual([]);
}, 60_000);

test('a type that is no longer sold in the location gets no plan', async () => {
  const { hq, cases } = await openProject(RW);
  const { id, location } = cases.serverOff.server;
  const locations = [{ name: location.name, deprecation: { unavailable_after: '2020-01-01T00:00:00Z' } }];
  hq.hetzner.interceptSource('GET /server_types', async () =>
    createPageResponse('server_types', [
      { id: 1003, name: 'cx43', disk: 160, architecture: 'x86', locations },
    ]),
  );
  expect(await hq.expectToolError('hcloud_server_change_type', { id, server_type: 'cx43' })).toContain(
    `unavailable in ${location.name}`,
  );
});

test('volumes without a server field are matched through their servers', async () => {
  const { hq, project, cases } = await openProject(UNATTENDED);
  const { id } = project.listVolumes(cases.byPrimaryIp.server)[0];
  const readCosts = async () => {
    const { unused, servers, monthlyTotal } = (await hq.callTool('infra_costs')).hetzner;
    return { unused, monthlyTotal, byServer: servers.map(({ monthly }) => monthly) };
  };
  const expectedCosts = await readCosts();
  hq.hetzner.interceptor = async ({ path }, pass) => {
    const response = await pass();
    if (!path.startsWith('/volumes') || !response.body) return response;
    return {
      ...response,
      body: JSON.stringify(JSON.parse(response.body), (key, value) => (key === 'server' ? undefined : value)),
    };
  };
  expect(await readCosts()).toEqual(expectedCosts);
  expect(await hq.expectToolError('hcloud_delete_volume', { id })).toContain('must be detached');
  expect((await createPlan(hq, 'hcloud_volume_detach_action', { id })).diff).toEqual([
    { path: 'server', from: cases.byPrimaryIp.server.id, to: null },
  ]);
  await applyWrite(hq, 'hcloud_delete_volume', { id: cases.unattachedVolume.id });
});

test.each(['hcloud_get_server_metrics', 'hcloud_get_server_metrics_raw'])(
  '%s keeps the newest samples of every series',
  async (tool) => {
    const { hq, server } = await openProject({ MAX_OUTPUT_BYTES: '8000' });
    const period = { start: '2026-01-01T00:00:00Z', end: '2026-01-01T08:00:00Z' };
    const result = await hq.callTool(tool, { id: server.id, type: 'network', step: 60, ...period });
    const ranges = Object.values<any>(result.metrics.time_series).map(({ values }) => [
      values[0][0] * 1000,
      values.at(-1)[0] * 1000,
    ]);
    const expectedRange = [Date.parse(result.metrics.start), Date.parse('2026-01-01T07:59:00Z')];
    expect(ranges).toEqual(Array(4).fill(expectedRange));
    expect(getWarningCodes(result)).toEqual(['output_truncated']);
  },
);

test("a load balancer's traffic is projected, and counts towards the overage", async () => {
  const { hq, project } = await openProject();
  for (const server of project.servers.rows) server.outgoing_traffic = 0;
  const loadBalancer: any = project.loadBalancers.rows[0];
  loadBalancer.outgoing_traffic = loadBalancer.included_traffic * 2;
  const result = await hq.callTool('infra_costs');
  const [{ id, traffic }] = result.hetzner.loadBalancers;
  const pricePerTb = Number(loadBalancer.load_balancer_type.prices[0].price_per_tb_traffic.net);
  expect(traffic.projectedBytes).toBeGreaterThan(loadBalancer.outgoing_traffic);
  expect(traffic.projectedOverage).toBeCloseTo(
    ((traffic.projectedBytes - loadBalancer.included_traffic) / 2 ** 40) * pricePerTb,
    1,
  );
  expect([id, result.hetzner.projectedOverageTotal]).toEqual([loadBalancer.id, traffic.projectedOverage]);
  expect(getWarningCodes(result)).toContain('traffic_overage_projected');
});

import {
  CLASSIFICATIONS,
  getClassification,
} from '../../src/hetzner/domain/classification/classifications.js';
import { OPERATIONS } from '../../src/hetzner/api/operations/operations.js';
import { RW } from '../support/writes.js';
import { createJsonResponse, listApprovalRules, createPageResponse, openProject } from './support.js';

const DISRUPTS = 'infrastructure_disrupted';
const REDIRECTS = 'traffic_redirected';
const IRREVERSIBLE = 'irreversible';
const REMOVES_SAFEGUARD = 'safeguard_removed';

const NEW_SERVER = { name: 'fresh', server_type: 'cx23', image: 'debian-12', location: 'fsn1' };
const WRITES = OPERATIONS.filter(({ isRead }) => !isRead);

type Case = [tool: string, args: object, expectedRules: string[]];

async function expectApprovalRules(hq, cases: Case[]) {
  const actual: Case[] = [];
  for (const [tool, args] of cases) actual.push([tool, args, await listApprovalRules(hq, tool, args)]);
  expect(actual).toEqual(cases);
}

test('every write operation is classified explicitly, and any other is unpredictable', () => {
  expect(Object.keys(CLASSIFICATIONS).toSorted()).toEqual(WRITES.map(({ name }) => name).toSorted());
  expect(getClassification({ name: 'server_new_action' }).rules).toEqual([
    { unpredictable: expect.any(String) },
  ]);
});

test('every DELETE is irreversible, whatever its target', () => {
  const unguarded = WRITES.filter(
    (operation) =>
      operation.method === 'DELETE' &&
      !getClassification(operation).rules.some(({ irreversible, when }) => irreversible && !when),
  );
  expect(unguarded).toEqual([]);
});

test('servers and volumes, with no panel configured', async () => {
  const { hq, project, server, cases } = await openProject({ ...RW, HQ_MCP_MAX_MONTHLY_COST: '1000' });
  const { id } = server;
  const offId = cases.serverOff.server.id;
  const volumeId = cases.unattachedVolume.id;
  const attachedVolume = project.listVolumes(cases.byPrimaryIp.server)[0];
  const unprotected = { delete: false, rebuild: false };
  await expectApprovalRules(hq, [
    ['server_power', { id, op: 'shutdown' }, [DISRUPTS]],
    ['server_shutdown_action', { id }, [DISRUPTS]],
    ['raw_request', { method: 'POST', path: `/servers/${id}/actions/shutdown` }, [DISRUPTS]],
    ['server_power', { id, op: 'reboot' }, [DISRUPTS]],
    ['server_power', { id, op: 'reset' }, [DISRUPTS, IRREVERSIBLE]],
    ['server_power', { id, op: 'poweroff' }, [DISRUPTS, IRREVERSIBLE]],
    ['server_power', { id: offId, op: 'poweron' }, []],
    ['server_power', { id: offId, op: 'reset' }, []],
    ['server_rescue', { id, enable: true }, [DISRUPTS, REMOVES_SAFEGUARD]],
    ['server_rescue', { id: offId, enable: true }, [DISRUPTS, REMOVES_SAFEGUARD]],
    ['server_attach_iso_action', { id: offId, body: { iso: 'installer' } }, [DISRUPTS, 'code_changed']],
    ['server_reset_password_action', { id }, [IRREVERSIBLE]],
    ['server_request_console_action', { id }, [REMOVES_SAFEGUARD]],
    [
      'server_rebuild_action',
      { id: offId, body: { image: 'debian-12', user_data: 'x' } },
      [IRREVERSIBLE, 'code_changed'],
    ],
    [
      'server_change_protection_action',
      { id: cases.protectedServer.server.id, body: unprotected },
      [REMOVES_SAFEGUARD],
    ],
    ['server_change_protection_action', { id, body: { delete: true, rebuild: true } }, []],
    ['server_backup', { id: cases.byPrimaryIp.server.id, enable: false }, [IRREVERSIBLE, REMOVES_SAFEGUARD]],
    ['server_backup', { id, enable: true }, []],
    ['server_snapshot', { id: cases.byPrimaryIp.server.id, type: 'backup' }, [IRREVERSIBLE]],
    ['server_snapshot', { id }, []],
    ['server_change_type', { id: offId, server_type: 'cx43', upgrade_disk: true }, [IRREVERSIBLE]],
    ['server_change_type', { id: offId, server_type: 'cx43' }, []],
    ['update_server', { id, body: { name: 'renamed', labels: { owner: 'anna' } } }, []],
    ['server_attach_to_network_action', { id, body: { network: 1 } }, [REDIRECTS, REMOVES_SAFEGUARD]],
    ['server_detach_from_network_action', { id: offId, body: { network: 1 } }, [DISRUPTS]],
    ['server_change_alias_ips_action', { id, body: { network: 1, alias_ips: [] } }, [REDIRECTS]],
    [
      'create_server',
      { body: { ...NEW_SERVER, user_data: 'x', volumes: [], public_net: { ipv4: null } } },
      [],
    ],
    ['create_server', { body: { ...NEW_SERVER, image: project.images.rows[0].id } }, []],
    ['create_server', { body: { ...NEW_SERVER, image: cases.oldSnapshot.id } }, [REMOVES_SAFEGUARD]],
    ['create_server', { body: { ...NEW_SERVER, volumes: [volumeId] } }, [REMOVES_SAFEGUARD]],
    ['create_server', { body: { ...NEW_SERVER, networks: [1] } }, [REDIRECTS, REMOVES_SAFEGUARD]],
    [
      'create_server',
      { body: { ...NEW_SERVER, public_net: { ipv4: cases.unassignedPrimaryIp.id } } },
      [REDIRECTS],
    ],
    ['create_volume', { body: { name: 'data', size: 10, server: id } }, []],
    ['volume_resize_action', { id: volumeId, body: { size: 150 } }, [IRREVERSIBLE]],
    ['volume_attach_action', { id: volumeId, body: { server: id } }, [REMOVES_SAFEGUARD]],
    ['volume_detach_action', { id: attachedVolume.id }, [DISRUPTS]],
  ]);
}, 60_000);

test('addresses and load balancers', async () => {
  const { hq, project, server, cases } = await openProject(RW);
  const offServer = cases.serverOff.server;
  const floatingId = cases.byFloatingIp.floatingIp.id;
  const spareId = cases.unassignedPrimaryIp.id;
  cases.unassignedPrimaryIp.auto_delete = false;
  const withoutIpv4 = project.addServer({
    name: 'ipv6-only',
    status: 'off',
    ipv4: null,
    location: cases.unassignedPrimaryIp.location,
  });
  const { id } = Object.assign(project.loadBalancers.rows[0], {
    private_net: [{ network: 1, ip: '10.0.0.2' }],
  });
  const target = { type: 'server', server: { id: server.id } };
  const newLoadBalancer = { name: 'front', load_balancer_type: 'lb11' };
  await expectApprovalRules(hq, [
    ['floating_ip_assign_action', { id: floatingId, body: { server: server.id } }, [DISRUPTS, REDIRECTS]],
    [
      'floating_ip_assign_action',
      { id: cases.unassignedFloatingIp.id, body: { server: server.id } },
      [REDIRECTS],
    ],
    ['floating_ip_unassign_action', { id: floatingId }, [DISRUPTS]],
    [
      'floating_ip_change_dns_ptr_action',
      { id: floatingId, body: { ip: '192.0.2.1', dns_ptr: null } },
      [REDIRECTS],
    ],
    ['create_floating_ip', { body: { type: 'ipv4', server: server.id } }, []],
    ['primary_ip_unassign_action', { id: project.findPrimaryIp(offServer, 'ipv4')!.id }, [DISRUPTS]],
    [
      'primary_ip_assign_action',
      { id: spareId, body: { assignee_type: 'server', assignee_id: withoutIpv4.id } },
      [REDIRECTS],
    ],
    ['update_primary_ip', { id: spareId, body: { auto_delete: true } }, [REMOVES_SAFEGUARD]],
    ['update_primary_ip', { id: spareId, body: { name: 'renamed' } }, []],
    ['create_load_balancer', { body: newLoadBalancer }, []],
    ['create_load_balancer', { body: { ...newLoadBalancer, targets: [target] } }, [REDIRECTS]],
    ['load_balancer_add_target_action', { id, body: { type: 'ip', ip: { ip: '192.0.2.1' } } }, [REDIRECTS]],
    ['load_balancer_remove_target_action', { id, body: target }, [DISRUPTS]],
    [
      'load_balancer_update_service_action',
      { id, body: { listen_port: 443, destination_port: 1 } },
      [DISRUPTS, REDIRECTS],
    ],
    ['load_balancer_detach_from_network_action', { id, body: { network: 1 } }, [DISRUPTS]],
    ['load_balancer_disable_public_interface_action', { id }, [DISRUPTS]],
    ['load_balancer_change_algorithm_action', { id, body: { type: 'least_connections' } }, []],
  ]);
}, 60_000);

test('DNS and networks', async () => {
  const { hq } = await openProject(RW);
  // The sandbox simulates neither record sets nor networks.
  const responses = {
    '/zones/example.com/rrsets': createPageResponse('rrsets', []),
    '/zones/example.com/rrsets/vpn/A': createJsonResponse({
      rrset: { id: 'vpn/A', name: 'vpn', type: 'A', ttl: 60, records: [{ value: '192.0.2.1' }] },
    }),
    '/networks/1': createJsonResponse({
      network: { id: 1, name: 'private', ip_range: '10.0.0.0/16', expose_routes_to_vswitch: false },
    }),
  };
  hq.hetzner.interceptor = async ({ path }, pass) => responses[path] ?? pass();
  const zone = { id_or_name: 'example.com' };
  const rrset = { ...zone, rr_name: 'vpn', rr_type: 'A' };
  const records = [{ value: '192.0.2.2' }];
  const newZone = { name: 'example.net', mode: 'primary' };
  const route = { id: 1, body: { destination: '0.0.0.0/0', gateway: '10.0.0.9' } };
  await expectApprovalRules(hq, [
    ['zone_rrset_add_records_action', { ...rrset, body: { records } }, [REDIRECTS]],
    ['zone_rrset_set_records_action', { ...rrset, body: { records } }, [REDIRECTS]],
    ['zone_rrset_remove_records_action', { ...rrset, body: { records } }, [DISRUPTS, IRREVERSIBLE]],
    [
      'post_zone_rrsets',
      { ...zone, body: { name: 'vpn', type: 'NS', records: [{ value: 'ns.example.net.' }] } },
      [REDIRECTS],
    ],
    [
      'zone_rrset_update_records_action',
      { ...rrset, body: { records: [{ value: '192.0.2.1', comment: 'x' }] } },
      [],
    ],
    ['zone_rrset_change_ttl_action', { ...rrset, body: { ttl: 86_400 } }, []],
    ['zone_change_ttl_action', { ...zone, body: { ttl: 86_401 } }, [IRREVERSIBLE]],
    ['create_zone', { body: newZone }, []],
    ['create_zone', { body: { ...newZone, zonefile: '@ IN A 192.0.2.2' } }, [REDIRECTS]],
    ['network_add_route_action', route, [REDIRECTS]],
    ['network_delete_route_action', route, [DISRUPTS]],
    ['network_change_ip_range_action', { id: 1, body: { ip_range: '10.0.0.0/8' } }, [IRREVERSIBLE]],
    ['network_add_subnet_action', { id: 1, body: { type: 'cloud', network_zone: 'eu-central' } }, []],
    [
      'network_add_subnet_action',
      { id: 1, body: { type: 'vswitch', network_zone: 'eu-central' } },
      [REMOVES_SAFEGUARD],
    ],
    ['update_network', { id: 1, body: { expose_routes_to_vswitch: true } }, [REDIRECTS]],
    ['update_network', { id: 1, body: { name: 'renamed', expose_routes_to_vswitch: false } }, []],
  ]);
}, 60_000);

import { buildInboundRule, toServerTarget } from '../../src/sandbox/hetzner/project/firewalls.js';
import { applyWrite, RW } from '../support/writes.js';
import { createErrorResponse, listApprovalRules, openProject } from './support.js';

const DISRUPTS = 'infrastructure_disrupted';
const REMOVES_SAFEGUARD = 'safeguard_removed';
const ANY_ADDRESS = ['0.0.0.0/0', '::/0'];

const allowInbound = (port, source_ips = ANY_ADDRESS, protocol = 'tcp') => ({
  direction: 'in',
  protocol,
  port,
  source_ips,
});
const allowOutbound = (port) => ({ direction: 'out', protocol: 'tcp', port, destination_ips: ANY_ADDRESS });
const createSelectorTarget = (selector: string) => ({
  type: 'label_selector' as const,
  label_selector: { selector },
});

test('set_rules is classified by the traffic that it blocks or admits', async () => {
  const { hq, project, server } = await openProject(RW);
  const firewall = project.addFirewall('own', { applied_to: [toServerTarget(server)] });
  const https = allowInbound('443');
  const officeSsh = allowInbound('22', ['192.0.2.0/24']);
  const cases: [string, object[], object[], string[]][] = [
    ['no rules', [https], [], [DISRUPTS]],
    ['another port', [https], [allowInbound('444')], [DISRUPTS]],
    ['another protocol', [https], [allowInbound('443', ANY_ADDRESS, 'udp')], [DISRUPTS]],
    ['IPv6 dropped', [https], [allowInbound('443', ['0.0.0.0/0'])], [DISRUPTS]],
    ['fewer sources', [officeSsh], [allowInbound('22', ['192.0.2.0/25'])], [DISRUPTS]],
    ['a gap in a range', [allowInbound('80-89')], [allowInbound('80-84'), allowInbound('86-89')], [DISRUPTS]],
    ['a first outbound rule', [https], [https, allowOutbound('443')], [DISRUPTS]],
    ['the last outbound rule removed', [https, allowOutbound('443')], [https], [REMOVES_SAFEGUARD]],
    ['more sources', [officeSsh], [allowInbound('22')], [REMOVES_SAFEGUARD]],
    ['every port', [https], [allowInbound('any')], [REMOVES_SAFEGUARD]],
    ['a 33rd port', [allowInbound('1-32')], [allowInbound('1-33')], [REMOVES_SAFEGUARD]],
    ['a 32nd port', [allowInbound('1-31')], [allowInbound('1-32')], []],
    ['one more port', [https, officeSsh], [https, officeSsh, allowInbound('8443')], []],
    ['a range split in two', [allowInbound('1-999')], [allowInbound('501-999'), allowInbound('1-500')], []],
  ];
  for (const [name, before, rules, expected] of cases) {
    Object.assign(firewall, { rules: before });
    const actual = await listApprovalRules(hq, 'firewall_set_rules_action', {
      id: firewall.id,
      body: { rules },
    });
    expect([name, actual]).toEqual([name, expected]);
  }
}, 60_000);

test('a first firewall needs approval, even on a server that is off; a second that opens a port does not', async () => {
  const { hq, server, cases } = await openProject(RW);
  const { id } = cases.sshOnlyFirewall;
  const filteredServer = cases.byPrimaryIp.server;
  const createFirewallArgs = (target) => ({
    body: { name: 'extra', rules: [allowInbound('8080')], apply_to: [target] },
  });
  await applyWrite(hq, 'hcloud_firewall_set_rules_action', { id, body: { rules: [allowInbound('2200')] } });
  expect([
    await listApprovalRules(hq, 'firewall_set_rules_action', { id, body: { rules: [] } }),
    await listApprovalRules(hq, 'apply_firewall_to_server', { server_id: server.id, firewall_id: id }),
    await listApprovalRules(hq, 'apply_firewall_to_server', {
      server_id: cases.serverOff.server.id,
      firewall_id: id,
    }),
    await listApprovalRules(hq, 'create_firewall', createFirewallArgs(createSelectorTarget('role=node'))),
    await listApprovalRules(hq, 'firewall_remove_from_resources_action', {
      id: cases.nodeFirewall.id,
      body: { remove_from: [toServerTarget(filteredServer)] },
    }),
    await listApprovalRules(hq, 'create_firewall', createFirewallArgs(toServerTarget(filteredServer))),
  ]).toEqual([[DISRUPTS], [DISRUPTS], [DISRUPTS], [DISRUPTS], [REMOVES_SAFEGUARD], []]);
});

test('a selector that matches no server is routine, and the label that completes it is not', async () => {
  const { hq, project, server } = await openProject(RW);
  const apply_to = [createSelectorTarget('tier in (a, b),!exempt')];
  await applyWrite(hq, 'hcloud_create_firewall', { body: { name: 'closed', apply_to } });
  await applyWrite(hq, 'hcloud_update_server', {
    id: server.id,
    body: { labels: { tier: 'b', exempt: '' } },
  });
  const listRelabelRules = (labels) =>
    listApprovalRules(hq, 'update_server', { id: server.id, body: { labels } });
  expect([await listRelabelRules({ tier: 'b' }), await listRelabelRules({ tier: 'c' })]).toEqual([
    [DISRUPTS],
    [],
  ]);

  project.addFirewall('web', {
    rules: [buildInboundRule('tcp', '443')],
    applied_to: [createSelectorTarget('tier==b')],
  });
  expect(await listRelabelRules({ tier: 'c' })).toEqual([REMOVES_SAFEGUARD]);
});

test("labels that change a load balancer's targets need approval", async () => {
  const { hq, project, server, cases } = await openProject(RW);
  project.loadBalancers.rows[0].targets = [createSelectorTarget('role!=staging')];
  const body = { name: 'fresh', server_type: 'cx23', image: 'debian-12' };
  expect([
    await listApprovalRules(hq, 'update_server', { id: server.id, body: { labels: {} } }),
    await listApprovalRules(hq, 'update_server', {
      id: cases.byPrimaryIp.server.id,
      body: { labels: { role: 'staging' } },
    }),
    await listApprovalRules(hq, 'create_server', { body }),
    await listApprovalRules(hq, 'create_server', { body: { ...body, labels: { role: 'staging' } } }),
  ]).toEqual([['traffic_redirected'], [DISRUPTS], ['traffic_redirected'], []]);
});

test('a routine plan needs approval once another write has made it harmful', async () => {
  const { hq, server } = await openProject(RW);
  const { plan_id } = await hq.callTool('hcloud_update_server', {
    id: server.id,
    body: { labels: { tier: 'a' } },
  });
  await applyWrite(hq, 'hcloud_create_firewall', {
    body: { name: 'closed', apply_to: [createSelectorTarget('tier')] },
  });
  expect(await hq.expectToolError('ops_confirm', { plan_id })).toContain('approval_required');
  expect(server.labels).toEqual({ role: 'staging' });
});

test('a label change is unpredictable when a selector cannot be parsed or read', async () => {
  const { hq, project, server } = await openProject(RW);
  const args = { id: server.id, body: { labels: { owner: 'anna' } } };
  project.loadBalancers.rows[0].targets = [createSelectorTarget('size > 3')];
  expect(await listApprovalRules(hq, 'update_server', args)).toEqual(['unpredictable']);
  project.loadBalancers.rows[0].targets = [];
  hq.hetzner.interceptSource('GET /firewalls', async () => createErrorResponse(403, 'forbidden'));
  expect(await listApprovalRules(hq, 'update_server', args)).toEqual(['unpredictable']);
});

import { PlanRepository } from '../../src/plan/storage/plan.repository.js';
import { startSandbox } from '../../src/sandbox/sandbox.js';
import { registerCleanup, connectHq } from '../support/hq.js';
import { applyWrite, createPlan, RW } from '../support/writes.js';
import { createJsonResponse, listApprovalRules, openProject } from './support.js';

async function openWithPanel() {
  const sandbox = registerCleanup(await startSandbox({ clients: 60 }));
  const hq = await connectHq({ ...sandbox.env, ...RW });
  const node = sandbox.panel.fleet.nodes.find(({ name }) => name === 'DE-1')!;
  return { hq, node, cases: sandbox.hetzner.cases };
}

test('stopping a running server needs approval, whatever the panel reports', async () => {
  const { hq, node, cases } = await openWithPanel();
  const listShutdownRules = ({ id }) => listApprovalRules(hq, 'server_power', { id, op: 'shutdown' });
  const expected = ['infrastructure_disrupted'];
  expect(await listShutdownRules(cases.serverWithoutNode)).toEqual(expected);
  node.usersOnline = 0;
  expect(await listShutdownRules(cases.byPrimaryIp.server)).toEqual(expected);
  hq.remna.interceptor = async () => createJsonResponse({}, 403);
  expect(await listShutdownRules(cases.byPrimaryIp.server)).toEqual(expected);
});

test('the subjects name the target, its servers and their nodes', async () => {
  const { hq, node, cases } = await openWithPanel();
  const { id } = cases.nodeFirewall;
  const { plan_id } = await createPlan(hq, 'hcloud_firewall_set_rules_action', { id, body: { rules: [] } });
  expect((await hq.app.get(PlanRepository).getOpenPlan(plan_id)).subjects).toEqual([
    { system: 'hetzner', type: 'firewall', id, name: 'vpn-nodes' },
    { system: 'hetzner', type: 'server', id: cases.byPrimaryIp.server.id, name: 'vpn-de-1' },
    { system: 'remna', type: 'node', id: node.uuid, name: 'DE-1' },
  ]);
});

test('undoing a routine write needs approval when the inverse does', async () => {
  const { hq, server, cases } = await openProject(RW);
  const { id } = server;
  const writes: [string, object, string[]][] = [
    ['server_power', { id: cases.serverOff.server.id, op: 'poweron' }, ['infrastructure_disrupted']],
    ['server_backup', { id, enable: true }, ['irreversible', 'safeguard_removed']],
    ['server_change_protection_action', { id, body: { delete: true, rebuild: true } }, ['safeguard_removed']],
    ['update_server', { id, body: { name: 'renamed' } }, []],
  ];
  for (const [tool, args, expected] of writes) {
    const { plan_id } = await applyWrite(hq, `hcloud_${tool}`, args);
    expect(await listApprovalRules(hq, 'ops_undo', { plan_id })).toEqual(expected);
  }
});

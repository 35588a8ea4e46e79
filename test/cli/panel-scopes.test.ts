import { listReadScopes, listWriteScopes } from '../../src/cli/doctor/panel-scopes.js';
import { Monitor } from '../../src/features/monitoring/monitor.js';
import { type Sandbox, startSandbox } from '../../src/sandbox/sandbox.js';
import { SAMPLES } from '../catalogue/samples.js';
import { connectHq, type Hq, openHq, registerCleanup } from '../support/hq.js';
import { useSandbox } from '../support/systems.js';
import { applyWrite, UNATTENDED, undoWrite } from '../support/writes.js';

const shm2Sandbox = useSandbox();
const shm3Sandbox = useSandbox({ shmVersion: '3.0' });

/** Calls that together send every kind of panel request that each write tool can send. */
function buildWriteSamples({ panel, cases }: Sandbox): Record<string, object[]> {
  const { nodes, hosts, integrations } = panel.fleet;
  const user_id = cases.healthy.panelUserId;
  const staleLink = cases.staleStoredLink;
  const profile = { config_profile_uuid: nodes[0].profileUuid, active_inbound_uuids: nodes[0].inboundUuids };
  return {
    client_message: [{ shm_user_id: cases.healthy.userId, kind: 'service', text: '{subscription_link}' }],
    subscription_reissue: [
      {
        shm_user_id: cases.healthy.userId,
        user_service_id: cases.healthy.userServiceId,
        text: '{subscription_link}',
      },
    ],
    client_edit: [{ shm_user_id: cases.healthy.userId, action: 'ban', reason: 'Fraud' }],
    host_edit: [
      { uuid: hosts[0].uuid, remark: 'Renamed' },
      { uuid: hosts[0].uuid, create: true, remark: 'Clone' },
    ],
    host_cleanup: [{ uuids: [hosts[1].uuid], reason: 'No longer used' }],
    node_manage: [
      {
        action: 'create',
        name: 'NEW-1',
        address: '192.0.2.99',
        integration_uuids: [integrations[0].uuid],
        ...profile,
      },
    ],
    panel_sync: [{ target: 'shared_list', name: 'scanners' }],
    subscription_ops: [
      { action: 'set_limits', user_id, hwid_device_limit: 9 },
      { action: 'devices_clear', user_id: cases.deviceLimitReached.panelUserId },
    ],
    bulk_ops: [{ action: 'update_squads', user_ids: [user_id], squad_uuids: [panel.squads.premium.uuid] }],
    sync_repair: [{ bucket: 'activeButUnpaid' }],
    provisioning_repair: [
      { action: 'relink', user_id: staleLink.userId, user_service_id: staleLink.userServiceId },
    ],
    storage_edit: [
      {
        user_id: cases.healthy.userId,
        name: `vpn_mrzb_${cases.healthy.userServiceId}`,
        value: { note: 'edited' },
      },
    ],
  };
}

/** Returns the scopes of the panel requests that `hq` has sent since the last call. */
function takeUsedScopes(hq: Hq) {
  const { writes } = hq.remna;
  return new Set(
    hq.remna.requests.splice(0).map((request) => {
      const resource = request.path.split('/')[2].replace(/^hwid$/, 'hwid-user-devices');
      return `${resource}:${writes.includes(request) ? 'write' : 'read'}`;
    }),
  );
}

test('the scope table lists exactly the tools that send requests under each scope', async () => {
  const toolsByScope: Record<string, string[]> = {};
  const recordScopes = (hq: Hq, tool: string) => {
    for (const scope of takeUsedScopes(hq)) (toolsByScope[scope] ??= []).push(tool);
  };

  // A new server for each read tool, so that no cached value hides a request.
  for (const [tool, sample] of Object.entries(SAMPLES)) {
    const sandbox = sample.shm3 ? shm3Sandbox : shm2Sandbox;
    const hq = await openHq({ ...sandbox.env, ...sample.env });
    for (const args of sample.calls(sandbox.cases.healthy, sandbox)) await hq.tryTool(tool, args);
    await hq.close();
    recordScopes(hq, tool);
  }

  const sandbox = registerCleanup(await startSandbox({ clients: 0 }));
  const hq = await connectHq({ ...sandbox.env, ...UNATTENDED });
  await hq.callTool('sync_audit');
  takeUsedScopes(hq);
  for (const [tool, calls] of Object.entries(buildWriteSamples(sandbox))) {
    for (const args of calls) {
      const applied = await applyWrite(hq, tool, args, ['verified', 'accepted']);
      if (applied.plan.undo.possible) await undoWrite(hq, applied);
    }
    recordScopes(hq, tool);
  }

  // Its job writes to SHM alone. A new server, so that no cached value hides a request.
  const planner = await connectHq({ ...sandbox.env, ...UNATTENDED });
  const today = new Date().toISOString().slice(0, 10);
  for (const { name: node } of sandbox.panel.fleet.nodes)
    await planner.tryTool('outage_compensate', { node, from: today, to: today, days: 1 });
  recordScopes(planner, 'outage_compensate');
  const nodePlans = {
    node_maintenance: { node: 'FI-1', until: new Date(Date.now() + 3_600_000).toISOString() },
    node_provision: { name: 'FI-2', location: 'hel1', like: 'FI-1' },
    node_replace: { node: 'FI-1', mode: 'ip' },
    node_retire: { node: 'FI-1' },
  };
  for (const [tool, args] of Object.entries(nodePlans)) {
    await planner.tryTool(tool, args);
    recordScopes(planner, tool);
  }

  // Usage is read only once an outage is on record, and one of the sandbox's nodes is down.
  for (let index = 0; index < 2; index++) await planner.app.get(Monitor).runCycle('light');
  takeUsedScopes(planner);
  await planner.callTool('client_timeline', { query: sandbox.cases.healthy.login });
  recordScopes(planner, 'client_timeline');

  const declaredScopes = [...listReadScopes(), ...listWriteScopes(hq.app)];
  expect(Object.fromEntries(declaredScopes.map(({ scope, tools }) => [scope, tools]))).toEqual(
    Object.fromEntries(
      Object.entries(toolsByScope).map(([scope, tools]) => [scope, [...new Set(tools)].sort()]),
    ),
  );
}, 180_000);

import { omit } from 'es-toolkit';
import { ApprovalService } from '../../src/plan/approval/approval.service.js';
import { type Sandbox, startSandbox } from '../../src/sandbox/sandbox.js';
import { Settings } from '../../src/settings/settings.js';
import { createProcessCaller } from '../../src/toolkit/caller.js';
import { expectApprovalRequired } from '../support/approval-assertions.js';
import { rewriteJsonResponse } from '../support/faults.js';
import { registerCleanup, connectHq, type Hq } from '../support/hq.js';
import {
  applyWrite,
  dropWriteResponses,
  createPlan,
  RW,
  discardWrites,
  UNATTENDED,
  undoWrite,
} from '../support/writes.js';

const NO_SUCH_UUID = '00000000-0000-4000-8000-000000000000';
const reason = 'No longer used';

let sandbox: Sandbox;
let fleet: Sandbox['panel']['fleet'];
let hq: Hq;

beforeEach(async () => {
  sandbox = registerCleanup(await startSandbox({ clients: 0 }));
  fleet = sandbox.panel.fleet;
  fleet.plugins.length = 0;
  hq = await connectHq({ ...sandbox.env, ...UNATTENDED });
});

const findNode = (name: string) => fleet.nodes.find((each) => each.name === name)!;
const findHost = (remark: string) => fleet.hosts.find((each) => each.remark === remark)!;
const buildNodeArgs = (action: string, name: string, extraArgs = {}) => ({
  action,
  uuid: findNode(name).uuid,
  ...extraArgs,
});
const buildHostArgs = (remark: string, extraArgs = {}) => ({ uuid: findHost(remark).uuid, ...extraArgs });
const buildCleanupArgs = (...remarks: string[]) => ({
  uuids: remarks.map((remark) => findHost(remark).uuid),
  reason,
});
const buildProfileArgs = (name: string) => ({
  config_profile_uuid: findNode(name).profileUuid,
  active_inbound_uuids: findNode(name).inboundUuids,
});
const buildCreateNodeArgs = (extraArgs = {}) => ({
  action: 'create',
  name: 'NEW-1',
  address: '192.0.2.99',
  ...buildProfileArgs('DE-1'),
  ...extraArgs,
});
const planSideEffects = async (tool: string, args: object) =>
  (await createPlan(hq, tool, args)).sideEffects.join(' ');
const confirmPlan = ({ plan_id }: any) => hq.callTool('ops_confirm', { plan_id });
const expectConfirmError = ({ plan_id }: any) => hq.expectToolError('ops_confirm', { plan_id });

function attachPlugin(...names: string[]) {
  const pluginConfig = {
    torrentBlocker: { webhookUrl: 'https://example.com/EXAMPLE', ignoreLists: { ip: ['ext:office'] } },
  };
  const { uuid } = fleet.addRecord(fleet.plugins, { name: 'Guard', pluginConfig });
  for (const name of names) findNode(name).pluginUuid = uuid;
  return { target: 'plugin', uuid };
}

test('rejects invalid, impossible and no-op requests with a specific message', async () => {
  findNode('US-1').inboundUuids = [];
  const refusals: [string, object, RegExp][] = [
    ['host_edit', buildHostArgs('Finland'), /either fields/],
    ['host_edit', buildHostArgs('Finland', { port: 1, restore_from: 'x' }), /either fields/],
    [
      'host_edit',
      buildHostArgs('Finland', { restore_from: 'missing.json' }),
      /restore_from="missing.json" is not an intact backup/,
    ],
    ['host_edit', buildHostArgs('Finland', { remark: 'Finland' }), /no_change/],
    ['host_edit', buildHostArgs('Finland', { path: '<redacted>' }), /redaction marker/],
    [
      'host_edit',
      buildHostArgs('Finland', { mapper: { mihomo: [{ op: 'set', to: 'a', value: null }] } }),
      /mapper takes/,
    ],
    [
      'host_edit',
      buildHostArgs('Finland', { mapper: { mihomo: [{ op: 'unset', to: 'a.__proto__' }] } }),
      /mapper takes/,
    ],
    ['host_edit', { uuid: NO_SUCH_UUID, port: 1 }, /no such host/],
    ['host_cleanup', buildCleanupArgs('Finland', 'Finland'), /uuids contains a duplicate/],
    ['host_cleanup', buildCleanupArgs('Netherlands'), /last enabled host/],
    ['host_cleanup', { uuids: fleet.hosts.map(({ uuid }) => uuid), reason }, /No host would be left/],
    ['host_cleanup', { uuids: [NO_SUCH_UUID], reason }, /no such host/],
    ['node_manage', { action: 'disable' }, /needs uuid/],
    ['node_manage', { action: 'disable', uuid: NO_SUCH_UUID }, /no such node/],
    ['node_manage', buildNodeArgs('disable', 'DE-1', { note: 'x' }), /takes no settings/],
    ['node_manage', buildNodeArgs('disable', 'US-1'), /already disabled/],
    ['node_manage', buildNodeArgs('enable', 'DE-1'), /already enabled/],
    ['node_manage', buildNodeArgs('enable', 'US-1'), /no inbounds/],
    ['node_manage', buildNodeArgs('restart', 'DE-1'), /needs force_restart/],
    ['node_manage', buildNodeArgs('restart', 'US-1', { force_restart: false }), /is disabled/],
    ['node_manage', buildNodeArgs('reset_traffic', 'US-1'), /already zero/],
    ['node_manage', buildNodeArgs('update', 'DE-1'), /needs settings/],
    ['node_manage', buildNodeArgs('update', 'DE-1', { name: 'DE-1' }), /no_change/],
    ['node_manage', buildNodeArgs('update', 'DE-1', { name: 'DE-2' }), /already has/],
    [
      'node_manage',
      buildNodeArgs('update', 'DE-1', { consumption_multiplier: 1.25 }),
      /consumption_multiplier=1.25 has more than one decimal/,
    ],
    [
      'node_manage',
      buildNodeArgs('update', 'DE-1', { integration_uuids: [NO_SUCH_UUID] }),
      /no such integration/,
    ],
    ['node_manage', buildCreateNodeArgs({ address: findNode('DE-1').address }), /already has/],
    ['node_manage', buildCreateNodeArgs({ address: undefined }), /create needs/],
    ['node_manage', buildCreateNodeArgs({ config_profile_uuid: NO_SUCH_UUID }), /no such config profile/],
    [
      'node_manage',
      buildCreateNodeArgs({ active_inbound_uuids: findNode('NL-1').inboundUuids }),
      /no such inbound/,
    ],
    ['panel_sync', { target: 'plugin', name: 'office' }, /only uuid/],
    ['panel_sync', { target: 'plugin', uuid: NO_SUCH_UUID }, /no such plugin/],
    ['panel_sync', { target: 'shared_list', name: 'nope' }, /no such shared_list/],
  ];
  for (const [tool, args, expectedError] of refusals)
    expect(await hq.expectToolError(tool, args)).toMatch(expectedError);
});

describe('with the default approval policy', () => {
  let approvalClient: Hq;
  beforeEach(async () => {
    approvalClient = await connectHq({ ...sandbox.env, ...RW });
  });

  async function applyWithApproval(tool: string, args: object) {
    const { plan_id } = await createPlan(approvalClient, tool, args);
    const approver = { ...createProcessCaller(approvalClient.app.get(Settings), 'stdio'), name: 'approver' };
    await approvalClient.app.get(ApprovalService).approvePlan(plan_id, approver);
    return approvalClient.callTool('ops_confirm', { plan_id });
  }

  test('a profile change, a filter push and an update that disables the node need approval', async () => {
    findNode('FI-1').inboundUuids = [];
    Object.assign(findNode('DE-2'), {
      settings: { isTrafficTrackingActive: true, trafficLimitBytes: 5e12, notifyPercent: 80 },
    });
    const cases: [string, object, RegExp][] = [
      ['node_manage', buildNodeArgs('update', 'DE-1', buildProfileArgs('NL-1')), /profile or inbounds/],
      ['node_manage', buildNodeArgs('update', 'US-1', buildProfileArgs('NL-1')), /profile or inbounds/],
      ['node_manage', buildNodeArgs('update', 'FI-1', { note: 'Rack 4' }), /without inbounds/],
      ['node_manage', buildNodeArgs('reset_traffic', 'DE-2'), /traffic limit alert/],
      ['panel_sync', attachPlugin('DE-1'), /network filters/],
    ];
    for (const [tool, args, reason] of cases)
      await expectApprovalRequired(approvalClient, tool, args, reason);
  });

  test('a change that reaches no customer needs no approval', async () => {
    findHost('Germany 2').inboundUuid = null;
    findNode('DE-1').settings = { isTrafficTrackingActive: false };
    await applyWrite(approvalClient, 'host_edit', buildHostArgs('Germany 2', { is_disabled: true }));
    await applyWrite(approvalClient, 'node_manage', buildNodeArgs('reset_traffic', 'DE-1'));
    await applyWrite(approvalClient, 'panel_sync', attachPlugin('US-1'), ['accepted']);
    expect([findHost('Germany 2').isDisabled, findNode('DE-1').trafficUsedBytes]).toEqual([true, 0]);
  });

  test('an undo that restores service needs no approval', async () => {
    await undoWrite(
      approvalClient,
      await applyWithApproval('host_edit', buildHostArgs('Finland', { is_disabled: true, is_hidden: true })),
    );
    await undoWrite(approvalClient, await applyWithApproval('node_manage', buildNodeArgs('disable', 'DE-1')));
    expect(findHost('Finland')).toMatchObject({ isDisabled: false, isHidden: false });
    expect(findNode('DE-1').condition).not.toBe('disabled');
  });

  test('restoring an address from a backup needs approval', async () => {
    const edited = await applyWithApproval(
      'host_edit',
      buildHostArgs('Finland', { address: 'new.example.com' }),
    );
    const deleted = await applyWithApproval('host_cleanup', buildCleanupArgs('United States'));
    await expectApprovalRequired(approvalClient, 'ops_undo', { plan_id: edited.plan_id }, /another address/);
    await expectApprovalRequired(
      approvalClient,
      'host_edit',
      buildHostArgs('Finland', { restore_from: edited.backup }),
      /another address/,
    );
    await expectApprovalRequired(approvalClient, 'ops_undo', { plan_id: deleted.plan_id }, /recreates hosts/);
  });
});

describe('host_edit', () => {
  test('reports when an inbound loses its last listed host, and when a host becomes listed', async () => {
    expect(await planSideEffects('host_edit', buildHostArgs('Netherlands', { is_disabled: true }))).toMatch(
      /lose that way in/,
    );
    expect(await planSideEffects('host_edit', buildHostArgs('Finland', { is_disabled: true }))).not.toMatch(
      /lose/,
    );
    expect(
      await planSideEffects('host_edit', buildHostArgs('United States', { is_disabled: false })),
    ).toMatch(/bridge/);
  });

  test('does not enable a host that was disabled after the plan was made', async () => {
    const planned = await createPlan(hq, 'host_edit', buildHostArgs('Finland', { port: 1 }));
    findHost('Finland').isDisabled = true;
    expect(await expectConfirmError(planned)).toMatch(/state_changed.*isDisabled/s);
  });

  test('shows no mapper value or mask, in results or in the journal', async () => {
    const mapper = { singbox: [{ op: 'set', to: 'obfs', value: 'EXAMPLE-obfs' }] };
    const applied = await applyWrite(hq, 'host_edit', buildHostArgs('Netherlands', { mapper }));
    expect(applied.result.host.mapperSummary).toEqual({ present: true, total: 1, formats: { singbox: 1 } });
    expect(
      JSON.stringify([applied, await undoWrite(hq, applied), await hq.callTool('ops_audit')]),
    ).not.toContain('EXAMPLE');
  });

  test('refuses a mapper that an older panel would drop', async () => {
    hq.remna.interceptSource(
      'GET /api/hosts',
      rewriteJsonResponse(({ response }) => response.forEach((each) => delete each.mapper)),
    );
    expect(await hq.expectToolError('host_edit', buildHostArgs('Finland', { mapper: {} }))).toMatch(/3\.3/);
  });
});

describe('host_cleanup', () => {
  test("two plans cannot between them delete an inbound's last two hosts", async () => {
    fleet.addHost({ ...omit(findHost('Netherlands'), ['uuid']), remark: 'Twin' });
    const [first, second] = [
      await createPlan(hq, 'host_cleanup', buildCleanupArgs('Netherlands')),
      await createPlan(hq, 'host_cleanup', buildCleanupArgs('Twin')),
    ];
    expect(JSON.stringify([first, await confirmPlan(first)])).not.toContain('EXAMPLE');
    expect(await expectConfirmError(second)).toMatch(/state_changed.*last enabled host/s);
  });

  test('stops at the first failure, and its undo recreates only the deleted hosts', async () => {
    const args = buildCleanupArgs('Finland', 'Germany 2', 'United States');
    hq.remna.interceptor = async (request, pass) =>
      request === hq.listWrites()[1]
        ? { status: 500, body: '{"statusCode":500,"message":"Internal server error"}' }
        : pass();
    const applied = await applyWrite(hq, 'host_cleanup', args, ['partial']);
    expect(applied.result).toMatchObject({
      deleted: args.uuids.slice(0, 1),
      stillPresent: args.uuids.slice(1),
    });
    expect((await undoWrite(hq, applied)).result.recreated).toMatchObject([{ oldUuid: args.uuids[0] }]);
  });

  test('its undo distinguishes a remaining duplicate from a copy, and lists the unrestorable hosts', async () => {
    const duplicate = fleet.addHost({ ...omit(findHost('Finland'), ['uuid']) });
    const orphan = Object.assign(findHost('Germany 2'), { inboundUuid: null });
    const applied = await applyWrite(hq, 'host_cleanup', { uuids: [duplicate.uuid, orphan.uuid], reason });
    fleet.nodes.splice(fleet.nodes.indexOf(findNode('FI-1')), 1);

    const { plan: planned } = await undoWrite(hq, applied);
    expect(planned.sideEffects.join(' ')).toMatch(
      new RegExp(`cannot be recreated.*${orphan.uuid}.*uuids change.*are omitted`),
    );
    expect(fleet.hosts.filter(({ remark }) => remark === 'Finland')).toHaveLength(2);
  });
});

describe('node_manage', () => {
  test('two plans, confirmed at once, cannot between them disable the last two live nodes', async () => {
    for (const each of fleet.nodes) if (!each.name.startsWith('DE')) each.condition = 'disconnected';
    const plans = [
      await createPlan(hq, 'node_manage', buildNodeArgs('disable', 'DE-1')),
      await createPlan(hq, 'node_manage', buildNodeArgs('disable', 'DE-2')),
    ];
    const results = await Promise.all(plans.map(({ plan_id }) => hq.tryTool('ops_confirm', { plan_id })));

    expect(results.filter(({ isError }) => isError).map(({ content }) => content[0].text)).toEqual([
      expect.stringMatching(/state_changed.*last live node/s),
    ]);
    expect(fleet.nodes.filter(({ condition }) => condition === 'connected')).toHaveLength(1);
  });

  test.each(['disable', 'reset_traffic'])(
    '%s does not drift with users online or traffic',
    async (action) => {
      const planned = await createPlan(hq, 'node_manage', buildNodeArgs(action, 'DE-1'));
      Object.assign(findNode('DE-1'), { usersOnline: 7, trafficUsedBytes: 9e12 });
      expect((await confirmPlan(planned)).verification.outcome).toBe('verified');
    },
  );

  test('reports the disconnected users and the unserved inbound', async () => {
    expect(await planSideEffects('node_manage', buildNodeArgs('disable', 'NL-1'))).toMatch(
      /58 online.*No other live node/,
    );
  });

  test('forces a restart only when the integrations change, and reports it', async () => {
    const plain = await applyWrite(
      hq,
      'node_manage',
      buildNodeArgs('update', 'FI-1', {
        note: 'Rack 4',
        integration_uuids: findNode('FI-1').integrationUuids ?? [],
      }),
    );
    findNode('FI-1').integrationUuids = [];
    const forced = await applyWrite(
      hq,
      'node_manage',
      buildNodeArgs('update', 'FI-1', { integration_uuids: [fleet.integrations[0].uuid] }),
    );
    expect(findNode('FI-1').commands).toEqual(['start', 'forced start']);
    expect([plain, forced].map((each) => /by force/.test(each.plan.sideEffects.join()))).toEqual([
      false,
      true,
    ]);
  });

  test('moves a node to another profile and back', async () => {
    const before = buildProfileArgs('DE-1');
    const applied = await applyWrite(
      hq,
      'node_manage',
      buildNodeArgs('update', 'DE-1', buildProfileArgs('NL-1')),
    );
    expect(buildProfileArgs('DE-1')).toEqual(buildProfileArgs('NL-1'));
    await undoWrite(hq, applied);
    expect(buildProfileArgs('DE-1')).toEqual(before);
  });

  test('reports that a port cannot be unset again', async () => {
    findNode('DE-1').settings = { port: null };
    const { plan_id } = await applyWrite(hq, 'node_manage', buildNodeArgs('update', 'DE-1', { port: 2223 }));
    expect(await hq.expectToolError('ops_undo', { plan_id })).toMatch(/cannot unset port/);
  });
});

describe('panel_sync', () => {
  test('names the nodes that the panel then pushes to', async () => {
    const applied = await applyWrite(hq, 'panel_sync', attachPlugin('DE-1', 'US-1', 'TR-1'), ['accepted']);
    expect(applied.plan.before).toMatchObject({ affectedNodes: [{ name: 'DE-1' }], excludedNodeCount: 2 });
    expect(fleet.nodes.filter(({ commands }) => commands)).toEqual([findNode('DE-1')]);
    expect(JSON.stringify(applied)).not.toContain('EXAMPLE');
  });

  test('refuses when a referenced list has changed or is missing', async () => {
    const args = attachPlugin('DE-1');
    const planned = await createPlan(hq, 'panel_sync', args);
    fleet.sharedLists[0].items[0] = '203.0.113.0/24';
    expect(await expectConfirmError(planned)).toMatch(/state_changed.*configFingerprint/s);
    fleet.sharedLists.length = 0;
    expect(await hq.expectToolError('panel_sync', args)).toMatch(/does not exist/);
  });
});

describe('read-back verification', () => {
  const VERIFIABLE_WRITES: [string, string, () => object][] = [
    ['edit', 'host_edit', () => buildHostArgs('Finland', { port: 1 })],
    ['delete', 'host_cleanup', () => buildCleanupArgs('Finland')],
    ['enable', 'node_manage', () => buildNodeArgs('enable', 'US-1')],
    ['disable', 'node_manage', () => buildNodeArgs('disable', 'DE-1')],
    ['reset', 'node_manage', () => buildNodeArgs('reset_traffic', 'DE-1')],
    ['update', 'node_manage', () => buildNodeArgs('update', 'DE-1', { note: 'Rack 4' })],
    ['create', 'node_manage', buildCreateNodeArgs],
  ];

  test('a write whose response is lost is verified and not resent', async () => {
    dropWriteResponses(hq);
    for (const [name, tool, args] of VERIFIABLE_WRITES) {
      const applied = await applyWrite(hq, tool, args());
      if (name === 'delete') await undoWrite(hq, applied);
    }
    expect(hq.listWrites()).toHaveLength(VERIFIABLE_WRITES.length + 1);
  });

  test('a write that returns 200 without effect is not_applied', async () => {
    discardWrites(hq, 200);
    for (const [, tool, args] of VERIFIABLE_WRITES) await applyWrite(hq, tool, args(), ['not_applied']);
    expect(hq.listWrites()).toHaveLength(VERIFIABLE_WRITES.length);
  });

  test.each<[string, () => object]>([
    ['node_manage', () => buildNodeArgs('restart', 'DE-1', { force_restart: true })],
    ['panel_sync', () => attachPlugin('DE-1')],
    ['panel_sync', () => ({ target: 'shared_list', name: 'office' })],
  ])('%s has no state to read back, so a lost response is unknown', async (tool, args) => {
    dropWriteResponses(hq);
    await applyWrite(hq, tool, args(), ['unknown']);
    expect(hq.listWrites()).toHaveLength(1);
  });
});

test('a value that the panel stores in another form is partial, and can be undone', async () => {
  const rewritingClient = await connectHq({ ...sandbox.env, ...RW });
  rewritingClient.remna.interceptSource(
    'PATCH /api/hosts',
    (request, pass) => Object.assign(request, { body: request.body.replace('Asked', 'Stored') }) && pass(),
  );
  await undoWrite(
    rewritingClient,
    await applyWrite(rewritingClient, 'host_edit', buildHostArgs('Finland', { remark: 'Asked' }), [
      'partial',
    ]),
  );
  expect(findHost('Finland')).toBeDefined();
});

import { randomInt } from 'node:crypto';
import { omit } from 'es-toolkit';
import { expectApprovalRequired } from '../support/approval-assertions.js';
import { connectHq, type Hq } from '../support/hq.js';
import { generateUniqueName } from '../support/scenario/scenario.js';
import { isLive, useSystems } from '../support/systems.js';
import { applyWrite, RW, UNATTENDED, undoWrite } from '../support/writes.js';

/** Nothing listens on this port, so these nodes never connect. */
const CLOSED_PORT = 9;
const VOLATILE_FIELDS = ['updatedAt', 'isConnecting', 'lastStatusChange', 'lastStatusMessage'];
const MAPPER = {
  xrayJson: [{ op: 'set', to: 'mux.enabled', value: true }],
  mihomo: [{ op: 'unset', to: 'udp' }],
};

const systems = useSystems();
const created: string[] = [];
let hq: Hq;
let profileUuid: string;
let inboundUuid: string;

const readResource = (path: string) => systems.scenario.requestPanelData('GET', path);
const readNode = async (uuid: string) => omit(await readResource(`nodes/${uuid}`), VOLATILE_FIELDS);
const generateLoopbackAddress = () => `127.77.${randomInt(255)}.${randomInt(1, 255)}`;

async function createResource(path: string, body: object) {
  const object = await systems.scenario.requestPanelData('POST', path, body);
  created.unshift(`${path}/${object.uuid ?? object.name}`);
  return object;
}

const createNode = (fields = {}) =>
  createResource('nodes', {
    name: generateUniqueName(),
    address: generateLoopbackAddress(),
    port: CLOSED_PORT,
    configProfile: { activeConfigProfileUuid: profileUuid, activeInbounds: [inboundUuid] },
    ...fields,
  });

const createHost = (fields = {}) =>
  createResource('hosts', {
    remark: generateUniqueName(),
    address: 'old.example.com',
    port: 443,
    inbound: { configProfileUuid: profileUuid, configProfileInboundUuid: inboundUuid },
    isDisabled: true,
    isHidden: true,
    shuffleHost: true,
    mihomoX25519: true,
    keepSniBlank: true,
    overrideSniFromAddress: true,
    securityLayer: 'TLS',
    sni: 'old.example.com',
    finalMask: { udp: [{ type: 'salamander', settings: { password: 'EXAMPLE-mask' } }] },
    muxParams: { enabled: true },
    ...fields,
  });

beforeEach(async () => {
  hq = await connectHq({ ...systems.env, ...UNATTENDED });
  const [profile] = (await readResource('config-profiles')).configProfiles;
  [profileUuid, inboundUuid] = [profile.uuid, profile.inbounds[0].uuid];
});

afterEach(async () => {
  for (const path of created.splice(0)) await systems.scenario.requestPanel('DELETE', path);
});

const SAME_NAMES = {
  remark: 'Edited',
  address: 'new.example.com',
  port: 8443,
  tags: ['A:1'],
  sni: null,
  host: 'h.example.com',
  path: '/p',
  fingerprint: 'firefox',
  alpn: 'h2',
};

test.each([
  ['its plain fields', SAME_NAMES, SAME_NAMES],
  [
    'its other fields',
    { security_layer: 'NONE', server_description: 'Fast', is_hidden: false },
    { securityLayer: 'NONE', serverDescription: 'Fast', isHidden: false },
  ],
  ['its switch', { is_disabled: false }, { isDisabled: false }],
  ['its mapper', { mapper: MAPPER }, { mapper: MAPPER }],
])('host_edit changes %s on a disabled host, and nothing else', async (_, args, fields) => {
  const { uuid } = await createHost();
  const before = await readResource(`hosts/${uuid}`);

  const applied = await applyWrite(hq, 'host_edit', { uuid, ...args });
  expect(await readResource(`hosts/${uuid}`)).toEqual({ ...before, ...fields });
  const undone = await undoWrite(hq, applied);
  expect(await readResource(`hosts/${uuid}`)).toEqual(before);
  await applyWrite(hq, 'host_edit', { uuid, restore_from: undone.backup });
  expect(await readResource(`hosts/${uuid}`)).toEqual({ ...before, ...fields });
});

test('host_cleanup deletes hosts, and its undo restores every field except uuid and viewPosition', async () => {
  const node = await createNode();
  // host_cleanup refuses to delete the panel's last host.
  await createHost();
  const squad = await createResource('internal-squads', { name: generateUniqueName(), inbounds: [] });
  const hosts = [
    await createHost({ nodes: [node.uuid], excludedInternalSquads: [squad.uuid], mapper: MAPPER }),
    await createHost(),
  ];
  const uuids = hosts.map(({ uuid }) => uuid);
  const readHostContent = async (uuid: string) =>
    omit(await readResource(`hosts/${uuid}`), ['uuid', 'viewPosition']);
  const before = await Promise.all(uuids.map(readHostContent));

  const applied = await applyWrite(hq, 'host_cleanup', { uuids, reason: 'No longer used' });
  expect((await readResource('hosts')).filter(({ uuid }) => uuids.includes(uuid))).toEqual([]);

  const { recreated } = (await undoWrite(hq, applied)).result;
  created.unshift(...recreated.map(({ uuid }) => `hosts/${uuid}`));
  expect(recreated.map(({ oldUuid }) => oldUuid)).toEqual(uuids);
  expect(await Promise.all(recreated.map(({ uuid }) => readHostContent(uuid)))).toEqual(before);
});

test('node_manage creates a node, and its undo disables it', async () => {
  const fields = { name: generateUniqueName(), address: generateLoopbackAddress(), port: CLOSED_PORT };
  const applied = await applyWrite(hq, 'node_manage', {
    action: 'create',
    ...fields,
    note: null,
    notify_percent: 80,
    config_profile_uuid: profileUuid,
    active_inbound_uuids: [inboundUuid],
  });
  created.push(`nodes/${applied.result.uuid}`);
  const node = await readNode(applied.result.uuid);
  expect(node).toMatchObject({
    ...fields,
    countryCode: 'XX',
    notifyPercent: 80,
    isDisabled: false,
    configProfile: { activeInbounds: [{ uuid: inboundUuid }] },
  });

  await undoWrite(hq, applied);
  expect(await readNode(node.uuid)).toEqual({ ...node, isDisabled: true });
});

test('node_manage disables, enables and restarts a node', async () => {
  const { uuid } = await createNode();
  const before = await readNode(uuid);

  const disabled = await applyWrite(hq, 'node_manage', { action: 'disable', uuid });
  expect(await readNode(uuid)).toEqual({ ...before, isDisabled: true });
  const enabled = await applyWrite(hq, 'node_manage', { action: 'enable', uuid });
  expect(await readNode(uuid)).toEqual(before);
  await undoWrite(hq, enabled);
  expect(await readNode(uuid)).toEqual({ ...before, isDisabled: true });
  await undoWrite(hq, disabled);
  for (const force_restart of [false, true])
    await applyWrite(hq, 'node_manage', { action: 'restart', uuid, force_restart }, ['accepted']);
  expect(await readNode(uuid)).toEqual(before);
});

test('node_manage updates every setting, and its undo restores each', async () => {
  const { uuid } = await createNode();
  const integration = await createResource('node-integrations', {
    name: generateUniqueName(),
    config: { exporter: {} },
  });
  const readStableFields = async () => omit(await readNode(uuid), ['ips']);
  const before = await readStableFields();
  const sameNames = {
    name: generateUniqueName(),
    address: generateLoopbackAddress(),
    port: 1,
    note: 'Rack 4',
    tags: ['EU'],
  };

  const applied = await applyWrite(hq, 'node_manage', {
    action: 'update',
    uuid,
    ...sameNames,
    country_code: 'de',
    is_traffic_tracking_active: true,
    traffic_limit_bytes: 5e12,
    notify_percent: 80,
    traffic_reset_day: 5,
    consumption_multiplier: 1.1,
    node_consumption_multiplier: 0.7,
    integration_uuids: [integration.uuid],
  });
  expect(await readStableFields()).toEqual({
    ...before,
    ...sameNames,
    countryCode: 'DE',
    isTrafficTrackingActive: true,
    trafficLimitBytes: 5e12,
    notifyPercent: 80,
    trafficResetDay: 5,
    consumptionMultiplier: 1.1,
    nodeConsumptionMultiplier: 0.7,
    integrationUuids: [integration.uuid],
  });
  await undoWrite(hq, applied);
  expect(await readStableFields()).toEqual(before);
});

// No API route adds traffic to a node, and nodes created by tests have none.
(isLive ? test.skip : test)("node_manage resets a node's traffic", async () => {
  const { uuid } = (await readResource('nodes')).find(({ trafficUsedBytes }) => trafficUsedBytes > 0);
  const readStableFields = async () => omit(await readNode(uuid), ['system', 'xrayUptime']);
  const before = await readStableFields();
  await applyWrite(hq, 'node_manage', { action: 'reset_traffic', uuid });
  expect(await readStableFields()).toEqual({ ...before, trafficUsedBytes: 0 });
});

test('panel_sync queues a plugin and a list, and reports an unreachable node as excluded', async () => {
  const name = generateUniqueName();
  await createResource('node-plugins/shared-lists', {
    name,
    config: { type: 'ipList', items: ['192.0.2.9'] },
  });
  const { uuid } = await createResource('node-plugins', { name });
  const pluginConfig = {
    torrentBlocker: { enabled: true, blockDuration: 60, ignoreLists: { ip: [`ext:${name}`] } },
  };
  const plugin = await systems.scenario.requestPanelData('PATCH', 'node-plugins', { uuid, pluginConfig });
  await createNode({ activePluginUuid: uuid });

  for (const args of [
    { target: 'plugin', uuid },
    { target: 'shared_list', name },
  ]) {
    const { plan, result } = await applyWrite(hq, 'panel_sync', args, ['accepted']);
    expect(plan.before).toMatchObject({
      plugins: [{ uuid }],
      sharedLists: [name],
      affectedNodeCount: 0,
      excludedNodeCount: 1,
    });
    expect(result).toMatchObject({ status: 'queued', completed: false });
  }
  expect(await readResource(`node-plugins/${uuid}`)).toEqual(plugin);
});

describe('with the default approval policy', () => {
  const LISTED = { isDisabled: false, isHidden: false };
  beforeEach(async () => {
    hq = await connectHq({ ...systems.env, ...RW });
  });

  test.each([
    ['listed', LISTED],
    ['hidden', { isDisabled: false }],
    ['disabled', { isHidden: false }],
  ])('changing how customers connect to a %s host needs approval', async (_, state) => {
    await createNode();
    const { uuid } = await createHost(state);
    const before = await readResource(`hosts/${uuid}`);
    const cases: [object, RegExp][] = [
      [{ address: 'new.example.com' }, /another address/],
      [{ port: 8443 }, /host's port/],
      [{ sni: null }, /host's sni/],
      [{ host: 'h.example.com' }, /host's host/],
      [{ path: '/p' }, /host's path/],
      [{ alpn: 'h2' }, /host's alpn/],
      [{ fingerprint: 'firefox' }, /host's fingerprint/],
      [{ security_layer: 'NONE' }, /removes TLS/],
      [{ mapper: MAPPER }, /mapper/],
      [{ is_hidden: !before.isHidden }, before.isHidden ? /lists a hidden host/ : /hides a host/],
      before.isDisabled
        ? [{ is_disabled: false, port: 8443 }, /host's port/]
        : [{ is_disabled: true }, /disables a host/],
    ];
    for (const [args, reason] of cases)
      await expectApprovalRequired(hq, 'host_edit', { uuid, ...args }, reason);
    await expectApprovalRequired(
      hq,
      'host_cleanup',
      { uuids: [(await createHost()).uuid], reason: 'Unused' },
      /deletes hosts/,
    );
    expect(await readResource(`hosts/${uuid}`)).toEqual(before);
  });

  test('a host is relabelled and enabled without approval, and disabling it by undo needs it', async () => {
    const { uuid } = await createHost({ isHidden: false, mapper: MAPPER });
    await applyWrite(hq, 'host_edit', { uuid, remark: 'Renamed', tags: ['EU'], server_description: 'Fast' });
    const { plan_id } = await applyWrite(hq, 'host_edit', { uuid, is_disabled: false });
    await expectApprovalRequired(hq, 'ops_undo', { plan_id }, /disables a host/);
    expect(await readResource(`hosts/${uuid}`)).toMatchObject({
      remark: 'Renamed',
      tags: ['EU'],
      serverDescription: 'Fast',
      isDisabled: false,
    });
  });

  test('renaming a host whose mapper copies the remark needs approval', async () => {
    const mapper = { mihomo: [{ op: 'copy', from: '$host.metadata.remark', to: 'server' }] };
    const { uuid } = await createHost({ mapper });
    await expectApprovalRequired(hq, 'host_edit', { uuid, remark: 'other.example.com' }, /mapper copies/);
    await applyWrite(hq, 'host_edit', { uuid, tags: ['EU'] });
  });

  test.each(['enabled', 'disabled'])(
    'reconfiguring a disconnected, %s node needs approval',
    async (state) => {
      const { uuid } = await createNode();
      if (state === 'disabled')
        await systems.scenario.requestPanelData('POST', `nodes/${uuid}/actions/disable`);
      const integration = await createResource('node-integrations', {
        name: generateUniqueName(),
        config: { exporter: {} },
      });
      const before = await readNode(uuid);
      const cases: [object, RegExp][] = [
        [{ address: generateLoopbackAddress() }, /credentials to another address/],
        [{ port: 1 }, /credentials to another address or port/],
        [{ integration_uuids: [integration.uuid] }, /forces a restart/],
        [{ consumption_multiplier: 100 }, /higher consumption_multiplier/],
        [{ consumption_multiplier: 0 }, /lower consumption_multiplier/],
      ];
      for (const [args, reason] of cases)
        await expectApprovalRequired(hq, 'node_manage', { action: 'update', uuid, ...args }, reason);
      expect(await readNode(uuid)).toEqual(before);
    },
  );

  test('creating a node, and disabling or restarting a disconnected one, needs approval', async () => {
    const { uuid } = await createNode();
    const name = generateUniqueName();
    const profile = { config_profile_uuid: profileUuid, active_inbound_uuids: [inboundUuid] };
    const cases: [object, RegExp][] = [
      [
        { action: 'create', name, address: generateLoopbackAddress(), port: CLOSED_PORT, ...profile },
        /new address/,
      ],
      [{ action: 'disable', uuid }, /disables a node/],
      [{ action: 'restart', uuid, force_restart: true }, /restarts Xray/],
      [{ action: 'restart', uuid, force_restart: false }, /can restart Xray/],
    ];
    for (const [args, reason] of cases) await expectApprovalRequired(hq, 'node_manage', args, reason);
    expect(await readNode(uuid)).toMatchObject({ isConnected: false, isDisabled: false });
    expect((await readResource('nodes')).filter((node) => node.name === name)).toEqual([]);
  });

  test('a node is relabelled and enabled without approval', async () => {
    const { uuid } = await createNode();
    await systems.scenario.requestPanelData('POST', `nodes/${uuid}/actions/disable`);
    const labels = { name: generateUniqueName(), note: 'Rack 4', tags: ['EU'] };
    await applyWrite(hq, 'node_manage', { action: 'enable', uuid });
    await applyWrite(hq, 'node_manage', { action: 'update', uuid, ...labels, country_code: 'de' });
    expect(await readNode(uuid)).toMatchObject({ ...labels, countryCode: 'DE', isDisabled: false });
  });

  test("a node's traffic alert is set without approval, and weakening it needs approval", async () => {
    const { uuid } = await createNode();
    const update = { action: 'update', uuid };
    await applyWrite(hq, 'node_manage', {
      ...update,
      is_traffic_tracking_active: true,
      traffic_limit_bytes: 5e12,
      notify_percent: 80,
      traffic_reset_day: 5,
    });
    await applyWrite(hq, 'node_manage', { ...update, traffic_limit_bytes: 4e12 });
    for (const args of [
      { is_traffic_tracking_active: false },
      { traffic_limit_bytes: 0 },
      { traffic_limit_bytes: 5e12 },
      { notify_percent: 90 },
      { node_consumption_multiplier: 0 },
      { traffic_reset_day: 6 },
    ])
      await expectApprovalRequired(hq, 'node_manage', { ...update, ...args }, /traffic limit alert/);
    expect(await readNode(uuid)).toMatchObject({
      trafficLimitBytes: 4e12,
      notifyPercent: 80,
      isDisabled: false,
    });
  });
});

import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { omit, pick } from 'es-toolkit';
import { useLifecycle } from '../features/node-lifecycle/support.js';
import { rewriteJsonResponse } from '../support/faults.js';
import { registerCleanup } from '../support/hq.js';
import { generateUniqueName } from '../support/scenario/scenario.js';
import { useSystems } from '../support/systems.js';
import { applyWrite } from '../support/writes.js';

// Hetzner is simulated also in a live run. No node agent runs, so the panel never connects to these nodes.
const systems = useSystems({ clients: 0 });
const lifecycle = useLifecycle(() => pick(systems.env, ['REMNA_BASE_URL', 'REMNA_API_TOKEN']));
const addresses: string[] = [];
let agentPort = 0;
let profileUuid: string;
let inboundUuid: string;

const readResource = (path: string) => systems.scenario.requestPanelData('GET', path);
const listOwnResources = async (path: string) =>
  (await readResource(path)).filter(({ address }) => addresses.includes(address));

/** The panel connects to a node's address, so each is a loopback listener that closes the connection. */
async function listenOnNewAddress() {
  const address = `127.76.${randomInt(255)}.${randomInt(1, 255)}`;
  const server = registerCleanup(createServer((socket) => socket.destroy()));
  await once(server.listen(agentPort, address), 'listening');
  agentPort = (server.address() as any).port;
  addresses.push(address);
  return address;
}

async function createNode(fields = {}) {
  const address = await listenOnNewAddress();
  const configProfile = { activeConfigProfileUuid: profileUuid, activeInbounds: [inboundUuid] };
  const body = { name: generateUniqueName(), address, port: agentPort, configProfile, ...fields };
  return systems.scenario.requestPanelData('POST', 'nodes', body);
}

const createHost = ({ uuid, address }: { uuid: string; address: string }) =>
  systems.scenario.requestPanelData('POST', 'hosts', {
    remark: generateUniqueName(),
    address,
    port: 443,
    inbound: { configProfileUuid: profileUuid, configProfileInboundUuid: inboundUuid },
    nodes: [uuid],
    shuffleHost: true,
    sni: 'old.example.com',
    finalMask: { udp: [{ type: 'salamander', settings: { password: 'EXAMPLE-mask' } }] },
  });

async function createHostedNode() {
  const { hetzner } = lifecycle.sandbox;
  const node = await createNode();
  const server = hetzner.addServer({ name: node.name, ipv4: node.address });
  const newIp = await listenOnNewAddress();
  hetzner.ipv4Pool.splice(0, Infinity, newIp);
  return { node, host: await createHost(node), server, newIp };
}

/** Shows every enabled node as connected. Writes, and all other fields, are the panel's own. */
function simulateConnections() {
  lifecycle.hq.remna.interceptSource(
    'GET /api/nodes',
    rewriteJsonResponse(({ response }) => {
      for (const node of response)
        Object.assign(node, { isConnected: !node.isDisabled, isConnecting: false });
    }),
  );
}

beforeEach(async () => {
  const [profile] = (await readResource('config-profiles')).configProfiles;
  [profileUuid, inboundUuid] = [profile.uuid, profile.inbounds[0].uuid];
});

afterEach(async () => {
  for (const path of ['hosts', 'nodes'])
    for (const { uuid } of await listOwnResources(path))
      await systems.scenario.requestPanel('DELETE', `${path}/${uuid}`);
  [addresses.length, agentPort] = [0, 0];
});

test('host_edit creates a disabled host, and a clone with every field of its model', async () => {
  const node = await createNode();
  const model = await createHost(node);
  const createAndRead = async (args: object) => {
    const { result } = await applyWrite(lifecycle.hq, 'host_edit', { create: true, ...args });
    return readResource(`hosts/${result.uuid}`);
  };
  const fields = { remark: generateUniqueName(), address: node.address };

  const clone = await createAndRead({ uuid: model.uuid, ...fields, node_uuid: node.uuid });
  expect(omit(clone, ['uuid', 'viewPosition'])).toEqual({
    ...omit(model, ['uuid', 'viewPosition']),
    ...fields,
    isDisabled: true,
    nodes: [node.uuid],
  });
  const args = { ...fields, port: 8443, inbound_uuid: inboundUuid };
  expect(await createAndRead(args)).toMatchObject({
    ...fields,
    port: 8443,
    isDisabled: true,
    inbound: model.inbound,
  });

  expect(await lifecycle.hq.expectToolError('host_edit', { create: true, ...args })).toContain(
    'already has remark',
  );
  expect(await lifecycle.hq.expectToolError('host_edit', { create: true, ...fields })).toContain(
    'invalid_input',
  );
  expect(
    await lifecycle.hq.expectToolError('host_edit', { uuid: model.uuid, node_uuid: node.uuid }),
  ).toContain('invalid_input');
});

test('node_manage creates a node like another, and deletes it', async () => {
  const model = await createNode({ consumptionMultiplier: 1.5, tags: ['EU'], countryCode: 'DE' });
  const fields = { name: generateUniqueName(), address: await listenOnNewAddress() };
  const { result } = await applyWrite(lifecycle.hq, 'node_manage', {
    action: 'create',
    like: model.uuid,
    ...fields,
  });
  const { port, consumptionMultiplier, tags, countryCode, configProfile } = model;
  expect(await readResource(`nodes/${result.uuid}`)).toMatchObject({
    ...fields,
    port,
    consumptionMultiplier,
    tags,
    countryCode,
    configProfile,
  });

  const deletion = await applyWrite(lifecycle.hq, 'node_manage', { action: 'delete', uuid: result.uuid });
  expect(deletion.plan.effects).toEqual({ irreversible: 1, infrastructure_disrupted: 1 });
  const remainingUuids = (await readResource('nodes')).map(({ uuid }) => uuid);
  expect([remainingUuids.includes(result.uuid), remainingUuids.includes(model.uuid)]).toEqual([false, true]);
});

test('node_replace moves a node and its host, and changes no other field', async () => {
  const { node, host, newIp } = await createHostedNode();
  simulateConnections();
  expect((await lifecycle.runJob('node_replace', { node: node.name, mode: 'ip' })).status).toBe('completed');
  expect(await listOwnResources('hosts')).toEqual([{ ...host, address: newIp }]);
  expect(await listOwnResources('nodes')).toMatchObject([
    { ...pick(node, ['uuid', 'port', 'configProfile']), address: newIp },
  ]);
});

test('node_replace moves the node back when the panel does not connect to it', async () => {
  const { node, host } = await createHostedNode();
  const job = await lifecycle.runJob('node_replace', { node: node.name, mode: 'server' });
  expect([job.status, job.reason.message, job.sequence.paid_resources]).toEqual([
    'failed',
    expect.stringContaining('to connect'),
    [],
  ]);
  expect([await listOwnResources('hosts'), await listOwnResources('nodes')]).toMatchObject([
    [host],
    [{ address: node.address }],
  ]);
});

test('a provisioned node goes through maintenance and is retired', async () => {
  const { node, host, newIp } = await createHostedNode();
  simulateConnections();
  const name = generateUniqueName();
  const runJob = async (tool: string, args: object) =>
    expect(await lifecycle.runJob(tool, args)).toMatchObject({ status: 'completed' });
  const expectServing = async () => {
    const [, added] = await listOwnResources('nodes');
    expect(added).toMatchObject({
      name,
      address: newIp,
      isDisabled: false,
      configProfile: node.configProfile,
    });
    expect(await listOwnResources('hosts')).toMatchObject([
      host,
      { ...omit(host, ['uuid', 'viewPosition']), remark: name, address: newIp, nodes: [added.uuid] },
    ]);
  };

  await runJob('node_provision', { name, location: 'fsn1', like: node.name });
  await expectServing();
  await runJob('node_maintenance', { node: name, until: new Date(Date.now() + 180_000).toISOString() });
  await expectServing();
  await runJob('node_retire', { node: name });
  expect([await listOwnResources('hosts'), await listOwnResources('nodes')]).toMatchObject([
    [host],
    [{ uuid: node.uuid }],
  ]);
});

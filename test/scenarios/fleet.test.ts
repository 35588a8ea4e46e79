import { getWarningCodes, connectHq } from '../support/hq.js';
import { generateUniqueName } from '../support/scenario/scenario.js';
import { useSystems } from '../support/systems.js';

const systems = useSystems();
const created: string[] = [];

/** Creates an object in the panel, to be deleted afterwards where the panel can. */
async function createResource(path: string, body: object) {
  const object = await systems.scenario.requestPanelData('POST', path, body);
  created.unshift(`${path}/${object.uuid ?? object.name}`);
  return object;
}

const createUser = (fields = {}) =>
  systems.scenario.requestPanelData('POST', 'users', {
    username: generateUniqueName(),
    expireAt: '2099-01-01T00:00:00Z',
    ...fields,
  });

afterEach(() => Promise.all(created.splice(0).map((path) => systems.scenario.requestPanel('DELETE', path))));

test("the map, the status and the audit agree with the panel's own lists", async () => {
  const hq = await connectHq(systems.env);
  const nodes = await systems.scenario.requestPanelData('GET', 'nodes');
  const tools = ['infra_map', 'server_status', 'country_health', 'node_config_audit'];
  const results = await Promise.all(tools.map((tool) => hq.callTool(tool)));
  const [map, status, health, audit] = results;

  expect(results.flatMap(({ degraded }) => degraded)).toEqual([]);
  expect(map.nodes).toMatchObject(nodes.map(({ uuid, address, port }) => ({ uuid, address, port })));
  expect(['ok', 'degraded'].includes(status.overall)).toBe(
    nodes.some((node) => node.isConnected && !node.isDisabled),
  );
  expect([health.totals.nodes, health.bandwidthDays.length]).toEqual([nodes.length, 8]);
  expect(audit.profiles.items[0].computed).toMatchObject({ compared: true, identical: true });
});

test('a squad with a member and no inbound reaches no node, and its member has no torrent reports', async () => {
  const { uuid } = await createResource('internal-squads', { name: generateUniqueName(), inbounds: [] });
  const user = await createUser({ activeInternalSquads: [uuid] });
  created.push(`users/${user.id}`);
  const hq = await connectHq(systems.env);

  const result = await hq.callTool('squads_read', { uuid });
  expect(result).toMatchObject({
    internal: { squads: [{ membersCount: 1, accessibleNodes: { nodes: [] } }] },
    degraded: [],
  });
  expect(getWarningCodes(result)).toEqual(['squad_reaches_no_node']);
  expect(await hq.callTool('torrent_reports', { user_id: user.id })).toMatchObject({
    reportsForUser: 0,
    degraded: [],
  });
});

test('a new list and a new integration are unused, and the values of the integration stay hidden', async () => {
  const name = generateUniqueName();
  await createResource('node-plugins/shared-lists', {
    name,
    config: { type: 'ipList', items: ['192.0.2.0/24'] },
  });
  const { uuid } = await createResource('node-integrations', {
    name,
    config: { exporter: { url: 'EXAMPLE-value' } },
  });
  const hq = await connectHq(systems.env);

  const { lists } = await hq.callTool('shared_lists_read', { name });
  expect(lists.items).toMatchObject([
    { itemsCount: 1, detail: { items: ['192.0.2.0/24'] }, pluginsUsing: [] },
  ]);
  const { integrations } = await hq.callTool('node_integrations_read', { integration_uuid: uuid });
  expect(integrations.items).toEqual([
    { uuid, name, description: null, configSections: ['exporter'], nodesUsing: [] },
  ]);
});

test('a billed server without a node can be overdue, and is not reported as missing from the panel', async () => {
  const { scenario } = systems;
  const [name, due] = [generateUniqueName(), '2020-03-04T00:00:00.000Z'];
  const { uuid: providerUuid } = await createResource('infra-billing/providers', { name });
  await scenario.requestPanelData('POST', 'infra-billing/nodes', {
    providerUuid,
    nodeUuid: null,
    name,
    nextBillingAt: due,
  });
  await scenario.requestPanelData('POST', 'infra-billing/history', {
    providerUuid,
    amount: 12.5,
    billedAt: due,
  });

  const { findings, history } = await (
    await connectHq(systems.env)
  ).callTool('infra_costs', { from: '2020-03-04', to: '2020-03-04' });
  expect(findings.billingOverdue).toContainEqual({
    nodeUuid: null,
    name,
    providerName: name,
    nextBillingAt: due,
  });
  expect(findings.billedNodesMissingFromPanel).toEqual([]);
  expect(history.records).toContainEqual(expect.objectContaining({ providerName: name, amount: 12.5 }));
});

test('a geocheck finishes, and an unknown job or node is reported', async () => {
  const hq = await connectHq(systems.env);
  expect((await hq.callTool('node_geocheck', { action: 'result', job_id: '987654321' })).status).toBe(
    'unavailable',
  );
  const unknownNodeArgs = { action: 'start', node_uuid: '00000000-0000-4000-8000-000000000000' };
  expect(await hq.expectToolError('node_geocheck', unknownNodeArgs)).toMatch(/no such node/);

  const nodes = await systems.scenario.requestPanelData('GET', 'nodes');
  for (const { uuid } of nodes.filter(({ isConnected }) => isConnected).slice(0, 1)) {
    const { next_call } = await hq.callTool('node_geocheck', { action: 'start', node_uuid: uuid });
    const ended = await systems.scenario.waitUntil('the geocheck', async () => {
      const result = await hq.callTool('node_geocheck', next_call.arguments);
      return result.status !== 'pending' && result;
    });
    expect(ended).toMatchObject({ status: expect.stringMatching(/completed|failed/), node_uuid: uuid });
  }
});

import { serveCallers } from '../support/callers.js';
import { runCli } from '../support/cli.js';
import { connectHq } from '../support/hq.js';
import { useSandbox } from '../support/systems.js';
import { applyWrite, createPlan, UNATTENDED } from '../support/writes.js';
import { getHetznerOnlyEnv, openProject } from './support.js';

const sandbox = useSandbox({ clients: 60 });

const id = 1;
const METRICS = { type: 'cpu', start: '2026-01-01T00:00:00Z', end: '2026-01-01T01:00:00Z' };
const TYPE_CHANGE = { server_type: 'cx43', upgrade_disk: false };
const APPLY_TO = { apply_to: [{ type: 'server', server: { id } }] };

function createServerActionCase(wrapper, wrapperArgs, action, body?) {
  const raw = { method: 'POST', path: `/servers/${id}/actions/${action}`, body };
  return [wrapper, `server_${action}_action`, { id, ...wrapperArgs }, { id, body }, raw];
}

const CASES: any[][] = [
  ['list_servers', 'list_servers_raw', {}, {}, { method: 'GET', path: '/servers' }],
  [
    'get_server',
    'get_server_raw',
    { name: 'old-staging' },
    { id },
    { method: 'GET', path: `/servers/${id}` },
  ],
  [
    'get_server_metrics',
    'get_server_metrics_raw',
    { id, ...METRICS },
    { id, ...METRICS },
    { method: 'GET', path: `/servers/${id}/metrics`, query: METRICS },
  ],
  ['wait_action', 'get_action', { id }, { id }, { method: 'GET', path: `/actions/${id}` }],
  ...['poweron', 'poweroff', 'reboot', 'shutdown', 'reset'].map((op) =>
    createServerActionCase('server_power', { op }, op),
  ),
  createServerActionCase('server_rebuild', { image_name: 'debian-12' }, 'rebuild', { image: 'debian-12' }),
  createServerActionCase('server_change_type', TYPE_CHANGE, 'change_type', TYPE_CHANGE),
  createServerActionCase('server_snapshot', {}, 'create_image'),
  createServerActionCase('server_backup', { enable: true }, 'enable_backup'),
  createServerActionCase('server_backup', { enable: false }, 'disable_backup'),
  createServerActionCase('server_rescue', { enable: true }, 'enable_rescue'),
  createServerActionCase('server_rescue', { enable: false }, 'disable_rescue'),
  [
    'apply_firewall_to_server',
    'firewall_apply_to_resources_action',
    { server_id: id, firewall_id: id },
    { id, body: APPLY_TO },
    { method: 'POST', path: `/firewalls/${id}/actions/apply_to_resources`, body: APPLY_TO },
  ],
];

test.each([
  ['HQ_MCP_DENY_TOOLS', 'wrappers', 0],
  ['HETZNER_DENY_TOOLS', 'named tools', 1],
])('%s with the %s denies each operation by all three routes', async (variable, _, nameIndex) => {
  const denied = CASES.map((row) => `hcloud_${row[nameIndex]}`).join();
  const hq = await connectHq({ ...getHetznerOnlyEnv(sandbox), ...UNATTENDED, [variable]: denied });
  for (const [wrapper, namedTool, wrapperArgs, namedArgs, rawArgs] of CASES) {
    expect(await hq.expectToolError(`hcloud_${wrapper}`, wrapperArgs)).toContain(variable);
    expect(await hq.expectToolError(`hcloud_${namedTool}`, namedArgs)).toContain(variable);
    expect(await hq.expectToolError('hcloud_raw_request', rawArgs)).toContain(variable);
  }
  expect(hq.listRequests()).toEqual([]);
  const { tools } = await hq.client.listTools();
  expect(tools.map(({ name }) => name).filter((name) => name.startsWith('hcloud_'))).toEqual([
    'hcloud_find_operation',
    'hcloud_raw_request',
  ]);
});

test('a wrapper keeps its other operations, and an undo cannot perform the denied one', async () => {
  const { hq, cases } = await openProject({
    ...UNATTENDED,
    HETZNER_DENY_TOOLS: 'hcloud_server_shutdown_action',
  });
  const { server } = cases.serverOff;
  const { plan_id } = await applyWrite(hq, 'hcloud_server_power', { id: server.id, op: 'poweron' });
  expect(await hq.expectToolError('hcloud_server_power', { id: server.id, op: 'shutdown' })).toContain(
    'HETZNER_DENY_TOOLS',
  );
  expect(await hq.expectToolError('ops_undo', { plan_id })).toContain('HETZNER_DENY_TOOLS');
  expect(server.status).toBe('running');
});

test.each([
  ['hcloud_server_power', { op: 'poweroff' }, 'hcloud_server_poweroff_action'],
  ['hcloud_server_poweroff_action', {}, 'hcloud_server_power'],
])('a plan of %s %j cannot be confirmed once %s is denied', async (tool, args, denied) => {
  const { hq, server } = await openProject(UNATTENDED);
  const { plan_id } = await createPlan(hq, tool, { id: server.id, ...args });
  const output = await runCli(['call', 'ops_confirm', JSON.stringify({ plan_id })], {
    ...hq.env,
    HQ_MCP_DENY_TOOLS: denied,
  });
  expect(output.stdout + output.stderr).toContain('HQ_MCP_DENY_TOOLS');
  expect([server.status, hq.listWrites()]).toEqual(['running', []]);
});

test("a caller's deny list follows the operation, and its allow list grants tools by name", async () => {
  const { as, listWrites: writes } = await serveCallers(
    { ...getHetznerOnlyEnv(sandbox), ...UNATTENDED },
    {
      nowrapper: { mode: 'rw', deny_tools: ['hcloud_server_power'] },
      nonamed: { mode: 'rw', deny_tools: ['hcloud_server_reboot_action', 'hcloud_list_servers_raw'] },
      noraw: { mode: 'rw', deny_tools: ['hcloud_raw_request'] },
      wrapper: { mode: 'rw', allow_tools: ['hcloud_server_power', 'hcloud_raw_request'] },
      named: { mode: 'rw', allow_tools: ['hcloud_server_reboot_action', 'hcloud_raw_request'] },
    },
  );
  const serverId = sandbox.hetzner.cases.serverWithoutNode.id;
  const calls = Object.entries({
    hcloud_server_power: { id: serverId, op: 'reboot' },
    hcloud_server_reboot_action: { id: serverId },
    hcloud_raw_request: { method: 'POST', path: `/servers/${serverId}/actions/reboot` },
  });
  const statuses = {};
  for (const name of ['nowrapper', 'nonamed', 'noraw', 'wrapper', 'named']) {
    statuses[name] = [];
    for (const [tool, args] of calls)
      statuses[name].push((await as(name).sendRequest('POST', `/v1/tools/${tool}`, args)).status);
  }
  expect(statuses).toEqual({
    nowrapper: [404, 404, 404],
    nonamed: [404, 404, 404],
    noraw: [200, 200, 404],
    wrapper: [200, 404, 404],
    named: [404, 200, 200],
  });
  const listed = (await as('nonamed').sendRequest('GET', '/v1/tools')).body.tools.map(({ name }) => name);
  expect(['hcloud_server_power', 'hcloud_list_servers'].map((name) => listed.includes(name))).toEqual([
    true,
    false,
  ]);
  expect(writes()).toEqual([]);
});

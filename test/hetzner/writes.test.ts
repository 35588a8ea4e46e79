import {
  applyWrite,
  dropWriteResponses,
  createPlan,
  RW,
  discardWrites,
  UNATTENDED,
  undoWrite,
} from '../support/writes.js';
import { createErrorResponse, openProject } from './support.js';

const NEW_SERVER = { name: 'fresh', server_type: 'cx23', image: 'debian-12', location: 'fsn1' };

test('confirm: "YES" applies nothing', async () => {
  const { hq, server } = await openProject(UNATTENDED);
  await createPlan(hq, 'hcloud_server_power', { id: server.id, op: 'poweroff', confirm: 'YES', wait: true });
  await createPlan(hq, 'hcloud_raw_request', {
    method: 'DELETE',
    path: `/servers/${server.id}`,
    confirm: 'YES',
  });
  expect(server.status).toBe('running');
});

test('a write that destroys data needs approval', async () => {
  const { hq, server, cases } = await openProject(RW);
  for (const [tool, args] of Object.entries({
    hcloud_delete_server: { id: server.id },
    hcloud_server_rebuild: { id: server.id, image_name: 'debian-12' },
    hcloud_server_backup: { id: cases.byPrimaryIp.server.id, enable: false },
    hcloud_raw_request: { method: 'DELETE', path: `/volumes/${cases.unattachedVolume.id}` },
  })) {
    const { plan_id } = await createPlan(hq, tool, args);
    expect(await hq.expectToolError('ops_confirm', { plan_id })).toContain('approval_required');
  }
});

test('a plan shows the change in monthly list price', async () => {
  const { hq, server, cases } = await openProject(RW);
  const getMonthlyCost = async (tool: string, args: object) =>
    (await createPlan(hq, `hcloud_${tool}`, args)).stakes.monthlyCost;
  expect([
    await getMonthlyCost('create_server', { body: NEW_SERVER }),
    await getMonthlyCost('create_server', { body: { ...NEW_SERVER, public_net: { enable_ipv4: false } } }),
    await getMonthlyCost('server_backup', { id: server.id, enable: true }),
    await getMonthlyCost('server_snapshot', { id: server.id }),
    await getMonthlyCost('server_change_type', { id: cases.serverOff.server.id, server_type: 'cx43' }),
    await getMonthlyCost('volume_resize_action', { id: cases.unattachedVolume.id, body: { size: 150 } }),
    await getMonthlyCost('create_floating_ip', { body: { type: 'ipv4', home_location: 'fsn1' } }),
    await getMonthlyCost('create_load_balancer', { body: { name: 'lb', load_balancer_type: 'lb11' } }),
    await getMonthlyCost('delete_server', { id: cases.byPrimaryIp.server.id }),
  ]).toEqual([4.5, 4, 0.8, 0.4, 8, 2.5, 3, 6, -8.4]);
});

test('the cost cap adds up plans, and refuses an unknown price', async () => {
  const { hq } = await openProject({ ...RW, HQ_MCP_MAX_MONTHLY_COST: '8' });
  await applyWrite(hq, 'hcloud_create_server', { body: NEW_SERVER });
  const second = { ...NEW_SERVER, name: 'second' };
  expect(await hq.expectToolError('hcloud_create_server', { body: second })).toContain('over the cap of 8');
  expect(
    await hq.expectToolError('hcloud_create_server', { body: { ...second, server_type: 'zz9' } }),
  ).toContain('could not be established');
});

test('rejects writes that fail a precondition or change nothing', async () => {
  const { hq, server, cases } = await openProject(RW);
  const applied = { server_id: cases.byPrimaryIp.server.id, firewall_id: cases.nodeFirewall.id };
  const refused: [string, object, string][] = [
    [
      'delete_server',
      { id: cases.protectedServer.server.id },
      `servers/${cases.protectedServer.server.id}: it is protected against delete`,
    ],
    ['server_rebuild', { id: cases.protectedServer.server.id, image_id: 1 }, 'protected against rebuild'],
    ['server_rebuild', { id: server.id }, 'exactly one of'],
    [
      'server_change_type',
      { id: server.id, server_type: 'cx43' },
      `server ${server.id} must be off, but has status=running`,
    ],
    ['server_power', { id: server.id, op: 'poweron' }, 'no_change'],
    ['server_power', { id: 999_999_999, op: 'reboot' }, 'target_not_found'],
    ['server_backup', { id: server.id, enable: false }, 'no_change'],
    ['apply_firewall_to_server', applied, 'no_change'],
    ['apply_firewall_to_server', { ...applied, server_id: 999_999_999 }, 'target_not_found'],
    [
      'volume_resize_action',
      { id: cases.unattachedVolume.id, body: { size: 20 } },
      `cannot shrink from ${cases.unattachedVolume.size} GB to size=20`,
    ],
    ['create_server', { body: { ...NEW_SERVER, name: server.name } }, `name="${server.name}" exists already`],
  ];
  for (const [tool, args, expectedMessage] of refused)
    expect(await hq.expectToolError(`hcloud_${tool}`, args)).toContain(expectedMessage);
});

test('the preconditions include the state but not traffic counters', async () => {
  const { hq, server } = await openProject(UNATTENDED);
  const [first, second] = [
    await createPlan(hq, 'hcloud_server_power', { id: server.id, op: 'reboot' }),
    await createPlan(hq, 'hcloud_server_power', { id: server.id, op: 'shutdown' }),
  ];
  server.outgoing_traffic = 123_456;
  expect(await hq.callTool('ops_confirm', { plan_id: first.plan_id })).toMatchObject({ status: 'applied' });
  server.name = 'now-in-production';
  expect(await hq.expectToolError('ops_confirm', { plan_id: second.plan_id })).toContain('state_changed');
});

test('writes are applied, and undoing them restores the whole record', async () => {
  const { hq, server, cases } = await openProject(UNATTENDED);
  const { id } = server;
  const rules = [{ direction: 'in', protocol: 'tcp', port: '80', source_ips: '0.0.0.0/0' }];
  const readServerAndFirewalls = async () => [
    await hq.callTool('hcloud_get_server_raw', { id }),
    await hq.callTool('hcloud_list_firewalls'),
  ];
  const before = await readServerAndFirewalls();
  const writes: [string, object][] = [
    ['server_power', { id, op: 'shutdown' }],
    ['server_power', { id, op: 'poweroff' }],
    ['server_backup', { id, enable: true }],
    ['server_rescue', { id, enable: true }],
    ['update_server', { id, body: { name: 'renamed', labels: { password: 'label' } } }],
    ['server_change_protection_action', { id, body: { delete: true, rebuild: true } }],
    ['apply_firewall_to_server', { server_id: id, firewall_name: 'ssh-only' }],
    ['firewall_set_rules_action', { id: cases.nodeFirewall.id, body: { rules } }],
    ['raw_request', { method: 'PUT', path: `/servers/${id}`, body: { labels: {} } }],
  ];
  for (const [tool, args] of writes) {
    const applied = await applyWrite(hq, `hcloud_${tool}`, args);
    expect(await readServerAndFirewalls()).not.toEqual(before);
    await undoWrite(hq, applied);
    expect(await readServerAndFirewalls()).toEqual(before);
  }
});

test('a creation waits for its next actions, and a deletion is read back', async () => {
  const { hq, project } = await openProject(UNATTENDED);
  project.actions.pollsToFinish = 3;
  const { result } = await applyWrite(hq, 'hcloud_create_server', { body: NEW_SERVER });
  expect(result).toMatchObject({
    server: { status: 'running' },
    actions: [{ status: 'success' }, { status: 'success' }],
  });
  expect((await applyWrite(hq, 'hcloud_server_snapshot', { id: result.server.id })).result.image.type).toBe(
    'snapshot',
  );
  await applyWrite(hq, 'hcloud_delete_server', { id: result.server.id });
  expect(await hq.expectToolError('hcloud_get_server', { name: 'fresh' })).toContain('target_not_found');
});

test('a shutdown that the operating system ignores is accepted, not applied', async () => {
  const { hq, project, server } = await openProject({ ...UNATTENDED, ACTION_POLL_TIMEOUT_MS: '100' });
  project.readsBeforeOff = Infinity;
  const { result } = await applyWrite(hq, 'hcloud_server_power', { id: server.id, op: 'shutdown' }, [
    'accepted',
  ]);
  expect(result.state.status).toBe('running');
});

test('an action that ends in an error is not applied', async () => {
  const { hq, project, server } = await openProject(UNATTENDED);
  project.actions.failNextAction('server_error');
  const { result } = await applyWrite(hq, 'hcloud_server_power', { id: server.id, op: 'reboot' }, [
    'not_applied',
  ]);
  expect(result.actions[0].error.code).toBe('server_error');
});

test('an action that exceeds the poll timeout can be polled again', async () => {
  const { hq, project, server } = await openProject({ ...RW, ACTION_POLL_TIMEOUT_MS: '100' });
  project.actions.pollsToFinish = Infinity;
  const { result } = await applyWrite(hq, 'hcloud_server_snapshot', { id: server.id }, ['accepted']);
  const { id } = result.actions[0];
  expect([
    result.polling_timed_out,
    (await hq.callTool('hcloud_wait_action', { id })).polling_timed_out,
  ]).toEqual([true, true]);
  project.actions.finishAll();
  expect(await hq.callTool('hcloud_wait_action', { id })).toMatchObject({
    action: { status: 'success' },
    polling_timed_out: false,
  });
});

test("a failed poll keeps the write's result", async () => {
  const { hq } = await openProject(RW);
  hq.hetzner.interceptor = async ({ path }, pass) =>
    path.startsWith('/actions') ? createErrorResponse(500, 'server_error') : pass();
  const { result } = await applyWrite(hq, 'hcloud_create_server', { body: NEW_SERVER }, ['accepted']);
  expect(result).toMatchObject({
    server: { id: expect.any(Number), name: 'fresh' },
    actions: [{ command: 'create_server' }, { command: 'start_server' }],
    collect: expect.stringContaining('hq-mcp secret'),
    error: expect.stringContaining('HTTP 500'),
  });
});

test('a POST is not resent after a 5xx', async () => {
  const { hq } = await openProject(RW);
  discardWrites(hq, 502, createErrorResponse(502, 'bad_gateway').body);
  await applyWrite(hq, 'hcloud_create_server', { body: NEW_SERVER }, ['unknown']);
  expect(hq.listWrites()).toHaveLength(1);
  expect(await hq.expectToolError('hcloud_create_server', { body: NEW_SERVER })).toContain(
    'outcome_unsettled',
  );
});

test('a POST is resent after a 429', async () => {
  const { hq, project, server } = await openProject(UNATTENDED);
  hq.hetzner.interceptSource('POST /servers/:id/actions/reboot', async (_, pass) =>
    hq.listWrites().length === 1 ? createErrorResponse(429, 'rate_limit_exceeded') : pass(),
  );
  await applyWrite(hq, 'hcloud_server_power', { id: server.id, op: 'reboot' });
  expect([hq.listWrites().length, project.actions.rows.length]).toEqual([2, 1]);
});

test('after a lost response, a creation is looked up, and a reboot stays unknown', async () => {
  const { hq, server } = await openProject(UNATTENDED);
  dropWriteResponses(hq);
  const { result } = await applyWrite(hq, 'hcloud_create_server', { body: NEW_SERVER });
  expect(result).toMatchObject({
    server: { name: 'fresh' },
    collect: expect.stringContaining('No password was kept'),
  });
  await applyWrite(hq, 'hcloud_server_power', { id: server.id, op: 'reboot' }, ['unknown']);
  expect(hq.listWrites()).toHaveLength(2);
});

test('a read-only token applies nothing, and the result gives the error code', async () => {
  const { hq, server } = await openProject(RW);
  discardWrites(hq, 403, createErrorResponse(403, 'token_readonly').body);
  const { verification } = await applyWrite(hq, 'hcloud_server_backup', { id: server.id, enable: true }, [
    'not_applied',
  ]);
  expect(verification.error).toContain('token_readonly');
});

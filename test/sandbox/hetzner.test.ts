import { createHetznerRouter } from '../../src/sandbox/hetzner/hetzner-app.js';
import { HetznerState } from '../../src/sandbox/hetzner/hetzner-state.js';
import { type Sandbox, startSandbox } from '../../src/sandbox/sandbox.js';
import { hcloudSpec } from '../support/hcloud-spec.js';

let sandbox: Sandbox;
let hetzner: HetznerState;
let cases: HetznerState['cases'];

beforeEach(async () => {
  sandbox = await startSandbox({ clients: 0 });
  ({ hetzner } = sandbox);
  ({ cases } = hetzner);
});
afterEach(() => sandbox.close());

async function sendRequest(
  method: string,
  path: string,
  body?: unknown,
  token = sandbox.env.HETZNER_API_TOKEN,
) {
  const response = await fetch(sandbox.env.HETZNER_API_BASE + path, {
    method,
    headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
    ...(body !== undefined && { body: JSON.stringify(body) }),
  });
  const text = await response.text();
  return { status: response.status, body: text ? JSON.parse(text) : undefined };
}

const getBody = async (path: string) => (await sendRequest('GET', path)).body;
const readServer = async ({ id }: { id: number }) => (await getBody(`/servers/${id}`)).server;
const listServerNames = async (query: string) =>
  (await getBody(`/servers?${query}`)).servers.map(({ name }: any) => name);
const runAction = ({ id }: { id: number }, name: string, body?: object) =>
  sendRequest('POST', `/servers/${id}/actions/${name}`, body);
const getErrorSummary = ({ status, body }: { status: number; body: any }) => [status, body?.error?.code];
const toServerTarget = ({ id }: { id: number }) => ({ type: 'server', server: { id } });
const NEW_SERVER = { name: 'fresh', server_type: 'cx23', image: 'debian-12' };
const HOUR = 'start=2030-01-01T00:00:00Z&end=2030-01-01T01:00:00Z';

test("the API document's requirements on a server are enforced", async () => {
  const isolated = hetzner.addServer({ name: 'isolated', status: 'off', ipv4: null, ipv6: null });
  const applyFirewall = (server) =>
    sendRequest('POST', `/firewalls/${cases.nodeFirewall.id}/actions/apply_to_resources`, {
      apply_to: [toServerTarget(server)],
    });
  for (let index = 0; index < 5; index++)
    await sendRequest('POST', '/firewalls', {
      name: `extra-${index}`,
      apply_to: [toServerTarget(cases.serverWithoutNode)],
    });
  hetzner.actions.finishAll();
  const responses = [
    await runAction(isolated, 'poweron'),
    await runAction(isolated, 'reset_password'),
    await applyFirewall(cases.serverWithoutNode),
    await applyFirewall(isolated),
  ];
  expect(responses.map(({ body }) => body.error?.code)).toEqual([
    ...Array(3).fill('invalid_input'),
    'private_net_only_server',
  ]);
});

test('a primary IP moves only to a stopped server without one, and a secondary zone has no record sets', async () => {
  const { serverWithoutNode: running, serverOff, unassignedPrimaryIp } = cases;
  const assignIp = (id: number, assignee_id: number) =>
    sendRequest('POST', `/primary_ips/${id}/actions/assign`, { assignee_type: 'server', assignee_id });
  const usedIp = hetzner.findPrimaryIp(running, 'ipv4')!;
  const responses = [
    await assignIp(unassignedPrimaryIp.id, running.id),
    await assignIp(unassignedPrimaryIp.id, serverOff.server.id),
    await assignIp(usedIp.id, serverOff.server.id),
    await sendRequest('POST', `/primary_ips/${usedIp.id}/actions/unassign`),
    await sendRequest('POST', '/primary_ips', { name: usedIp.name, type: 'ipv4', location: 'fsn1' }),
    await sendRequest('POST', '/servers', { ...NEW_SERVER, public_net: { ipv4: usedIp.id } }),
    await sendRequest('GET', '/zones/example.org/rrsets'),
  ];
  expect(responses.map(({ body }) => body.error?.code)).toEqual([
    'server_not_stopped',
    'server_has_ipv4',
    'primary_ip_already_assigned',
    'server_not_stopped',
    'uniqueness_error',
    'primary_ip_assigned',
    'incorrect_zone_mode',
  ]);
});

describe('requests', () => {
  test('need a token, and a write needs more than the read-only one', async () => {
    expect(getErrorSummary(await sendRequest('GET', '/servers', undefined, 'wrong'))).toEqual([
      401,
      'unauthorized',
    ]);
    expect((await sendRequest('GET', '/servers', undefined, hetzner.readOnlyToken)).status).toBe(200);
    expect(getErrorSummary(await sendRequest('POST', '/servers', NEW_SERVER, hetzner.readOnlyToken))).toEqual(
      [401, 'token_readonly'],
    );
  });

  test('with an invalid field name the field, and create nothing', async () => {
    const { body } = await sendRequest('POST', '/servers', { ...NEW_SERVER, image: 'plan9' });
    expect(body.error).toMatchObject({ code: 'invalid_input', details: { fields: [{ name: 'image' }] } });
    expect(await listServerNames('name=fresh')).toEqual([]);
  });

  test('cannot delete an assigned address, a protected image or a system image', async () => {
    cases.oldSnapshot.protection.delete = true;
    for (const [path, code] of [
      [`/floating_ips/${cases.byFloatingIp.floatingIp.id}`, 'must_be_unassigned'],
      [`/primary_ips/${hetzner.findPrimaryIp(cases.byPrimaryIp.server, 'ipv4')!.id}`, 'must_be_unassigned'],
      [`/images/${cases.oldSnapshot.id}`, 'protected'],
      [`/images/${hetzner.images.rows[0].id}`, 'invalid_input'],
    ])
      expect([
        (await sendRequest('DELETE', path)).body.error.code,
        (await sendRequest('GET', path)).status,
      ]).toEqual([code, 200]);
  });

  test('get pages of at most 50', async () => {
    for (let n = hetzner.servers.rows.length; n < 60; n += 1) hetzner.addServer({ name: `extra-${n}` });
    expect((await getBody('/servers?per_page=99')).meta.pagination).toMatchObject({
      per_page: 50,
      next_page: 2,
    });
    const last = await getBody('/servers?page=3');
    expect([last.servers.length, last.meta.pagination.next_page]).toEqual([10, null]);
  });

  test.each([
    ['label_selector=site=de&sort=name:desc', ['vpn-de-2', 'vpn-de-1']],
    ['label_selector=site in (fi,tr),role==node', ['vpn-fi-1', 'vpn-tr-1']],
    ['label_selector=!site', ['old-staging']],
    ['label_selector=role!=node,site notin (de)', ['old-staging']],
    ['name=vpn-de', []],
    ['status=off&status=initializing', ['vpn-tr-1']],
  ])('select by %s', async (query, expected) => expect(await listServerNames(query)).toEqual(expected));

  test('for metrics get at most 500 samples', async () => {
    const { metrics } = await getBody(
      `/servers/${cases.byPrimaryIp.server.id}/metrics?type=cpu,disk&step=1&${HOUR}`,
    );
    expect([metrics.step, metrics.time_series.cpu.values.length]).toEqual([8, 450]);
    expect(Object.keys(metrics.time_series)).toHaveLength(5);
  });
});

describe('an action', () => {
  test('locks its server, and changes it on the chosen poll', async () => {
    const { server } = cases.serverOff;
    hetzner.actions.pollsToFinish = 2;
    const { action } = (await runAction(server, 'poweron')).body;
    expect(getErrorSummary(await runAction(server, 'reset'))).toEqual([423, 'locked']);
    expect((await getBody(`/actions/${action.id}`)).action.status).toBe('running');
    expect(await readServer(server)).toMatchObject({ status: 'off', locked: true });
    expect((await getBody(`/actions?id=${action.id}`)).actions).toMatchObject([{ status: 'success' }]);
    expect(await readServer(server)).toMatchObject({ status: 'running', locked: false });
  });

  test('that fails is accepted first, and creates no resource', async () => {
    hetzner.actions.failNextAction();
    const { status, body } = await runAction(cases.serverWithoutNode, 'create_image', {});
    expect([status, body.action.status]).toEqual([201, 'running']);
    expect((await getBody(`/actions/${body.action.id}`)).action.error.code).toBe('action_failed');
    expect(getErrorSummary(await sendRequest('GET', `/images/${body.image.id}`))).toEqual([404, 'not_found']);
  });
});

describe('with actions that finish immediately', () => {
  beforeEach(() => void (hetzner.actions.pollsToFinish = 0));

  test('a shutdown succeeds before the server is off, and only then may its type change', async () => {
    const server = cases.serverWithoutNode;
    const change = { server_type: 'cx33', upgrade_disk: true };
    expect((await runAction(server, 'shutdown')).body.action.status).toBe('success');
    expect(getErrorSummary(await runAction(server, 'change_type', change))).toEqual([
      422,
      'server_not_stopped',
    ]);
    expect([(await readServer(server)).status, (await readServer(server)).status]).toEqual([
      'running',
      'off',
    ]);
    await runAction(server, 'change_type', change);
    expect(await readServer(server)).toMatchObject({ server_type: { name: 'cx33' }, primary_disk_size: 80 });
    hetzner.stopServer(server);
    const back = await runAction(server, 'change_type', { ...change, server_type: 'cx23' });
    expect(getErrorSummary(back)).toEqual([422, 'invalid_server_type']);
  });

  test('protection stops a rebuild and a deletion until it is lifted', async () => {
    const { server } = cases.protectedServer;
    expect(getErrorSummary(await runAction(server, 'rebuild', { image: 'debian-12' }))).toEqual([
      423,
      'protected',
    ]);
    expect(getErrorSummary(await sendRequest('DELETE', `/servers/${server.id}`))).toEqual([423, 'protected']);
    await runAction(server, 'change_protection', { delete: false, rebuild: false });
    await runAction(server, 'rebuild', { image: 'debian-12' });
    expect((await readServer(server)).image.name).toBe('debian-12');
  });

  test('a password is shown once, and not at all with an SSH key', async () => {
    const { server, root_password } = (await sendRequest('POST', '/servers', NEW_SERVER)).body;
    expect(root_password).toContain('EXAMPLE');
    expect(JSON.stringify(await readServer(server))).not.toContain('EXAMPLE');
    const keyed = await sendRequest('POST', '/servers', {
      ...NEW_SERVER,
      name: 'keyed',
      ssh_keys: ['operator'],
    });
    expect(keyed.body.root_password).toBeNull();
  });

  test('disabling backups erases them, and deleting a server leaves its volume', async () => {
    const { server } = cases.byPrimaryIp;
    expect((await getBody(`/images?bound_to=${server.id}`)).images).toHaveLength(1);
    await runAction(server, 'disable_backup');
    expect((await getBody(`/images?bound_to=${server.id}`)).images).toEqual([]);
    await sendRequest('DELETE', `/servers/${server.id}`);
    expect((await getBody('/volumes?name=node-logs')).volumes).toMatchObject([{ server: null }]);
    expect((await getBody(`/primary_ips?ip=${cases.byPrimaryIp.node.address}`)).primary_ips).toEqual([]);
  });

  test('a firewall is applied once, and cannot be deleted until it is removed', async () => {
    const path = `/firewalls/${cases.sshOnlyFirewall.id}`;
    const targets = [toServerTarget(cases.serverWithoutNode)];
    const applyFirewall = () =>
      sendRequest('POST', `${path}/actions/apply_to_resources`, { apply_to: targets });
    await applyFirewall();
    expect((await readServer(cases.serverWithoutNode)).public_net.firewalls).toMatchObject([
      { id: cases.sshOnlyFirewall.id },
    ]);
    expect(getErrorSummary(await applyFirewall())).toEqual([422, 'firewall_already_applied']);
    expect(getErrorSummary(await sendRequest('DELETE', path))).toEqual([422, 'resource_in_use']);
    await sendRequest('POST', `${path}/actions/remove_from_resources`, { remove_from: targets });
    expect((await sendRequest('DELETE', path)).status).toBe(204);
  });

  test('a volume only grows', async () => {
    const path = `/volumes/${cases.unattachedVolume.id}`;
    expect(getErrorSummary(await sendRequest('POST', `${path}/actions/resize`, { size: 50 }))).toEqual([
      422,
      'invalid_input',
    ]);
    await sendRequest('POST', `${path}/actions/resize`, { size: 150 });
    expect((await getBody(path)).volume.size).toBe(150);
  });
});

describe('the seeded cases', () => {
  test("share their addresses with the panel's nodes", async () => {
    expect((await readServer(cases.byPrimaryIp.server)).public_net.ipv4.ip).toBe(
      cases.byPrimaryIp.node.address,
    );
    const { public_net } = await readServer(cases.byFloatingIp.server);
    expect(public_net.ipv4.ip).not.toBe(cases.byFloatingIp.node.address);
    expect((await getBody(`/floating_ips/${public_net.floating_ips[0]}`)).floating_ip.ip).toBe(
      cases.byFloatingIp.node.address,
    );
    expect(cases.serverOff).toMatchObject({ node: { condition: 'disconnected' }, server: { status: 'off' } });
    expect((await getBody(`/primary_ips?ip=${cases.hostedElsewhere.node.address}`)).primary_ips).toEqual([]);
  });

  test('include a node within an IPv6 range, once a node has such an address', () => {
    hetzner.moveToIpv6(cases.byPrimaryIp);
    const { address } = cases.byPrimaryIp.node;
    const nodes = [{ name: 'V6-1', address }, ...sandbox.panel.fleet.nodes];
    const other = new HetznerState({ nodes });
    expect(other.listPrimaryIps(other.cases.byIpv6Range!.server)).toMatchObject([
      { ip: hetzner.findPrimaryIp(cases.byPrimaryIp.server, 'ipv6')!.ip },
    ]);
  });

  test('support blocking an address, stopping a server and closing a port', async () => {
    const { server } = cases.byPrimaryIp;
    hetzner.blockForAbuse(server);
    hetzner.stopServer(server);
    const { id } = hetzner.closePort(server, 443);
    expect(await readServer(server)).toMatchObject({
      status: 'off',
      public_net: { ipv4: { blocked: true }, firewalls: [{ id }] },
    });
    const { rules } = (await getBody(`/firewalls/${id}`)).firewall;
    expect(rules.map(({ protocol, port }: any) => `${protocol} ${port}`)).toEqual([
      'tcp 1-442',
      'tcp 444-65535',
      'udp 1-65535',
    ]);
  });
});

const describeWithSpec = hcloudSpec ? describe : describe.skip;

describeWithSpec("against Hetzner's document (skipped unless HQ_HCLOUD_SPEC names it)", () => {
  const spec = hcloudSpec!;

  test('every simulated route responds as documented', async () => {
    const exercised = new Set<string>();
    async function checkExchange(method: string, path: string, body?: object) {
      const request = { method, path, body };
      const response = await sendRequest(method, path, body);
      const problems = [...spec.validateRequest(request), ...spec.validateResponse(request, response)];
      expect({ path, problems, error: response.body?.error }).toEqual({ path, problems: [] });
      exercised.add(`${method} ${spec.findOperation(request)!.path.replaceAll(/\{(\w+)\}/g, ':$1')}`);
      hetzner.actions.finishAll();
      return response.body;
    }

    const { server, action } = await checkExchange('POST', '/servers', NEW_SERVER);
    const bodies: Record<string, object> = {
      rebuild: { image: 'ubuntu-24.04' },
      change_type: { server_type: 'cx33', upgrade_disk: false },
      create_image: { description: 'Trial' },
      enable_rescue: { type: 'linux64' },
      change_protection: { delete: false, rebuild: false },
    };
    const { routeNames: served } = createHetznerRouter(hetzner);
    for (const name of served.flatMap((route) => /servers\/:id\/actions\/(\w+)/.exec(route)?.[1] ?? [])) {
      hetzner[name === 'reset_password' ? 'startServer' : 'stopServer'](
        hetzner.servers.requireRow(server.id),
      );
      await checkExchange('POST', `/servers/${server.id}/actions/${name}`, bodies[name]);
    }
    await checkExchange('PUT', `/servers/${server.id}`, { labels: { role: 'trial' } });
    await checkExchange('GET', `/servers/${server.id}/metrics?type=cpu&type=network&${HOUR}`);
    await checkExchange('GET', `/actions/${action.id}`);
    await checkExchange('GET', `/actions?id=${action.id}`);
    await checkExchange('GET', '/pricing');

    const targets = [
      toServerTarget(server),
      { type: 'label_selector', label_selector: { selector: 'role=node' } },
    ];
    const rules = [{ direction: 'in', protocol: 'icmp', source_ips: ['::/0'] }];
    const { firewall } = await checkExchange('POST', '/firewalls', { name: 'trial', rules });
    await checkExchange('POST', `/firewalls/${firewall.id}/actions/apply_to_resources`, {
      apply_to: targets,
    });
    await checkExchange('POST', `/firewalls/${firewall.id}/actions/set_rules`, { rules });
    const { volume } = await checkExchange('POST', '/volumes', {
      name: 'trial',
      size: 10,
      server: server.id,
    });
    await checkExchange('POST', `/volumes/${volume.id}/actions/resize`, { size: 20 });

    const oldIp = hetzner.findPrimaryIp(hetzner.servers.requireRow(server.id), 'ipv4')!;
    const { primary_ip } = await checkExchange('POST', '/primary_ips', {
      name: 'trial',
      type: 'ipv4',
      location: 'fsn1',
    });
    hetzner.stopServer(hetzner.servers.requireRow(server.id));
    await checkExchange('POST', `/primary_ips/${oldIp.id}/actions/unassign`);
    await checkExchange('POST', `/primary_ips/${primary_ip.id}/actions/assign`, {
      assignee_type: 'server',
      assignee_id: server.id,
    });

    const [recordSets, records] = ['/zones/example.com/rrsets', [{ value: primary_ip.ip }]];
    await checkExchange('POST', recordSets, { name: 'trial', type: 'A', records });
    await checkExchange('POST', `${recordSets}/de1/A/actions/set_records`, { records });
    await checkExchange('GET', `${recordSets}?type=A`);
    await checkExchange('GET', `${recordSets}/trial/A`);
    await checkExchange('DELETE', `${recordSets}/trial/A`);

    for (const plural of served.flatMap((route) => /^GET \/(?!actions)(\w+)\/:id$/.exec(route)?.[1] ?? [])) {
      await checkExchange(
        'GET',
        `/${plural}/${(await checkExchange('GET', `/${plural}`))[plural].at(-1).id}`,
      );
    }

    await checkExchange('POST', `/firewalls/${firewall.id}/actions/remove_from_resources`, {
      remove_from: targets,
    });
    await checkExchange('DELETE', `/firewalls/${firewall.id}`);
    await checkExchange('DELETE', `/servers/${server.id}`);
    await checkExchange('DELETE', `/volumes/${volume.id}`);
    await checkExchange('DELETE', `/floating_ips/${cases.unassignedFloatingIp.id}`);
    await checkExchange('DELETE', `/primary_ips/${cases.unassignedPrimaryIp.id}`);
    await checkExchange('DELETE', `/images/${cases.oldSnapshot.id}`);
    expect([...exercised].toSorted()).toEqual(
      served.map((route) => route.replace(/zones\/:id$/, '$&_or_name')).toSorted(),
    );
  }, 60_000);

  test('an error response matches the document', async () => {
    const response = await sendRequest('POST', '/servers', {});
    expect([response.status, spec.validateResponse({ method: 'POST', path: '/servers' }, response)]).toEqual([
      422,
      [],
    ]);
  });

  test.each([
    [{ method: 'GET', path: '/nothing' }, /not an operation/],
    [{ method: 'GET', path: '/servers/one' }, /path\/id must be integer/],
    [{ method: 'GET', path: '/pricing', query: { page: 1 } }, /query must NOT have additional/],
    [{ method: 'POST', path: '/v1/servers', body: { name: 'a', image: 'b' } }, /server_type/],
  ])('the validator rejects %j', (request, problem) => {
    expect(spec.validateRequest(request).join()).toMatch(problem);
    expect(spec.validateResponse(request, { status: 200, body: { server: {} } })).not.toEqual([]);
  });
});

import { encode } from 'gpt-tokenizer/encoding/o200k_base';
import { getWarningCodes, connectHq, type Env } from '../support/hq.js';
import { useSandbox } from '../support/systems.js';
import { RW } from '../support/writes.js';
import { createErrorResponse, getHetznerOnlyEnv, createJsonResponse, createPageResponse } from './support.js';

const sandbox = useSandbox({ clients: 60 });
const connectServer = (env: Env = {}) => connectHq({ ...getHetznerOnlyEnv(sandbox), ...env });

describe('the listing', () => {
  test('holds the wrappers, the search and the plan tools in under 4,000 tokens', async () => {
    const { tools } = await (await connectServer(RW)).client.listTools();
    const names = tools.map(({ name }) => name);
    expect(names.filter((name) => name.startsWith('hcloud_'))).toHaveLength(13);
    expect(names).toEqual(expect.arrayContaining(['ops_confirm', 'ops_undo', 'ops_audit', 'ops_plans']));
    expect(encode(JSON.stringify(tools)).length).toBeLessThan(4000);
    expect(tools.find(({ name }) => name === 'hcloud_raw_request')?.annotations?.readOnlyHint).toBe(false);
  });

  test('has every operation with hetzner-all', async () => {
    const { tools } = await (
      await connectServer({ ...RW, HQ_MCP_TOOLSETS: 'hetzner-all' })
    ).client.listTools();
    expect(tools.filter(({ name }) => name.startsWith('hcloud_'))).toHaveLength(190);
  });
});

test.each([
  ['resize a volume', 'volume_resize_action'],
  ['delete server', 'delete_server'],
  ['create a server', 'create_server'],
  ['list floating ips', 'list_floating_ips'],
  ['open a port in the firewall', 'firewall_set_rules_action'],
  ['add a DNS record', 'zone_rrset_add_records_action'],
  ['reverse dns of a primary ip', 'primary_ip_change_dns_ptr_action'],
  ['reset root password', 'server_reset_password_action'],
  ['prices', 'get_pricing'],
  ['list snapshots', 'list_images'],
  ['hcloud_get_zone', 'get_zone'],
])('"%s" finds %s', async (query, name) => {
  const { operations } = await (await connectServer()).callTool('hcloud_find_operation', { query, limit: 3 });
  expect(operations.map(({ tool }) => tool)).toContain(`hcloud_${name}`);
});

test('the search gives what a raw request needs', async () => {
  const { operations } = await (
    await connectServer()
  ).callTool('hcloud_find_operation', { query: 'volume_resize_action' });
  expect(operations[0]).toMatchObject({
    method: 'POST',
    path: '/volumes/{id}/actions/resize',
    allowed: false,
    arguments: ['path.id: integer', 'body.size: number'],
  });
});

describe('arguments', () => {
  test.each(['42', 0, -1, 1.5, '../actions', 2 ** 53])('the id %j reaches no endpoint', async (id) => {
    const hq = await connectServer();
    expect(await hq.expectToolError('hcloud_get_volume', { id })).toContain('invalid_input');
    expect(await hq.expectToolError('hcloud_get_server', { id })).toContain('invalid_input');
    expect(hq.listRequests()).toEqual([]);
  });

  test.each(['.', '..', '../servers', 'a/b', 'a\\b', 'a%2fb', '%2E%2E', 'a%5Cb', '%252f', ''])(
    'the name %j reaches no endpoint',
    async (name) => {
      const hq = await connectServer();
      const refusals = [
        await hq.expectToolError('hcloud_get_zone', { id_or_name: name }),
        await hq.expectToolError('hcloud_get_zone_rrset', {
          id_or_name: 'example.com',
          rr_name: name,
          rr_type: 'A',
        }),
        await hq.expectToolError('hcloud_raw_request', { method: 'GET', path: `/zones/${name}/zonefile` }),
      ];
      expect(refusals.filter((text) => !text.includes('invalid_input'))).toEqual([]);
      expect(hq.listRequests()).toEqual([]);
    },
  );

  test.each(['@', '*.sub', 'bücher'])('the record name %s passes', async (rr_name) => {
    const hq = await connectServer();
    hq.hetzner.interceptor = async () => createJsonResponse({ rrset: { name: rr_name } });
    await hq.callTool('hcloud_get_zone_rrset', { id_or_name: 'пример.рф', rr_name, rr_type: 'A' });
    await hq.callTool('hcloud_raw_request', { method: 'GET', path: `/zones/пример.рф/rrsets/${rr_name}/A` });
    const path = `/zones/пример.рф/rrsets/${rr_name}/A`;
    expect(hq.listRequests().map((request) => decodeURIComponent(request.path))).toEqual([path, path]);
  });

  test('a scalar is accepted for an array, and ignored arguments are dropped', async () => {
    const hq = await connectServer();
    const { servers } = await hq.callTool('hcloud_list_servers_raw', {
      status: 'off',
      auto_paginate: true,
      wait: false,
      confirm: 'YES',
    });
    expect(servers.map(({ id }) => id)).toEqual([sandbox.hetzner.cases.serverOff.server.id]);
    expect([...hq.listRequests()[0].query.keys()]).toEqual(['status', 'page', 'per_page']);
  });

  test('a body is validated recursively, and errors do not echo its values', async () => {
    const hq = await connectServer(RW);
    const body = {
      name: 'lb',
      load_balancer_type: 'lb11',
      services: [{ protocol: 'tcp', listen_port: 'hunter2' }],
    };
    const text = await hq.expectToolError('hcloud_create_load_balancer', { body });
    expect(text).toContain('body.services.0.listen_port');
    expect(text).not.toContain('hunter2');
    expect(await hq.expectToolError('hcloud_update_server', { id: 1, body: { nmae: 'x' } })).toContain(
      'nmae',
    );
    expect(
      await hq.expectToolError('hcloud_server_change_dns_ptr_action', { id: 1, body: { ip: '192.0.2.1' } }),
    ).toContain('body.dns_ptr');
    expect(hq.listRequests()).toEqual([]);
  });
});

describe('a raw request', () => {
  const deletion = { method: 'DELETE', path: '/servers/1' };

  test.each([
    [{}, deletion, 'HQ_MCP_MODE=rw'],
    [{ ...RW, HETZNER_READ_ONLY: 'true' }, deletion, 'HETZNER_READ_ONLY'],
    [{ ...RW, HETZNER_DENY_TOOLS: 'hcloud_delete_*' }, deletion, 'HETZNER_DENY_TOOLS'],
    [RW, { method: 'GET', path: '/tokens' }, 'No operation'],
    [RW, { method: 'GET', path: '//127.0.0.1/servers' }, 'path must be'],
    [RW, { method: 'GET', path: '/servers?name=a' }, 'path must be'],
    [RW, { method: 'GET', path: '/servers/1', query: { id: 2 } }, 'does not belong'],
    [RW, { method: 'GET', path: '/servers', query: { colour: 'red' } }, 'unknown argument'],
  ])('with %j, %j is refused', async (env, args, expectedMessage) => {
    const hq = await connectServer(env);
    expect(await hq.expectToolError('hcloud_raw_request', args)).toContain(expectedMessage);
    expect(hq.listRequests()).toEqual([]);
  });

  test('reads in ro, and shows public keys unmasked', async () => {
    const { ssh_keys } = await (
      await connectServer()
    ).callTool('hcloud_raw_request', { method: 'GET', path: '/ssh_keys' });
    expect(ssh_keys[0].public_key).toMatch(/^ssh-/);
  });
});

describe('transport', () => {
  test('a redirect is not followed', async () => {
    const hq = await connectServer();
    hq.hetzner.interceptSource('GET /volumes', async () => ({
      status: 307,
      body: '',
      headers: { location: `${hq.hetzner.url}/servers` },
    }));
    expect(await hq.expectToolError('hcloud_list_volumes')).toContain('redirect');
    expect(hq.listRequests()).toHaveLength(1);
  });

  test.each([
    createErrorResponse(500, 'server_error'),
    createJsonResponse({}),
    createPageResponse('servers', []),
  ])('a failed page is not an empty list: %j', async (response) => {
    const hq = await connectServer();
    const brokenResponse = {
      ...response,
      body: response.body.replace('"total_entries":0', '"total_entries":6'),
    };
    hq.hetzner.interceptor = async ({ query }, pass) => (query.get('page') === '2' ? brokenResponse : pass());
    expect(await hq.expectToolError('hcloud_list_servers', { per_page: 2 })).toContain('handler_failed');
  });

  test('prices are not paginated', async () => {
    const hq = await connectServer();
    expect(await hq.callTool('hcloud_get_pricing')).toMatchObject({ pricing: { currency: 'EUR' } });
    expect(hq.listRequests().map(({ query }) => query.size)).toEqual([0]);
  });

  test.each([
    [{}, {}, 6, false, null],
    [{ PAGINATION_MAX_PAGES: '3' }, {}, 6, false, null],
    [{ PAGINATION_MAX_PAGES: '2' }, {}, 4, true, 3],
    [{ PAGINATION_MAX_ITEMS: '5' }, {}, 5, true, 3],
    [{}, { page: 2 }, 2, true, 3],
  ])('paging with %j and %j', async (env, args, returned, truncated, next_page) => {
    const listed = await (await connectServer(env)).callTool('hcloud_list_servers', { per_page: 2, ...args });
    expect(listed).toMatchObject({ returned, truncated, pagination: { next_page, total_entries: 6 } });
  });

  test('the output budget corrects the paging fields of a named or raw list', async () => {
    const hq = await connectServer({ MAX_OUTPUT_BYTES: '8000' });
    for (const result of [
      await hq.callTool('hcloud_list_servers_raw'),
      await hq.callTool('hcloud_raw_request', { method: 'GET', path: '/servers' }),
    ]) {
      expect(result.servers.length).toBeLessThan(6);
      expect(result).toMatchObject({ returned: result.servers.length, truncated: true });
    }
  });

  test('a search by name warns when it did not read every page', async () => {
    const hq = await connectServer({ PAGINATION_MAX_ITEMS: '2' });
    expect(getWarningCodes(await hq.callTool('hcloud_list_servers', { name_contains: 'TR' }))).toEqual([
      'search_incomplete',
    ]);
  });

  test('a 429 is retried three times, without waiting for the rate limit reset', async () => {
    const hq = await connectServer();
    const headers = { 'ratelimit-reset': String(Math.floor(Date.now() / 1000) + 3600) };
    hq.hetzner.interceptor = async () => ({ ...createErrorResponse(429, 'rate_limit_exceeded'), headers });
    expect(await hq.expectToolError('hcloud_get_pricing')).toContain('rate_limited');
    expect(hq.listRequests()).toHaveLength(4);
  });

  test('a read is retried after a 5xx', async () => {
    const hq = await connectServer();
    hq.hetzner.interceptor = async (_, pass) =>
      hq.listRequests().length === 1 ? createErrorResponse(502, 'bad_gateway') : pass();
    expect(await hq.callTool('hcloud_get_server', { name: 'old-staging' })).toMatchObject({
      server: { status: 'running' },
    });
  });
});

test('metrics cover the last hour by default', async () => {
  const hq = await connectServer();
  const { metrics } = await hq.callTool('hcloud_get_server_metrics', { name: 'old-staging', type: 'cpu' });
  expect(Date.parse(metrics.end) - Date.parse(metrics.start)).toBe(3_600_000);
  expect(metrics.time_series.cpu.values.length).toBeGreaterThan(50);
});

import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { ListToolsResultSchema } from '@modelcontextprotocol/sdk/types.js';
import { Ajv } from 'ajv';
import { TOOLSETS } from '../../src/settings/variables.js';
import { ToolExecutor } from '../../src/toolkit/tool-executor.js';
import { CliProcess } from '../support/cli.js';
import { connectHq, registerCleanup } from '../support/hq.js';
import { serveHttp, TOKENS } from '../support/http.js';
import { useSandbox } from '../support/systems.js';
import { waitUntil } from '../support/wait-until.js';

const sandbox = useSandbox({ clients: 60 });
const MODERN = '2026-07-28';

function sendMessage(http, revision, method, params) {
  const _meta = {
    'io.modelcontextprotocol/protocolVersion': revision,
    'io.modelcontextprotocol/clientCapabilities': {},
    'io.modelcontextprotocol/clientInfo': { name: 'test', version: '1' },
  };
  const name = params.name ?? params.uri;
  return http.sendRequest(
    'POST',
    '/mcp',
    { jsonrpc: '2.0', id: 7, method, params: revision === MODERN ? { ...params, _meta } : params },
    { 'mcp-protocol-version': revision, 'mcp-method': method, ...(name && { 'mcp-name': name }) },
  );
}

test.each([
  ['2024-11-05', -32_002],
  ['2025-03-26', -32_002],
  ['2025-06-18', -32_002],
  ['2025-11-25', -32_002],
  [MODERN, -32_602],
])('revision %s has the error codes of its specification', async (revision, resourceNotFound) => {
  const http = await serveHttp(sandbox.env);
  const cases = [
    ['tools/call', { name: 'nothing' }, -32_602],
    ['tools/call', { name: 'client_overview', arguments: [1] }, -32_602],
    ['tools/call', {}, -32_602],
    ['tools/list', { cursor: 5 }, -32_602],
    ['prompts/get', { name: 'nothing' }, -32_602],
    ['prompts/get', { name: 'support_case', arguments: { customer: 5 } }, -32_602],
    ['resources/read', {}, -32_602],
    ['resources/read', { uri: 'hq://nothing' }, resourceNotFound],
    ['tools/nothing', {}, -32_601],
  ];
  const actual: unknown[] = [];
  for (const [method, params] of cases)
    actual.push([method, params, (await sendMessage(http, revision, method, params)).body.error?.code]);
  expect(actual).toEqual(cases);
  expect((await sendMessage(http, revision, 'resources/read', { uri: 'hq://x' })).body.error.data).toEqual({
    uri: 'hq://x',
  });

  for (const [name, code] of [
    ['client_overview', 'invalid_input'],
    ['billing_adjust', 'not_found'],
  ])
    expect(
      (await sendMessage(http, revision, 'tools/call', { name, arguments: { bad: 1 } })).body.result,
    ).toMatchObject({
      isError: true,
      content: [{ text: expect.stringContaining(`${name} failed (${code})`) }],
    });
});

const MALFORMED_REQUESTS: [object, number][] = [
  [{ jsonrpc: '2.0', id: 7, method: 'initialize', params: {} }, -32_602],
  [{ jsonrpc: '2.0', id: 7, method: 'tools/call', params: [] }, -32_602],
  [{ jsonrpc: '2.0', id: 7, method: 'tools/list', params: { _meta: 5 } }, -32_602],
  [{ jsonrpc: '2.0', id: 7, method: 5 }, -32_600],
  [{ id: 7, method: 'ping' }, -32_600],
];

test.each(MALFORMED_REQUESTS)('%j gets the error %d', async (message, code) => {
  const { body } = await (await serveHttp(sandbox.env)).sendRequest('POST', '/mcp', message);
  expect(body).toMatchObject({ id: 7, error: { code } });
});

test('malformed requests get the same errors on stdio, and the server goes on', async () => {
  const messages = [...MALFORMED_REQUESTS.map(([message]) => message), { jsonrpc: '2.0', method: 'ping' }];
  const server = new CliProcess([], sandbox.env);
  server.child.stdin.end(messages.map((message, id) => `${JSON.stringify({ ...message, id })}\n`).join(''));
  await server.exited;
  const responses = server.stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
    .toSorted((a, b) => a.id - b.id);
  expect(responses.map(({ error, result }) => error?.code ?? result)).toEqual([
    ...MALFORMED_REQUESTS.map(([, code]) => code),
    {},
  ]);
});

test('no listed schema has an array-valued type, and null stays valid', async () => {
  const env = { HQ_MCP_MODE: 'rw', HQ_MCP_TOOLSETS: TOOLSETS.join(), HQ_MCP_OUTPUT_SCHEMAS: 'true' };
  const { tools } = await (
    await connectHq({ ...sandbox.env, ...env })
  ).client.request({ method: 'tools/list' }, ListToolsResultSchema);
  expect(tools.filter((tool) => JSON.stringify(tool).includes('"type":[')).map(({ name }) => name)).toEqual(
    [],
  );
  expect(JSON.stringify(tools.map(({ inputSchema }) => inputSchema))).not.toMatch(/"(any|one)Of":/);

  const listValidity = (tool, argument, values) => {
    const { properties } = tools.find(({ name }) => name === tool)!.inputSchema;
    return values.map((value) => new Ajv({ strict: false }).validate(properties![argument], value));
  };
  expect(listValidity('host_edit', 'sni', [null, 'example.com', 5])).toEqual([true, true, false]);
  expect(listValidity('storage_edit', 'value', [{}, []])).toEqual([true, true]);
});

describe('cancellation over HTTP', () => {
  const CALL = { name: 'hcloud_get_pricing' };

  /** Holds each request to Hetzner until `releaseRequests`. */
  async function serveWithBlockedBackend() {
    const http = await serveHttp(sandbox.env);
    const release = Promise.withResolvers<void>();
    http.hetzner.interceptor = (_, pass) => release.promise.then(pass);
    const outcomes: any[] = [];
    http.app.get(ToolExecutor).addObserver(({ outcome }) => void outcomes.push(outcome));
    const postMessage = (message, headers = {}) =>
      http.sendRequest('POST', '/mcp', { jsonrpc: '2.0', ...message }, headers);
    return {
      ...http,
      outcomes,
      releaseRequests: release.resolve,
      waitForRequests: (count) => waitUntil(() => http.hetzner.requests.length === count),
      startCall: (_meta = {}) => postMessage({ id: 1, method: 'tools/call', params: { ...CALL, _meta } }),
      cancelCall: (requestId, headers = {}) =>
        postMessage({ method: 'notifications/cancelled', params: { requestId } }, headers),
    };
  }

  test.each([{}, { progressToken: 1 }])('stops a call with _meta=%j, and sends no response', async (meta) => {
    const http = await serveWithBlockedBackend();
    const response = http.startCall(meta);
    await http.waitForRequests(1);
    expect((await http.cancelCall(1)).status).toBe(202);
    expect(await response).toMatchObject({ status: 200, body: '' });
    await waitUntil(() => http.outcomes.length === 1);
    expect(http.outcomes[0].error.message).toContain('cancelled');
  });

  test.each(['2025-11-25', MODERN])("follows a %s client's abort signal", async (revision) => {
    const http = await serveWithBlockedBackend();
    const options = revision === MODERN ? { versionNegotiation: { mode: { pin: MODERN } } } : {};
    const client = registerCleanup(new Client({ name: 'test', version: '1' }, options));
    const requestInit = { headers: { authorization: `Bearer ${TOKENS.staff}` } };
    await client.connect(new StreamableHTTPClientTransport(new URL(`${http.url}/mcp`), { requestInit }));
    const abort = new AbortController();
    const call = client.callTool(CALL, { signal: abort.signal }).catch(String);
    await http.waitForRequests(1);
    abort.abort();
    await Promise.all([call, waitUntil(() => http.outcomes.length === 1)]);
    expect(http.outcomes[0].error.message).toContain('cancelled');
  });

  test("ignores another caller's id, an unknown id and an ambiguous id", async () => {
    const http = await serveWithBlockedBackend();
    const responses = [http.startCall()];
    await http.waitForRequests(1);
    await http.cancelCall(1, { authorization: `Bearer ${TOKENS.bot}` });
    await http.cancelCall('1');
    responses.push(http.startCall());
    await http.waitForRequests(2);
    await http.cancelCall(1);
    http.releaseRequests();
    for (const { body } of await Promise.all(responses))
      expect(body.result.structuredContent.pricing.currency).toBe('EUR');
  });
});

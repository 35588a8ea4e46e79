import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { Client as LegacyClient } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport as LegacyTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { SAMPLES } from '../catalogue/samples.js';
import { registerCleanup } from '../support/hq.js';
import { serveHttp, TOKENS } from '../support/http.js';
import { useSandbox } from '../support/systems.js';
import { RW } from '../support/writes.js';

const sandbox = useSandbox();

async function connectLegacyClient(url: URL, transportOptions: object) {
  const client = registerCleanup(new LegacyClient({ name: 'test', version: '1' }));
  await client.connect(new LegacyTransport(url, transportOptions));
  return client;
}

async function connectModernClient(url: URL, transportOptions: object) {
  const options = { versionNegotiation: { mode: { pin: '2026-07-28' } } };
  const client = registerCleanup(new Client({ name: 'test', version: '1' }, options));
  await client.connect(new StreamableHTTPClientTransport(url, transportOptions));
  return client;
}

describe.each<[string, (url: URL, transportOptions: object) => Promise<any>]>([
  ['2025-11-25', connectLegacyClient],
  ['2026-07-28', connectModernClient],
])('with HQ_MCP_OUTPUT_SCHEMAS, the SDK client of revision %s', (_, connectClient) => {
  async function startSession(rewriteBody = (body: string) => body) {
    const limits = { HQ_MCP_BUDGET_LIMIT: '1000', HQ_MCP_APPROVAL: 'never' };
    const http = await serveHttp({ ...sandbox.env, ...RW, ...limits, HQ_MCP_OUTPUT_SCHEMAS: 'true' });
    const client = await connectClient(new URL(`${http.url}/mcp`), {
      requestInit: { headers: { authorization: `Bearer ${TOKENS.staff}` } },
      fetch: async (url, init) => {
        const response = await fetch(url, init);
        return new Response(rewriteBody(await response.text()), response);
      },
    });
    return { client, tools: (await client.listTools()).tools };
  }

  test('lists a schema for every tool, and accepts the results of reads and of a write', async () => {
    const { client, tools } = await startSession();
    expect(tools.filter(({ outputSchema }) => outputSchema?.type !== 'object')).toEqual([]);
    const callTool = async (name: string, args: object) => {
      const { structuredContent, content } = await client.callTool({ name, arguments: args });
      expect([name, structuredContent ?? content]).toEqual([
        name,
        expect.objectContaining({ degraded: expect.any(Array) }),
      ]);
      return structuredContent;
    };

    const { healthy } = sandbox.cases;
    for (const [name, sample] of Object.entries(SAMPLES))
      if (!sample.needsDatabase && !sample.env) await callTool(name, sample.calls(healthy, sandbox)[0]);
    const fields = { comment: crypto.randomUUID().slice(0, 8) };
    const { plan_id } = await callTool('user_flags', { user_id: healthy.userId, fields });
    expect((await callTool('ops_confirm', { plan_id })).status).toBe('applied');
    expect((await client.callTool({ name: 'client_search' })).isError).toBe(true);
  });

  test('rejects a result that violates the listed schema', async () => {
    const { client } = await startSession((body) => body.replace('"limit":25', '"limit":"many"'));
    await expect(
      client.callTool({ name: 'client_search', arguments: { text: sandbox.cases.healthy.login } }),
    ).rejects.toThrow(/output schema/i);
  });
});

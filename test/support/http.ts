import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { startHttpServer } from '../../src/cli/http.command.js';
import { Settings } from '../../src/settings/settings.js';
import { registerCleanup, type Env, startTaps } from './hq.js';
import { validateResults } from './output-validation.js';

export const TOKENS = { staff: 'example-staff-token-0000000000', bot: 'example-other-token-0000000000' };

export function createHttpClient(url: string, defaultHeaders: Record<string, string>) {
  return {
    url,
    async sendRequest(method: string, path: string, body?: unknown, headers: Record<string, string> = {}) {
      const response = await fetch(url + path, {
        method,
        headers: {
          ...defaultHeaders,
          'content-type': 'application/json',
          accept: 'application/json, text/event-stream',
          ...headers,
        },
        ...(body !== undefined && { body: typeof body === 'string' ? body : JSON.stringify(body) }),
      });
      const text = await response.text();
      const isJson = response.headers.get('content-type')?.startsWith('application/json');
      return { status: response.status, headers: response.headers, body: isJson ? JSON.parse(text) : text };
    },
    async connectMcp(headers: Record<string, string> = {}) {
      const client = registerCleanup(new Client({ name: 'test', version: '1' }));
      await client.connect(
        new StreamableHTTPClientTransport(new URL(`${url}/mcp`), {
          requestInit: { headers: { ...defaultHeaders, ...headers } },
        }),
      );
      return client;
    },
  };
}

/** `hq-mcp http` in this process, closed when the test ends. Requests carry the staff token unless told otherwise. */
export async function serveHttp(env: Env) {
  const tokens = Object.entries(TOKENS).map(([label, token]) => `${label}:${token}`);
  const backends = await startTaps({ HQ_MCP_HTTP_TOKENS: tokens.join(','), HQ_MCP_HTTP_PORT: '0', ...env });
  const app = await startHttpServer(Settings.parseEnvironment(backends.env)).catch((error) => {
    backends.closeTaps();
    throw error;
  });
  validateResults(app);
  registerCleanup({ close: () => app.close().finally(() => backends.closeTaps()) });
  return {
    ...backends,
    app,
    ...createHttpClient(await app.getUrl(), { authorization: `Bearer ${TOKENS.staff}` }),
  };
}

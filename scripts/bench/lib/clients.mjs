// Clients for stdio, /mcp, REST and the CLI. Each `call` resolves to `{ ok, text }`, with the JSON text of the result.
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { Pool } from 'undici';
import { resolveBenchPath, startNode } from './processes.mjs';

export const MAIN = resolveBenchPath('../../dist/main.js');
export const TOKEN = 'example-bench-token-0000000000';
export const CONNECTIONS = 8;
const REVISION = '2025-06-18';

/** Lifts the limits that would stop a benchmark from repeating itself. */
export const UNLIMITED = {
  HQ_MCP_BUDGET_LIMIT: '1000000000',
  HQ_MCP_SCAN_LIMIT: '10000',
  HQ_MCP_MAX_DAILY_USERS: '1000000',
  HQ_MCP_MAX_DAILY_AMOUNT: '100000000',
};
export const UNATTENDED = { ...UNLIMITED, HQ_MCP_MODE: 'rw', HQ_MCP_APPROVAL: 'never' };

export const buildRpcRequest = (method, params = {}, id = 1) =>
  JSON.stringify({ jsonrpc: '2.0', id, method, params });

const toOutcome = ({ result, error }) => ({
  ok: Boolean(result) && !result.isError,
  text: result?.content[0].text ?? JSON.stringify(error),
});

/** Returns the parsed result of `tool`. It throws on failure, so that a fast error is never timed as a result. */
export async function callOrThrow(client, tool, args = {}) {
  const outcome = await client.call(tool, args);
  if (!outcome.ok) throw new Error(`${tool} failed: ${outcome.text}`);
  return JSON.parse(outcome.text);
}

/** Bare JSON-RPC, so that no client's validation is timed. */
export async function openStdio(env, script = MAIN) {
  const server = startNode([script], env);
  const resolvers = new Map();
  let lastId = 0;
  createInterface({ input: server.child.stdout }).on('line', (line) => {
    const message = JSON.parse(line);
    resolvers.get(message.id)?.(message);
    resolvers.delete(message.id);
  });
  function sendRpc(method, params) {
    server.child.stdin.write(`${buildRpcRequest(method, params, ++lastId)}\n`);
    return server.rejectOnExit(new Promise((resolve) => resolvers.set(lastId, resolve)));
  }

  const clientInfo = { name: 'bench', version: '1' };
  await sendRpc('initialize', { protocolVersion: REVISION, capabilities: {}, clientInfo });
  server.child.stdin.write('{"jsonrpc":"2.0","method":"notifications/initialized"}\n');
  return {
    ...server,
    list: async () => (await sendRpc('tools/list')).result.tools,
    call: async (name, args) => toOutcome(await sendRpc('tools/call', { name, arguments: args })),
  };
}

export function createHttpClient(url) {
  const pool = new Pool(url, { connections: CONNECTIONS });
  const headers = {
    authorization: `Bearer ${TOKEN}`,
    'content-type': 'application/json',
    accept: 'application/json, text/event-stream',
    'mcp-protocol-version': REVISION,
  };
  async function sendPost(path, body) {
    const response = await pool.request({ method: 'POST', path, headers, body });
    return { status: response.statusCode, body: await response.body.text() };
  }
  async function sendRpc(method, params) {
    const { body } = await sendPost('/mcp', buildRpcRequest(method, params));
    return JSON.parse(body.startsWith('{') ? body : [...body.matchAll(/^data: (.+)$/gm)].at(-1)[1]);
  }
  return {
    sendPost,
    sendRpc,
    mcp: { call: async (name, args) => toOutcome(await sendRpc('tools/call', { name, arguments: args })) },
    rest: {
      async call(name, args) {
        const { status, body } = await sendPost(`/v1/tools/${name}`, JSON.stringify(args));
        return { ok: status === 200, text: status === 200 ? JSON.stringify(JSON.parse(body).data) : body };
      },
    },
  };
}

export async function openHttp(env, { probeMemory = false } = {}) {
  const server = startNode(
    [
      ...(probeMemory ? ['--expose-gc', '--import', resolveBenchPath('lib/memory-probe.mjs')] : []),
      MAIN,
      'http',
    ],
    { ...env, HQ_MCP_HTTP_TOKENS: `bench:${TOKEN}`, HQ_MCP_HTTP_PORT: '0' },
    { ipc: probeMemory },
  );
  for (;;) {
    const [, url] = /ready: url=(\S+)/.exec(server.log()) ?? [];
    if (url) return { ...server, ...createHttpClient(url) };
    await server.rejectOnExit(setTimeout(20));
  }
}

export function openCli(env) {
  return {
    async call(name, args) {
      const { child, exited } = startNode([MAIN, 'call', name, JSON.stringify(args)], env);
      const [output] = await Promise.all([text(child.stdout), exited]);
      return { ok: child.exitCode === 0, text: output.trim() };
    },
  };
}

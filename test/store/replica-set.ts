import { once } from 'node:events';
import { createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { range } from 'es-toolkit';
import { CliProcess } from '../support/cli.js';
import { registerCleanup, type Env } from '../support/hq.js';
import { createHttpClient, TOKENS } from '../support/http.js';

export type ReplicaClient = ReturnType<typeof createReplicaClient>;
function createReplicaClient(url: string) {
  const http = createHttpClient(url, { authorization: `Bearer ${TOKENS.staff}` });
  const callTool = async (tool: string, args: object) =>
    (await http.sendRequest('POST', `/v1/tools/${tool}`, args)).body;
  return {
    url,
    callTool,
    /** The status of the write, the code of the refusal, or `dropped`. */
    confirmPlan: (plan_id: string): Promise<string> =>
      callTool('ops_confirm', { plan_id }).then(
        ({ data, outcome }) => data?.status ?? outcome,
        () => 'dropped',
      ),
    /** Undefined when nothing listens. */
    getReadiness: () =>
      http.sendRequest('GET', '/readyz').then(
        ({ status }) => status,
        () => undefined,
      ),
  };
}

export async function startReplica(env: Env) {
  const cliProcess = new CliProcess(['http'], {
    ...env,
    LOG_LEVEL: 'info',
    HQ_MCP_HTTP_TOKENS: `staff:${TOKENS.staff}`,
    HQ_MCP_HTTP_PORT: '0',
  });
  return { cliProcess, ...createReplicaClient((await cliProcess.waitForOutput(/url=(\S+)/))[1]) };
}

/** Three replicas that share no disk, and a proxy that gives each request to the next one in service, once. */
export async function startReplicaSet(env: Env) {
  const replicas = await Promise.all(range(3).map(() => startReplica(env)));
  const inService = new Set(replicas);
  let requestCount = 0;
  const server = createServer((incoming, outgoing) => {
    const { url } = [...inService][requestCount++ % inService.size];
    const { method, headers } = incoming;
    const forwarded = request(url + incoming.url, { method, headers }, (reply) =>
      reply.on('error', () => outgoing.destroy()).pipe(outgoing.writeHead(reply.statusCode!, reply.headers)),
    );
    incoming.pipe(forwarded.on('error', () => outgoing.destroy()));
  });
  server.keepAliveTimeout = 0;
  await once(server.listen(0, '127.0.0.1'), 'listening');
  registerCleanup({ close: () => server.close().closeAllConnections() });
  return {
    replicas,
    inService,
    proxy: createReplicaClient(`http://127.0.0.1:${(server.address() as AddressInfo).port}`),
  };
}

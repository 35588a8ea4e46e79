// Runs the sandbox and the proxies in their own process, separate from the server and the load generator.
import { startSandbox } from '../../../build/sandbox/sandbox.js';
import { serveIpcRequests } from '../lib/ipc-server.mjs';
import { listCatalogueCalls } from './catalogue-calls.mjs';
import { expandClientHistory } from './large-client.mjs';
import { MeteringProxy } from './metering-proxy.mjs';

const proxy = new MeteringProxy();
let sandbox;

serveIpcRequests({
  async open(source) {
    sandbox = source.sandbox && (await startSandbox(source.sandbox));
    const env = source.live ?? sandbox.env;
    return { env, metered: await proxy.startProxies(env), cases: sandbox?.cases };
  },
  startLog: (options) => proxy.startLog(options),
  endLog: () => proxy.endLog(),
  fail: (system, fault) => void (proxy.faults[system] = fault),
  calls: (options) => listCatalogueCalls(sandbox, options),
  expandClientHistory: (size) => expandClientHistory(sandbox, sandbox.cases.healthy.userId, size),
  listActiveServiceIds: (count) =>
    sandbox.shm.services
      .listRows()
      .filter(({ status }) => status === 'ACTIVE')
      .slice(0, count)
      .map(({ user_service_id }) => user_service_id),
  addTemplate: (id, data) => void sandbox.shm.templates.set(id, { id, data, settings: {} }),
});

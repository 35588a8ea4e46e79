import { readLiveEnvironment } from '../../lib/live-environment.mjs';
import { resolveBenchPath, startNode } from './processes.mjs';

/** `env` connects directly to the systems, and `metered` through proxies that can log, delay and fail. */
async function startBackendHost(source, description) {
  const host = startNode([resolveBenchPath('backends/host.mjs')], {}, { ipc: true });
  return {
    ...host,
    ...(await host.sendIpcRequest('open', source)),
    description,
    /** Records the requests that pass through the proxies during `work`, and delays each by `delayMs`. */
    async recordRequests(work, { delayMs = 0, keepBodies = false, keepRequests = false } = {}) {
      await host.sendIpcRequest('startLog', { delayMs, keepBodies, keepRequests });
      const value = await work();
      return { value, requests: await host.sendIpcRequest('endLog') };
    },
  };
}

export function openSandbox({ clients, seed, latencyMs, shmVersion }) {
  return startBackendHost(
    { sandbox: { clients, seed, latencyMs, shmVersion } },
    `Sandbox with ${clients.toLocaleString('en')} clients, seed ${seed}, ${latencyMs} ms of latency`,
  );
}

export const isLive = Object.keys(process.env).some((name) => /^HQ_LIVE_.*_URL$/.test(name));

/** Only for sections that never write. */
export function openSystems(options) {
  return isLive ? startBackendHost({ live: readLiveEnvironment() }, 'Real systems') : openSandbox(options);
}

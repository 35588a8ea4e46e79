import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import { pipeline } from 'node:stream';
import { setTimeout } from 'node:timers/promises';

const BASE_URLS = { shm: 'SHM_BASE_URL', remna: 'REMNA_BASE_URL', hetzner: 'HETZNER_API_BASE' };

const FAULTS = {
  'HTTP 500': (response) => response.writeHead(500).end('{}'),
  'closed socket': (response) => response.destroy(),
  timeout: () => {},
};

/** Streaming proxies on loopback that share one log. */
export class MeteringProxy {
  faults = {};
  #log;

  async startProxies(env) {
    const metered = { ...env };
    for (const [system, variable] of Object.entries(BASE_URLS)) {
      if (!env[variable]) continue;
      const { origin } = new URL(env[variable]);
      const server = http.createServer({ keepAliveTimeout: 65_000 }, (request, response) =>
        this.#relay(system, origin, request, response),
      );
      await once(server.listen(0, '127.0.0.1'), 'listening');
      metered[variable] = env[variable].replace(origin, `http://127.0.0.1:${server.address().port}`);
    }
    return metered;
  }

  startLog(options) {
    this.#log = { ...options, requests: [] };
  }

  endLog() {
    const { requests } = this.#log;
    this.#log = undefined;
    return requests.map((request) => ({
      end: performance.now(),
      ...request,
      chunks: undefined,
      body: Buffer.concat(request.chunks).toString(),
    }));
  }

  async #relay(system, origin, request, response) {
    if (this.faults[system]) return FAULTS[this.faults[system]](response);
    const { method, url } = request;
    const { delayMs, keepBodies, keepRequests, requests } = this.#log ?? {};
    const entry = { system, method, url, start: performance.now(), chunks: [] };
    requests?.push(entry);
    response.on('close', () => (entry.end = performance.now()));
    if (delayMs) await setTimeout(delayMs);

    const { host: _host, ...headers } = request.headers;
    if (keepBodies) delete headers['accept-encoding'];
    const upstreamRequest = (origin.startsWith('https') ? https : http).request(origin + url, {
      method,
      headers,
    });
    upstreamRequest.on('error', () => response.destroy());
    upstreamRequest.on('response', (upstreamResponse) => {
      // The client has timed out, and `pipeline` would throw.
      if (response.destroyed) return void upstreamResponse.destroy();
      if (keepBodies) upstreamResponse.on('data', (chunk) => entry.chunks.push(chunk));
      pipeline(
        upstreamResponse,
        response.writeHead(upstreamResponse.statusCode, upstreamResponse.headers),
        () => {},
      );
    });
    if (keepRequests) {
      Object.assign(entry, { headers, requestBody: '' });
      request.on('data', (chunk) => (entry.requestBody += chunk));
    }
    request.pipe(upstreamRequest);
  }
}

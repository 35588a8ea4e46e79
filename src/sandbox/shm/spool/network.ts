import { mapValues } from 'es-toolkit';
import { toText, parseJson } from '../json.js';
import { formatNonJsonBody, type OutgoingRequest, type RemoteResponse } from './http-exchange.js';

export type SimulatedHost = (request: OutgoingRequest) => RemoteResponse;

const LOOPBACK_HOST = /^(127(\.\d+){3}|localhost|\[::1\])$/;

/** Outbound HTTP for the simulated SHM. Only in-process hosts and loopback addresses are contacted. */
export class Network {
  readonly hosts = new Map<string, SimulatedHost>();
  private readonly shutdown = new AbortController();

  async sendRequest(request: OutgoingRequest): Promise<RemoteResponse> {
    if (!URL.canParse(request.url))
      return { code: 400, reason: 'URL must be absolute', body: formatNonJsonBody(0) };
    const url = new URL(request.url);
    const simulated = this.hosts.get(url.hostname);
    if (simulated) return simulated(request);
    if (!LOOPBACK_HOST.test(url.hostname)) return buildUnreachableResponse(url, 'Name or service not known');
    return this.sendLoopbackRequest(request).catch(() => buildUnreachableResponse(url, 'Connection refused'));
  }

  close(): void {
    this.shutdown.abort();
  }

  private async sendLoopbackRequest(request: OutgoingRequest): Promise<RemoteResponse> {
    const response = await fetch(request.url, {
      method: request.method.toUpperCase(),
      headers: {
        'content-type': request.content_type ?? 'application/json; charset=utf-8',
        ...mapValues(request.headers ?? {}, toText),
      },
      body: request.method === 'get' ? undefined : request.content,
      redirect: 'manual',
      signal: AbortSignal.any([this.shutdown.signal, AbortSignal.timeout(request.timeout * 1000)]),
    });
    const text = await response.text();
    return { code: response.status, body: parseJson(text) ?? formatNonJsonBody(text.length) };
  }
}

function buildUnreachableResponse(url: URL, cause: string): RemoteResponse {
  const reason = `Can't connect to ${url.host} (${cause})`;
  return { code: 500, reason, body: formatNonJsonBody(reason.length) };
}

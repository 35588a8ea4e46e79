import { once } from 'node:events';
import { Agent, createServer, request as forward, type ServerResponse } from 'node:http';
import { Agent as TlsAgent, request as forwardOverTls } from 'node:https';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';

export interface TappedRequest {
  method: string;
  /** Relative to the backend's base URL. */
  path: string;
  query: URLSearchParams;
  headers: Record<string, any>;
  body: string;
  /** Method and path with ids collapsed, such as `GET /api/users/:id`. */
  source: string;
}

export interface TappedResponse {
  status: number;
  body: string;
  headers?: Record<string, any>;
}

/** Handles `request` in place of the backend. `next` forwards it; returning `undefined` closes the socket. */
export type Interceptor = (
  request: TappedRequest,
  next: () => Promise<TappedResponse>,
) => Promise<TappedResponse | undefined>;

/** Shorter than any backend's, so that the backend never closes a connection that is about to be reused. */
const AGENT_IDLE_TIMEOUT_MS = 1000;
const READ_ONLY_POSTS = /^\/(user\/auth|api\/(users\/resolve|connections\/(by-|geocheck)|bandwidth-stats))/;

/** A proxy in front of one backend, real or simulated, that records requests and can inject faults. */
export class Tap {
  readonly requests: TappedRequest[] = [];
  interceptor: Interceptor | undefined;
  maxConcurrency = 0;
  private inFlight = 0;
  private readonly agent: Agent;
  // No idle timeout: on a loaded machine it can close a connection that the product is about to reuse.
  private readonly server = createServer({ keepAliveTimeout: 0 }, async (incoming, outgoing) => {
    const { pathname, searchParams } = new URL(incoming.url!, 'http://tap');
    const path = pathname.slice(this.basePath.length);
    const source = `${incoming.method} ${path.replace(/\/[^/]*\d[^/]*/g, '/:id')}`;
    const body = await text(incoming).catch(() => '');
    await this.relayRequest(
      { method: incoming.method!, path, query: searchParams, headers: incoming.headers, body, source },
      outgoing,
    );
  });

  private constructor(
    private readonly target: string,
    private readonly basePath: string,
  ) {
    this.agent = new (target.startsWith('https') ? TlsAgent : Agent)({
      keepAlive: true,
      timeout: AGENT_IDLE_TIMEOUT_MS,
    });
  }

  static async open(target: string, basePath = new URL(target).pathname.replace(/\/$/, '')) {
    const tap = new Tap(target, basePath);
    await once(tap.server.listen(0, '127.0.0.1'), 'listening');
    return tap;
  }

  get url() {
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}${this.basePath}`;
  }

  get writes() {
    return this.requests.filter(({ method, path }) => method !== 'GET' && !READ_ONLY_POSTS.test(path));
  }

  listRequests(source: string) {
    return this.requests.filter((request) => request.source === source);
  }

  /** Applies `interceptor` to requests for `source`, and forwards all others. */
  interceptSource(source: string, interceptor: Interceptor) {
    this.interceptor = (request, next) => (request.source === source ? interceptor(request, next) : next());
  }

  close() {
    this.server.closeAllConnections();
    this.server.close();
    this.agent.destroy();
  }

  private async relayRequest(request: TappedRequest, outgoing: ServerResponse) {
    this.requests.push(request);
    this.maxConcurrency = Math.max(this.maxConcurrency, ++this.inFlight);
    const next = () => this.forwardRequest(request);
    const response = await (this.interceptor ? this.interceptor(request, next) : next()).catch(
      () => undefined,
    );
    this.inFlight--;
    if (response)
      outgoing
        .writeHead(response.status, { 'content-type': 'application/json', ...response.headers })
        .end(response.body);
    else outgoing.destroy();
  }

  private async forwardRequest({
    method,
    path,
    query,
    headers,
    body,
  }: TappedRequest): Promise<TappedResponse> {
    const { host: _host, 'accept-encoding': _encoding, ...forwardedHeaders } = headers;
    const send = this.target.startsWith('https') ? forwardOverTls : forward;
    const search = query.size > 0 ? `?${query.toString().replaceAll('+', '%20')}` : '';
    const options = {
      method,
      agent: this.agent,
      headers: { ...forwardedHeaders, 'content-length': Buffer.byteLength(body) },
    };
    const [upstreamResponse] = await once(send(this.target + path + search, options).end(body), 'response');
    const {
      'content-length': _length,
      'transfer-encoding': _transfer,
      connection: _connection,
      ...responseHeaders
    } = upstreamResponse.headers;
    return {
      status: upstreamResponse.statusCode,
      body: await text(upstreamResponse),
      headers: responseHeaders,
    };
  }
}

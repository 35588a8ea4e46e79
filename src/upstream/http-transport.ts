import type { Dispatcher } from 'undici';
import { createDispatcher } from './dispatcher.js';
import { readResponseText } from './response-body.js';
import type { Target } from './route.js';

export interface HttpResponse {
  status: number;
  headers: Record<string, string | string[] | undefined>;
  text: string;
}

export interface HttpRequest extends Target {
  headers: Record<string, string>;
  body: string | undefined;
  signal: AbortSignal;
  /** Called after the connection and its TLS handshake succeed, before the first byte is written. */
  onSend: () => void;
}

/** Calls the request's `opaque` callback when undici starts it. Error codes cannot tell that: ECONNRESET occurs on both sides. */
const reportSend: Dispatcher.DispatcherComposeInterceptor = (dispatch) => (options, handler) => {
  const { opaque: onSend } = options as Dispatcher.RequestOptions<HttpRequest['onSend']>;
  const startRequest = handler.onRequestStart?.bind(handler);
  handler.onRequestStart = (controller, context): void => {
    onSend?.();
    startRequest?.(controller, context);
  };
  return dispatch(options, handler);
};

/** One exchange over kept-alive connections. It follows no redirect, so credentials stay with their host. */
export class HttpTransport {
  private pool: Promise<Dispatcher> | undefined;
  private readonly origin: string;
  private readonly basePath: string;

  constructor(baseUrl: string) {
    this.origin = new URL(baseUrl).origin;
    this.basePath = baseUrl.slice(this.origin.length);
  }

  async sendRequest({
    method,
    path,
    search,
    headers,
    body,
    signal,
    onSend,
  }: HttpRequest): Promise<HttpResponse> {
    // HTTP/2 would put writes on one connection with reads, where one reset leaves all their outcomes unknown.
    this.pool ??= createDispatcher(this.origin, { allowH2: false }).then((dispatcher) =>
      dispatcher.compose(reportSend),
    );
    const response = await (
      await this.pool
    ).request({
      origin: this.origin,
      method,
      path: this.basePath + path + search,
      headers: { accept: 'application/json', 'accept-encoding': 'gzip', ...headers },
      body,
      signal,
      opaque: onSend,
      // Whether to send again is decided above, where the route's effect is known.
      idempotent: false,
    });
    const text = await readResponseText(response, signal);
    return { status: response.statusCode, headers: response.headers, text };
  }

  async closePool(): Promise<void> {
    await (await this.pool)?.destroy();
  }
}

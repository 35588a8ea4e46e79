import { noop } from 'es-toolkit';
import { type HttpRequest, type HttpResponse, HttpTransport } from '../upstream/http-transport.js';
import { type FailureReason, UpstreamError, type UpstreamFailure } from '../upstream/upstream-error.js';
import { createDeadlineSignal, type RequestOptions } from './delivery.js';

/** Posts events signed as Standard Webhooks. No error holds the URL, whose path or query may be a credential. */
export class WebhookClient {
  private readonly url: URL;
  private readonly transport: HttpTransport;

  constructor(
    url: string,
    private readonly secret: string,
  ) {
    this.url = new URL(url);
    this.transport = new HttpTransport(this.url.origin);
  }

  /** Throws an `UpstreamError` unless the response is 2xx. Pass the same `eventId` when an event is sent again. */
  async sendEvent(eventId: string, event: object, options: RequestOptions): Promise<void> {
    const { Webhook } = await import('./standard-webhooks-exports.js');
    const [body, sentAt] = [JSON.stringify(event), new Date()];
    const headers = {
      'content-type': 'application/json',
      'webhook-id': eventId,
      'webhook-timestamp': String(Math.floor(sentAt.getTime() / 1000)),
      'webhook-signature': new Webhook(this.secret).sign(eventId, sentAt, body),
    };
    const { pathname: path, search } = this.url;
    const { status } = await this.sendRequest({ method: 'POST', path, search, headers, body }, options);
    if (status >= 300)
      throw createError({ reason: classifyStatus(status), detail: `HTTP ${status}`, status });
  }

  /** Requests the host's root, since any request to the URL itself may count as an event. Every status passes. */
  async verifyConnection(options: RequestOptions): Promise<void> {
    await this.sendRequest({ method: 'GET', path: '/', search: '', headers: {}, body: undefined }, options);
  }

  closeConnections(): Promise<void> {
    return this.transport.closePool();
  }

  private sendRequest(
    request: Omit<HttpRequest, 'signal' | 'onSend'>,
    options: RequestOptions,
  ): Promise<HttpResponse> {
    const signal = createDeadlineSignal(options);
    return this.transport
      .sendRequest({ ...request, signal, onSend: noop })
      .catch(({ code, name }: NodeJS.ErrnoException) => {
        throw createError(
          signal.aborted
            ? { reason: 'timeout', detail: 'no response before the deadline' }
            : { reason: 'unreachable', detail: String(code ?? name), code },
        );
      });
  }
}

function classifyStatus(status: number): FailureReason {
  if (status < 400) return 'unexpected_answer';
  if (status === 429) return 'rate_limited';
  return status < 500 ? 'rejected' : 'server_error';
}

function createError(failure: Omit<UpstreamFailure, 'system' | 'endpoint'>): UpstreamError {
  return new UpstreamError({ ...failure, system: 'Alert webhook', endpoint: 'request' });
}

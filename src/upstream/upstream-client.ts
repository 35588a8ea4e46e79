import { Logger } from '@nestjs/common';
import { attempt } from 'es-toolkit';
import PQueue from 'p-queue';
import type * as z from 'zod';
import type { Settings } from '../settings/settings.js';
import { CallScope } from './call-scope.js';
import { classifyErrorResponse, type WriteLogEntry } from './disposition.js';
import { observeExchange } from './exchange-channel.js';
import { isOneCreateEvent, findProhibition } from './forbidden-routes.js';
import { HttpTransport, type HttpResponse } from './http-transport.js';
import { ResponseTooLargeError } from './response-body.js';
import { type BackOff, readWithRetries, sendWithBackoff } from './retry.js';
import { type Operation, type RouteRequest, type Target, resolveTarget } from './route.js';
import { type FailureReason, UpstreamError, type UpstreamFailure } from './upstream-error.js';

export type Diagnosis = Pick<UpstreamFailure, 'reason' | 'detail' | 'code'>;

export interface UpstreamOptions {
  system: string;
  baseUrl: string;
  headers: Record<string, string>;
  /** Parses this backend's error body; undefined when `body` has another format. */
  diagnose(status: number, body: unknown): Diagnosis | undefined;
  /** Stricter than `diagnose`: whether the response is provably this system's. If omitted, none is. */
  isBackendError?(status: number, body: unknown): boolean;
  /** For one exchange, or with `backOff` for all attempts together; HQ_MCP_UPSTREAM_TIMEOUT_MS unless given. */
  timeoutMs?: number;
  /** HQ_MCP_UPSTREAM_CONCURRENCY unless given. */
  concurrency?: number;
  /** Resends after a 429 or one of its `codes`: a read after any, and a write only after the system's own. */
  backOff?: BackOff;
}

const BACKGROUND_SHARE = 0.75;
const MAX_WAITING_REQUESTS = 2000;
const MAX_RETRY_AFTER_MS = 5000;
const NOT_SENT: Partial<UpstreamFailure> = { disposition: 'not_sent' };

/** The rules that hold for every backend: forbidden routes, deadlines, the queue, and when to send again. */
export class UpstreamClient {
  private readonly logger = new Logger('Upstream');
  private readonly transport: HttpTransport;
  private readonly queue: PQueue;
  /** Admits background requests to `queue`, so that they neither fill it nor wait ahead of an interactive call. */
  private readonly backgroundQueue: PQueue;
  private readonly timeoutMs: number;

  constructor(
    private readonly options: UpstreamOptions,
    settings: Settings,
  ) {
    this.transport = new HttpTransport(options.baseUrl);
    this.queue = new PQueue({
      concurrency: options.concurrency ?? settings.values.HQ_MCP_UPSTREAM_CONCURRENCY,
    });
    this.backgroundQueue = new PQueue({
      concurrency: Math.floor(this.queue.concurrency * BACKGROUND_SHARE) || 1,
    });
    this.timeoutMs = options.timeoutMs ?? settings.values.HQ_MCP_UPSTREAM_TIMEOUT_MS;
  }

  /** Resolves to a 2xx response, or throws `UpstreamError`. Reads are retried; a write only under `backOff`. */
  async sendRequest(
    operation: Operation,
    request: RouteRequest = {},
    headers: Record<string, string> = {},
  ): Promise<HttpResponse> {
    const { backOff } = this.options;
    const callScope = CallScope.getCurrent();
    const scope = backOff ? callScope.limitTimeout(this.timeoutMs) : callScope;
    const target = this.getPermittedTarget(operation, request, scope);
    const body = request.body === undefined ? undefined : JSON.stringify(request.body);
    const allHeaders = {
      ...this.options.headers,
      ...headers,
      ...(body && { 'content-type': 'application/json' }),
    };
    const sendOnce = (): Promise<HttpResponse> => {
      const response = this.sendOnce(operation, target, allHeaders, body, scope);
      return operation.effect === 'reads' ? response : logWrite(response, scope);
    };
    const send = backOff
      ? (): Promise<HttpResponse> => sendWithBackoff(operation, sendOnce, scope, backOff)
      : sendOnce;

    if (operation.effect !== 'reads' || operation.neverRetry) return send();
    const transientReasons: FailureReason[] = ['unreachable', 'server_error'];
    const readWithPolicy = (): Promise<HttpResponse> =>
      backOff
        ? readWithRetries(send, scope, transientReasons, backOff.maxDelayMs)
        : readWithRetries(send, scope, [...transientReasons, 'rate_limited'], MAX_RETRY_AFTER_MS);
    return request.fresh
      ? readWithPolicy()
      : callScope.deduplicateRead(
          JSON.stringify([this.options.system, target, headers, body]),
          readWithPolicy,
          ({ text }) => text.length,
        );
  }

  /** Parses the body as JSON and validates it against `schema`. An empty body is `undefined`. */
  decodeResponse<T>(operation: Operation, response: HttpResponse, schema: z.ZodType<T>): T {
    const [notJson, json] = attempt((): unknown =>
      response.text.trim() === '' ? undefined : JSON.parse(response.text),
    );
    if (notJson)
      throw this.createError(
        operation,
        'unexpected_answer',
        `HTTP ${response.status} with ${describeBody(response)}`,
      );
    return this.validateBody(operation, json, schema);
  }

  validateBody<T>(operation: Operation, value: unknown, schema: z.ZodType<T>): T {
    const result = schema.safeParse(value);
    if (result.success) return result.data;
    const field = result.error.issues[0]?.path.join('.') || 'a body';
    throw this.createError(
      operation,
      'unexpected_answer',
      `the response lacks ${field} in the expected form`,
    );
  }

  createError(
    { endpoint }: Operation,
    reason: FailureReason,
    detail: string,
    more: Partial<UpstreamFailure> = {},
  ): UpstreamError {
    return new UpstreamError({ system: this.options.system, endpoint, reason, detail, ...more });
  }

  closePool(): Promise<void> {
    return this.transport.closePool();
  }

  private getPermittedTarget(operation: Operation, request: RouteRequest, scope: CallScope): Target {
    const createRefusal = (why: string): UpstreamError =>
      this.createError(operation, 'refused_locally', why, NOT_SENT);
    const target = resolveTarget(operation.endpoint, request);
    if (!target) throw createRefusal('a path argument must be exactly one segment');
    const prohibition = isOneCreateEvent(operation, request.body)
      ? undefined
      : findProhibition(target.method, target.path);
    if (prohibition) throw createRefusal(`the route is forbidden: ${prohibition}`);
    if (operation.effect !== 'reads' && !scope.mayWrite.includes(operation))
      throw createRefusal('only a confirmed plan may write');
    return target;
  }

  private async sendOnce(
    operation: Operation,
    target: Target,
    headers: Record<string, string>,
    body: string | undefined,
    scope: CallScope,
  ): Promise<HttpResponse> {
    if (this.queue.size >= MAX_WAITING_REQUESTS)
      throw this.createError(operation, 'overloaded', 'the request queue is full', NOT_SENT);
    if (scope.remainingMs === 0)
      throw this.createError(operation, 'timeout', 'the call ran out of time', NOT_SENT);

    const abort = new AbortController();
    const abortRequest = (): void => abort.abort();
    const timers = [setTimeout(abortRequest, scope.remainingMs)];
    scope.signal?.addEventListener('abort', abortRequest);
    const started = performance.now();
    let progress = NOT_SENT;
    const onSend = (): void => {
      progress = { disposition: 'lost' };
    };
    let response: HttpResponse;
    try {
      scope.signal?.throwIfAborted();
      const runExchange = (): Promise<HttpResponse> => {
        timers.push(setTimeout(abortRequest, this.timeoutMs));
        return observeExchange(
          this.options.system,
          this.transport.sendRequest({ ...target, headers, body, signal: abort.signal, onSend }),
        );
      };
      const options = { signal: abort.signal };
      const enqueue = (): Promise<HttpResponse> => this.queue.add(runExchange, options);
      response = await (scope.isBackground ? this.backgroundQueue.add(enqueue, options) : enqueue());
    } catch (error) {
      if (scope.signal?.aborted)
        throw this.createError(operation, 'cancelled', 'the call was cancelled', progress);
      if (abort.signal.aborted)
        throw this.createError(operation, 'timeout', 'no response before the timeout', progress);
      if (error instanceof ResponseTooLargeError)
        throw this.createError(operation, 'too_large', error.message, progress);
      const { code = 'connection failed' } = error as NodeJS.ErrnoException;
      throw this.createError(operation, 'unreachable', `no response (${code})`, { ...progress, code });
    } finally {
      timers.forEach(clearTimeout);
      scope.signal?.removeEventListener('abort', abortRequest);
    }

    const ms = Math.round(performance.now() - started);
    this.logger.debug({
      msg: 'request',
      system: this.options.system,
      endpoint: operation.endpoint,
      status: response.status,
      ms,
    });
    if (response.status >= 200 && response.status < 300) return response;
    throw this.toResponseError(operation, response);
  }

  private toResponseError(operation: Operation, response: HttpResponse): UpstreamError {
    const { status } = response;
    const [, body] = attempt((): unknown => JSON.parse(response.text));
    const own = this.options.diagnose(status, body);
    const disposition = classifyErrorResponse(status, this.options.isBackendError?.(status, body) ?? false);
    // A proxy's page says nothing about the object or the credentials, whatever its status.
    const reason =
      status === 429 ? 'rate_limited' : status >= 500 ? 'server_error' : (own?.reason ?? 'unexpected_answer');
    const detail = `HTTP ${status}${own ? `: ${own.detail}` : ` with ${describeBody(response)}`}`;
    const retryAfterMs = Number(response.headers['retry-after']) * 1000 || undefined;
    return this.createError(operation, reason, detail, {
      status,
      code: own?.code,
      retryAfterMs,
      disposition,
    });
  }
}

/** The entry stays `lost` while the request is in flight, since its writer may throw before it settles. */
async function logWrite(response: Promise<HttpResponse>, scope: CallScope): Promise<HttpResponse> {
  const entry: WriteLogEntry = { disposition: 'lost' };
  scope.writeLog.push(entry);
  try {
    const result = await response;
    entry.disposition = 'accepted';
    return result;
  } catch (error) {
    if (error instanceof UpstreamError) entry.disposition = error.disposition;
    throw error;
  }
}

export function isHtml({ headers, text }: HttpResponse): boolean {
  return (
    /^\s*<(!doctype|html|head|body)/i.test(text) || String(headers['content-type']).includes('text/html')
  );
}

function describeBody(response: HttpResponse): string {
  if (response.status >= 300 && response.status < 400) return 'a redirect, which is never followed';
  return isHtml(response) ? 'an HTML page' : 'a body that is not from this API';
}

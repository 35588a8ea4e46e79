import { attempt } from 'es-toolkit';
import type { Api } from 'grammy';
import type { Update } from 'grammy/types';
import * as z from 'zod';
import { getBotId } from '../settings/channel-values.js';
import { type HttpResponse, HttpTransport } from '../upstream/http-transport.js';
import { type FailureReason, UpstreamError, type UpstreamFailure } from '../upstream/upstream-error.js';
import { createDeadlineSignal, type Delivery, type RequestOptions } from './delivery.js';
import { MIN_SEND_TIMEOUT_MS, retryUnsent } from './retry-unsent.js';
import { TelegramRateLimiter } from './telegram-rate-limiter.js';

/** In UTF-16 code units. */
export const MAX_TELEGRAM_TEXT_LENGTH = 4096;
const LONG_POLL_SECONDS = 25;
const LONG_POLL_TIMEOUT_MS = (LONG_POLL_SECONDS + 10) * 1000;

type SendOptions = RequestOptions & Pick<NonNullable<Parameters<Api['sendMessage']>[2]>, 'reply_markup'>;

const API_RESPONSE = z.lazy(() =>
  z.union([
    z.object({ ok: z.literal(true), result: z.json() }),
    z.object({
      ok: z.literal(false),
      error_code: z.number(),
      description: z.string(),
      parameters: z.object({ retry_after: z.number().optional() }).optional(),
    }),
  ]),
);

const REASONS_BY_STATUS: Record<number, FailureReason> = {
  401: 'credentials_rejected',
  404: 'route_absent',
  429: 'rate_limited',
};

/** One bot. Every failure is an `UpstreamError` without the token, whose `disposition` says what is proven. */
export class TelegramClient {
  private readonly transport: HttpTransport;
  private readonly rateLimiter = new TelegramRateLimiter();

  constructor(
    private readonly token: string,
    apiBase: string,
  ) {
    this.transport = new HttpTransport(apiBase);
  }

  get botId(): string {
    return getBotId(this.token);
  }

  /** Sends plain text within the rate limits. Link previews are off, so that Telegram never fetches a secret link. */
  async sendMessage(
    chatId: number,
    text: string,
    { reply_markup, ...options }: SendOptions,
  ): Promise<Delivery & { messageId?: number }> {
    const deadline = Date.now() + options.timeoutMs;
    const signal = createDeadlineSignal(options);
    const other = { reply_markup, link_preview_options: { is_disabled: true } };
    try {
      const message = await retryUnsent(async () => {
        await this.waitForRateLimit(chatId, deadline, signal);
        return this.callApi((api) => api.sendMessage(chatId, text, other), { ...options, signal });
      }, deadline);
      return { outcome: 'sent', messageId: message.message_id };
    } catch (error) {
      if (!(error instanceof UpstreamError)) throw error;
      return classifySendFailure(error);
    }
  }

  /** One long poll for messages and button presses. It confirms the updates before `offset`. */
  waitForUpdates(offset: number | undefined, signal?: AbortSignal): Promise<Update[]> {
    return this.callApi(
      (api) =>
        api.getUpdates({
          offset,
          timeout: LONG_POLL_SECONDS,
          allowed_updates: ['message', 'callback_query'],
        }),
      { timeoutMs: LONG_POLL_TIMEOUT_MS, signal },
    );
  }

  /** Runs any of grammy's methods once, such as `(api) => api.getMe()`. */
  async callApi<Result>(call: (api: Api) => Promise<Result>, options: RequestOptions): Promise<Result> {
    const { Api, HttpError } = await import('./grammy-exports.js');
    const signal = createDeadlineSignal(options);
    // grammy gets no token, so none of its errors or debug lines can hold it.
    const api = new Api('', {
      buildUrl: (_root, _token, method) => method,
      fetch: (method: string, { body }: { body: string }) => this.sendRequest(method, body, signal),
    });
    try {
      return await call(api);
    } catch (error) {
      if (!(error instanceof HttpError)) throw error;
      if (error.error instanceof UpstreamError) throw error.error;
      throw this.createError('', { reason: 'timeout', detail: error.message });
    }
  }

  closeConnections(): Promise<void> {
    return this.transport.closePool();
  }

  private async waitForRateLimit(chatId: number, deadline: number, signal: AbortSignal): Promise<void> {
    const retryAfterMs = await this.rateLimiter.waitForSlot(chatId, deadline - MIN_SEND_TIMEOUT_MS, signal);
    if (retryAfterMs === 0) return;
    const detail = `the rate limit allows the next message in ${retryAfterMs} ms`;
    throw this.createError('sendMessage', {
      reason: 'rate_limited',
      detail,
      retryAfterMs,
      disposition: 'not_sent',
    });
  }

  private async sendRequest(method: string, body: string, signal: AbortSignal): Promise<{ json(): unknown }> {
    let isSent = false;
    const response = await this.transport
      .sendRequest({
        method: 'POST',
        path: `/bot${this.token}/${method}`,
        search: '',
        headers: { 'content-type': 'application/json' },
        body,
        signal,
        onSend: () => (isSent = true),
      })
      .catch((error: NodeJS.ErrnoException) => {
        throw this.createError(method, {
          reason: signal.aborted ? 'timeout' : 'unreachable',
          detail: signal.aborted ? 'no response before the deadline' : String(error.code ?? error.name),
          code: signal.aborted ? undefined : error.code,
          disposition: isSent ? 'lost' : 'not_sent',
        });
      });
    const result = this.parseResult(method, response);
    return { json: () => ({ ok: true, result }) };
  }

  private parseResult(method: string, { status, text }: HttpResponse): unknown {
    const { data } = API_RESPONSE.safeParse(attempt((): unknown => JSON.parse(text))[1]);
    if (data?.ok) return data.result;
    if (!data) {
      const detail = `HTTP ${status} without a Bot API response`;
      throw this.createError(method, { reason: 'unexpected_answer', detail, status });
    }
    const { error_code: code, description, parameters } = data;
    const retryAfterMs = code === 429 ? (parameters?.retry_after ?? 1) * 1000 : undefined;
    if (retryAfterMs) this.rateLimiter.pauseSending(retryAfterMs);
    throw this.createError(method, {
      reason: REASONS_BY_STATUS[code] ?? (code < 500 ? 'rejected' : 'server_error'),
      detail: `${code} ${description}`,
      status: code,
      retryAfterMs,
      disposition: code >= 400 && code < 500 ? 'refused' : 'lost',
    });
  }

  private createError(method: string, failure: Omit<UpstreamFailure, 'system' | 'endpoint'>): UpstreamError {
    const secret = this.token.slice(this.token.indexOf(':') + 1);
    const detail = failure.detail.replaceAll(secret, '<token>').slice(0, 200);
    return new UpstreamError({ ...failure, detail, system: 'Telegram', endpoint: `POST /${method}` });
  }
}

/** Rethrows a failure of the channel itself, which says nothing about the recipient. */
function classifySendFailure(error: UpstreamError): Delivery {
  const { status, detail } = error.failure;
  if (error.disposition === 'lost') return { outcome: 'unknown', detail };
  if (status === 403) return { outcome: /blocked|kicked/i.test(detail) ? 'blocked' : 'unreachable', detail };
  if (status === 400 && /(chat|user) not found|PEER_ID_INVALID/i.test(detail))
    return { outcome: 'unreachable', detail };
  throw error;
}

import { Injectable, type NestMiddleware } from '@nestjs/common';
import { attempt } from 'es-toolkit';
import type { NextFunction, Request, Response } from 'express';
import { getRequestCaller } from '../auth/http-caller.decorator.js';
import { CallMetrics } from '../metrics/call-metrics.js';
import { toToolError, getHttpStatus, ToolError } from '../../toolkit/tool-error.js';
import { CallerLimiter } from './caller-limiter.js';
import { setRetryAfter } from './retry-after.js';

const SERVER_ERROR = -32_000;
const MAX_BATCH_SIZE = 100;
/** The methods that can reach a backend. Other messages are not counted. */
const LIMITED_METHODS = new Set<unknown>(['tools/call', 'resources/read']);

type Message = { id?: unknown; method?: unknown; params?: { name?: unknown } | null } | null;

/**
 * Applies the caller's limits to each call on `/mcp`, including those in a batch. It replaces `request.body` with the
 * parsed value, or undefined for invalid JSON, so that the controller serves exactly the messages that were counted.
 */
@Injectable()
export class McpLimitsMiddleware implements NestMiddleware {
  constructor(
    private readonly limiter: CallerLimiter,
    private readonly metrics: CallMetrics,
  ) {}

  async use(request: Request, response: Response, next: NextFunction): Promise<void> {
    const [parseError, body] = attempt(() => JSON.parse(String(request.body)) as Message | Message[]);
    request.body = parseError ? undefined : body;
    const messages = [body].flat();
    const calls = messages.filter((message) => LIMITED_METHODS.has(message?.method));
    const caller = getRequestCaller(response);
    try {
      if (messages.length > MAX_BATCH_SIZE)
        throw new ToolError(
          'invalid_input',
          `The batch has ${messages.length} messages; the limit is ${MAX_BATCH_SIZE}`,
        );
      if (calls.length > 0) await this.limiter.admitCalls(caller, response, calls.length);
    } catch (error) {
      const { code, message, extras } = toToolError(error);
      for (const call of calls) this.metrics.countCall(caller, call?.params?.name, code);
      setRetryAfter(response, extras.retryAfterMs);
      response.status(getHttpStatus(code)).json({
        jsonrpc: '2.0',
        error: { code: SERVER_ERROR, message, data: { code, retryAfterMs: extras.retryAfterMs } },
        id: Array.isArray(body) ? null : getMessageId(body),
      });
      return;
    }
    next();
  }
}

function getMessageId(message: Message): string | number | null {
  return typeof message?.id === 'string' || typeof message?.id === 'number' ? message.id : null;
}

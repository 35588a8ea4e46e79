import {
  type ArgumentsHost,
  Catch,
  type ExceptionFilter,
  ForbiddenException,
  HttpException,
  Logger,
} from '@nestjs/common';
import type { Response } from 'express';
import { getRequestCaller } from '../auth/http-caller.decorator.js';
import { setRetryAfter } from '../limits/retry-after.js';
import { LockTimeoutError, StoreError } from '../../store/store-errors.js';
import { getHttpStatus, ToolError } from '../../toolkit/tool-error.js';
import { type Failure, ToolExecutor } from '../../toolkit/tool-executor.js';

type ErrorBody = Pick<Failure, 'message' | 'retryAfterMs'> & { code: string };

const ERRORS_BY_STATUS: Record<number, ErrorBody> = {
  401: { code: 'unauthorized', message: 'valid Bearer token required' },
  403: { code: 'forbidden', message: 'the access token lacks a required scope or a listed group' },
  404: { code: 'not_found', message: 'unknown route' },
  503: { code: 'unavailable', message: 'access tokens cannot be checked now', retryAfterMs: 5000 },
};

/** Formats errors raised outside a tool call. Nest's default messages would echo parts of the request. */
@Catch()
export class TransportErrorFilter implements ExceptionFilter {
  private readonly logger = new Logger('Http');

  constructor(private readonly executor: ToolExecutor) {}

  catch(exception: unknown, host: ArgumentsHost): void {
    const response = host.switchToHttp().getResponse<Response>();
    const [status, error] = this.describeException(exception, response);
    if (status === 500) this.logger.error(exception);
    if (response.headersSent) return void response.end();
    setRetryAfter(response, error.retryAfterMs);
    response.status(status).json({ error });
  }

  private describeException(exception: unknown, response: Response): [number, ErrorBody] {
    if (
      exception instanceof ToolError ||
      exception instanceof StoreError ||
      exception instanceof LockTimeoutError
    ) {
      const outcome = this.executor.toFailedOutcome(exception, getRequestCaller(response));
      if (!outcome.ok) return [getHttpStatus(outcome.error.code), outcome.error];
    }
    if (exception instanceof ForbiddenException)
      return [403, { code: 'forbidden', message: exception.message }];
    const status = exception instanceof HttpException ? exception.getStatus() : 500;
    if (status === 413) {
      const message = `request body exceeds ${getRequestCaller(response).limits.bodyBytes} bytes`;
      return [status, { code: 'payload_too_large', message }];
    }
    const fallback =
      status < 500
        ? { code: 'invalid_input', message: 'malformed request' }
        : { code: 'error', message: 'internal error' };
    return [status, ERRORS_BY_STATUS[status] ?? fallback];
  }
}

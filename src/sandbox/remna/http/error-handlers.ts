import type { ErrorRequestHandler, RequestHandler } from 'express';
import { ZodError } from 'zod';
import type { SandboxClock } from '../../clock.js';
import { formatIsoTime } from '../iso-time.js';
import { PanelError } from '../panel-error.js';

/** An error response from the panel's HTTP framework. Its body has no fixed shape. */
export class HttpError extends Error {
  constructor(
    readonly status: number,
    readonly body: object,
  ) {
    super(`HTTP ${status}`);
  }
}

export function createInternalError(): HttpError {
  return new HttpError(500, { statusCode: 500, message: 'Internal server error' });
}

export function createValidationError(errors?: readonly object[]): HttpError {
  return new HttpError(400, { statusCode: 400, message: 'Validation failed', errors });
}

export const handleUnknownRoute: RequestHandler = (request) => {
  const message = `Cannot ${request.method} ${request.originalUrl}`;
  throw new HttpError(404, { message, error: 'Not Found', statusCode: 404 });
};

export function createErrorHandler(clock: SandboxClock): ErrorRequestHandler {
  return (error: unknown, request, response, _next) => {
    if (error instanceof PanelError) {
      const { status, message, errorCode } = error;
      const timestamp = formatIsoTime(clock.now());
      response.status(status).json({ timestamp, path: request.originalUrl, message, errorCode });
      return;
    }
    const { status, body } = toHttpError(error);
    response.status(status).json(body);
  };
}

function toHttpError(error: unknown): HttpError {
  if (error instanceof HttpError) return error;
  if (error instanceof ZodError) return createValidationError(error.issues);
  if (isMalformedRequest(error)) {
    return new HttpError(400, { message: error.message, error: 'Bad Request', statusCode: 400 });
  }
  return createInternalError();
}

/** Express marks malformed JSON and a malformed path with a status. */
function isMalformedRequest(error: unknown): error is { message: string } {
  return typeof error === 'object' && error !== null && 'status' in error && error.status === 400;
}

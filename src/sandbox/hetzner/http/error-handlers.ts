import type { ErrorRequestHandler, RequestHandler } from 'express';
import { ZodError } from 'zod';
import { HetznerError } from '../hetzner-error.js';

export const handleUnknownRoute: RequestHandler = () => {
  throw new HetznerError('not_simulated');
};

export const handleErrors: ErrorRequestHandler = (error: unknown, _request, response, _next) => {
  const { status, code, message, details } = toHetznerError(error);
  response.status(status).json({ error: { code, message, details } });
};

function toHetznerError(error: unknown): HetznerError {
  if (error instanceof HetznerError) return error;
  if (error instanceof ZodError) {
    const fields = error.issues.map(({ path, message }) => ({ name: path.join('.'), messages: [message] }));
    return new HetznerError('invalid_input', { fields });
  }
  const isMalformedRequest =
    typeof error === 'object' && error !== null && 'status' in error && error.status === 400;
  return new HetznerError(isMalformedRequest ? 'json_error' : 'server_error');
}

import type { RequestHandler } from 'express';

/** The panel closes the socket without a response unless the request came through an HTTPS proxy. */
export const requireProxy: RequestHandler = (request, _response, next) => {
  if (request.get('x-forwarded-for') && request.get('x-forwarded-proto') === 'https') next();
  else request.socket.destroy();
};

import type { RequestHandler } from 'express';
import { HetznerError } from '../hetzner-error.js';
import type { HetznerState } from '../hetzner-state.js';

export function createAuthMiddleware({ token, readOnlyToken }: HetznerState): RequestHandler {
  return (request, _response, next) => {
    const bearerToken = /^Bearer (\S+)$/i.exec(request.get('authorization') ?? '')?.[1];
    if (bearerToken !== token && bearerToken !== readOnlyToken) throw new HetznerError('unauthorized');
    if (bearerToken === readOnlyToken && request.method !== 'GET') throw new HetznerError('token_readonly');
    next();
  };
}

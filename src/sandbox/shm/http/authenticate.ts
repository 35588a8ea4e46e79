import type { Request } from 'express';
import type { ClientRow } from '../db/rows.js';
import type { Sessions } from '../sessions.js';
import { createJsonResponse, createApiError, ShmError } from './responses.js';

export function createWrongPasswordError(): ShmError {
  return createApiError(401, 'Incorrect login or password');
}

/** Basic authentication takes precedence over a session, ignores the second factor and has no lockout. */
export function authenticateRequest(sessions: Sessions, request: Request): ClientRow {
  const basic = /^Basic\s+(.+)$/i.exec(request.get('authorization') ?? '')?.[1];
  if (basic) {
    // SHM splits at every colon, so a password that contains one never matches.
    const [login = '', password = ''] = Buffer.from(basic, 'base64').toString().split(':');
    const client = sessions.verifyPassword(login, password);
    if (!client) throw createWrongPasswordError();
    return client;
  }
  const owner = sessions.findSessionOwner(request.get('session-id') ?? '');
  if (!owner) throw new ShmError(createJsonResponse({ msg: 'Not authorized', status: 401 }, 401));
  return owner;
}

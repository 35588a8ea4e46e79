import { HttpException } from '@nestjs/common';

/** Authentication failed. `reason` is the RFC 6750 error code, and is set only for an OIDC access token. */
export class AuthenticationException extends HttpException {
  constructor(readonly reason?: 'invalid_token' | 'insufficient_scope') {
    super('authentication failed', reason === 'insufficient_scope' ? 403 : 401);
  }
}

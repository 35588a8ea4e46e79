import { randomUUID } from 'node:crypto';
import { Injectable, type NestMiddleware } from '@nestjs/common';
import type { NextFunction, Request, Response } from 'express';
import { CallerDirectory } from './caller-directory.js';
import { ProtectedResource } from './protected-resource.js';
import type { RemoteCaller } from './remote-caller.js';
import { AuthenticationException } from './authentication.exception.js';
import { SessionService } from './sessions/session.service.js';
import { readBearerToken } from './token.js';

/** Limits the length and characters of `X-Request-Id`, which is written to the log and the journal. */
const REQUEST_ID = /^[\w.:=+/-]{1,128}$/;

/** Middleware, not a guard: an unauthenticated request must get 401 before its body is read or its route is matched. */
@Injectable()
export class BearerMiddleware implements NestMiddleware {
  constructor(
    private readonly directory: CallerDirectory,
    private readonly resource: ProtectedResource,
    private readonly sessions: SessionService,
  ) {}

  async use(request: Request, response: Response, next: NextFunction): Promise<void> {
    const suppliedId = request.get('x-request-id') ?? '';
    const requestId = REQUEST_ID.test(suppliedId) ? suppliedId : randomUUID();
    response.setHeader('X-Request-Id', requestId);

    const token = readBearerToken(request);
    const caller =
      (token ? this.directory.findByToken(token) : await this.sessions.findCaller(request)) ??
      (await this.authenticateAccessToken(token, response));
    response.locals.caller = { ...caller, requestId };
    this.directory.authenticationCounts.ok++;
    next();
  }

  private async authenticateAccessToken(
    token: string | undefined,
    response: Response,
  ): Promise<RemoteCaller> {
    const { oidc } = this.directory;
    try {
      if (!token || !oidc) throw new AuthenticationException();
      return await oidc.authenticateToken(token);
    } catch (error) {
      this.directory.authenticationCounts.rejected++;
      if (error instanceof AuthenticationException)
        response.setHeader('WWW-Authenticate', this.resource.buildChallenge(error));
      throw error;
    }
  }
}

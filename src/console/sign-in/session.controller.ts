import { Controller, Delete, ForbiddenException, Get, HttpCode, Post, Res } from '@nestjs/common';
import type { Response } from 'express';
import { CallerDirectory } from '../../http/auth/caller-directory.js';
import { HttpCaller } from '../../http/auth/http-caller.decorator.js';
import type { RemoteCaller } from '../../http/auth/remote-caller.js';
import { SessionService } from '../../http/auth/sessions/session.service.js';
import { hashToken, readBearerToken } from '../../http/auth/token.js';
import { ConsoleRights, type Rights } from '../api/console-rights.js';

export interface SessionView {
  caller: string;
  rights: Rights;
}

@Controller('v1/console/session')
export class SessionController {
  constructor(
    private readonly sessions: SessionService,
    private readonly directory: CallerDirectory,
    private readonly rights: ConsoleRights,
  ) {}

  @Get()
  getSession(@HttpCaller('rest') caller: RemoteCaller): SessionView {
    return { caller: caller.name, rights: this.rights.getRights(caller) };
  }

  /** Needs the token itself, so that a session cannot extend its own life. */
  @Post()
  @HttpCode(204)
  async signIn(@Res({ passthrough: true }) response: Response): Promise<void> {
    const tokenHash = hashToken(readBearerToken(response.req) ?? '');
    if (this.directory.findByTokenHash(tokenHash)?.profile !== 'human')
      throw new ForbiddenException('a session requires the token of a caller with profile: human');
    await this.sessions.startSession(response, { tokenHash });
  }

  @Delete()
  @HttpCode(204)
  signOut(@Res({ passthrough: true }) response: Response): Promise<void> {
    return this.sessions.endSession(response);
  }
}

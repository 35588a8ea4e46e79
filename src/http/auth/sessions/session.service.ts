import { Injectable } from '@nestjs/common';
import type { CookieOptions, Request, Response } from 'express';
import { DAY_MS, HOUR_MS } from '../../../common/time.js';
import { Settings } from '../../../settings/settings.js';
import { CallerDirectory } from '../caller-directory.js';
import type { RemoteCaller } from '../remote-caller.js';
import { getCookieOptions, readCookie } from './cookies.js';
import { type SessionCredential, SessionRepository } from './session.repository.js';

const COOKIE_NAME = 'hq_session';
/** The issuer is not asked again during a session, so that session is the shorter one. */
const LIFETIME_MS = { token: 7 * DAY_MS, oidc: 8 * HOUR_MS };

/** The console's sessions: a cookie in the browser, and a row in the store that every replica reads. */
@Injectable()
export class SessionService {
  constructor(
    private readonly sessions: SessionRepository,
    private readonly directory: CallerDirectory,
    private readonly settings: Settings,
  ) {}

  async startSession(response: Response, credential: SessionCredential): Promise<void> {
    const maxAge = LIFETIME_MS['tokenHash' in credential ? 'token' : 'oidc'];
    const secret = await this.sessions.createSession(credential, maxAge);
    response.cookie(COOKIE_NAME, secret, { ...this.getOptions(response), maxAge });
  }

  async endSession(response: Response): Promise<void> {
    const secret = readCookie(response.req, COOKIE_NAME);
    if (secret) await this.sessions.deleteSession(secret);
    response.clearCookie(COOKIE_NAME, this.getOptions(response));
  }

  /** Undefined once the session's token or group has left the callers file. */
  async findCaller(request: Request): Promise<RemoteCaller | undefined> {
    const secret = isConsoleRequest(request) ? readCookie(request, COOKIE_NAME) : undefined;
    const credential = secret && (await this.sessions.findCredential(secret));
    if (!credential) return undefined;
    if ('tokenHash' in credential) return this.directory.findByTokenHash(credential.tokenHash);
    const { oidc } = this.directory;
    return oidc?.config.console && oidc.findAuthor(credential);
  }

  private getOptions({ req }: Response): CookieOptions {
    return { ...getCookieOptions(req, this.settings.values.HQ_MCP_PUBLIC_URL), sameSite: 'strict' };
  }
}

/**
 * `SameSite` admits sibling subdomains and other ports. Their pages cannot add a custom header without a CORS
 * preflight, which this server never grants, and `Sec-Fetch-Site` holds even if a proxy grants it.
 */
function isConsoleRequest(request: Request): boolean {
  return (
    request.originalUrl.startsWith('/v1/') &&
    request.get('x-hq-console') !== undefined &&
    (request.get('sec-fetch-site') ?? 'same-origin') === 'same-origin'
  );
}

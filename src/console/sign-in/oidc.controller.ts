import { Controller, Get, Logger, Query, Res } from '@nestjs/common';
import type { Response } from 'express';
import { MINUTE_MS } from '../../common/time.js';
import { AuthenticationException } from '../../http/auth/authentication.exception.js';
import { getCookieOptions, readCookie } from '../../http/auth/sessions/cookies.js';
import { SessionService } from '../../http/auth/sessions/session.service.js';
import { Settings } from '../../settings/settings.js';
import { OidcSignIn } from './oidc-sign-in.js';

export type SignInFailure = 'denied' | 'failed';

const COOKIE_NAME = 'hq_sign_in';
const SIGN_IN_TIMEOUT_MS = 10 * MINUTE_MS;
const PAGE_URL = '../../console';

@Controller('console/oidc')
export class OidcController {
  private readonly logger = new Logger(OidcController.name);

  constructor(
    private readonly oidc: OidcSignIn,
    private readonly sessions: SessionService,
    private readonly settings: Settings,
  ) {}

  @Get('status')
  getStatus(): { configured: boolean } {
    return { configured: this.oidc.isConfigured };
  }

  /** `route` is the page's fragment, to which the callback returns. */
  @Get('start')
  redirectToIssuer(@Query('route') route: unknown, @Res() response: Response): Promise<void> {
    return this.redirectTo(response, async () => {
      const { url, pending } = await this.oidc.startSignIn();
      const encodedRoute = Buffer.from(typeof route === 'string' ? route : '').toString('base64url');
      response.cookie(COOKIE_NAME, [pending.state, pending.codeVerifier, encodedRoute].join('.'), {
        ...getCookieOptions(response.req, this.settings.values.HQ_MCP_PUBLIC_URL),
        // The callback is a cross-site navigation.
        sameSite: 'lax',
        maxAge: SIGN_IN_TIMEOUT_MS,
      });
      return url.href;
    });
  }

  @Get('callback')
  finishSignIn(@Res() response: Response): Promise<void> {
    return this.redirectTo(response, async () => {
      const [state, codeVerifier, encodedRoute = ''] =
        readCookie(response.req, COOKIE_NAME)?.split('.') ?? [];
      response.clearCookie(COOKIE_NAME);
      if (!state || !codeVerifier) throw new Error(`the ${COOKIE_NAME} cookie is missing or has expired`);
      const { search } = new URL(response.req.originalUrl, 'http://localhost');
      const { name, group, profile } = await this.oidc.finishSignIn(search, { state, codeVerifier });
      if (profile !== 'human') throw new AuthenticationException('insufficient_scope');
      await this.sessions.startSession(response, { name, group });
      return `${PAGE_URL}#${Buffer.from(encodedRoute, 'base64url').toString()}`;
    });
  }

  /** A failure returns to the page, which explains it in the person's language. */
  private async redirectTo(response: Response, getUrl: () => Promise<string>): Promise<void> {
    const url = await getUrl().catch((error: Error) => {
      if (this.oidc.isConfigured) this.logger.warn(`OIDC sign-in failed: ${error.message}`);
      const isDenied = error instanceof AuthenticationException && error.reason === 'insufficient_scope';
      const failure: SignInFailure = isDenied ? 'denied' : 'failed';
      return `${PAGE_URL}#/?sign_in=${failure}`;
    });
    response.set('Cache-Control', 'no-store').redirect(url);
  }
}

import { Logger, ServiceUnavailableException } from '@nestjs/common';
import { memoize } from 'es-toolkit';
import { get } from 'es-toolkit/compat';
import {
  createRemoteJWKSet,
  customFetch,
  errors,
  type JWTPayload,
  jwtVerify,
  type JWTVerifyGetKey,
} from 'jose';
import type { Settings } from '../../settings/settings.js';
import { fetchWithProxy } from '../../upstream/dispatcher.js';
import type { OidcConfig } from './callers-file.js';
import { CallerName, createRemoteCaller, type RemoteCaller } from './remote-caller.js';
import { AuthenticationException } from './authentication.exception.js';

const ALGORITHMS = [
  'RS256',
  'RS384',
  'RS512',
  'PS256',
  'PS384',
  'PS512',
  'ES256',
  'ES384',
  'ES512',
  'EdDSA',
  'Ed25519',
];
const CLOCK_TOLERANCE_SECONDS = 30;
const WARNING_INTERVAL_MS = 10_000;
/** OpenID Connect's format for `sub`, which becomes part of the caller name that approvers see. */
const SUBJECT_PATTERN = /^[\x20-\x7e]{1,255}$/;

/** Cached by URI, so that reloading the callers file does not discard fetched keys. */
const getRemoteKeySet = memoize((uri: string) =>
  createRemoteJWKSet(new URL(uri), { [customFetch]: fetchWithProxy }),
);

/** Turns the access tokens of one issuer into callers. */
export class OidcAuthenticator {
  private readonly logger = new Logger(OidcAuthenticator.name);
  private readonly groups: RemoteCaller[];
  private nextWarningAt = 0;

  constructor(
    readonly config: OidcConfig,
    settings: Settings,
  ) {
    this.groups = config.groups.map((group) => createRemoteCaller(settings, group.name, group));
  }

  async authenticateToken(token: string): Promise<RemoteCaller> {
    const claims = await this.verifyToken(token);
    if (typeof claims.sub !== 'string' || !SUBJECT_PATTERN.test(claims.sub))
      throw new AuthenticationException('invalid_token');
    // RFC 9449 and RFC 8705: a token bound to a key or certificate needs a proof of possession, which is not verified here.
    if (claims.cnf !== undefined) {
      this.logThrottledWarning(
        'An access token was refused: it has a "cnf" claim, and only bearer tokens are supported',
      );
      throw new AuthenticationException('invalid_token');
    }
    if (!this.hasRequiredScopes(claims)) throw new AuthenticationException('insufficient_scope');
    const memberships = [get(claims, this.config.groups_claim) as unknown].flat();
    // The first matching group applies. Merging groups would grant a combination that nobody configured.
    const group = this.groups.find(({ name }) => memberships.includes(name));
    if (!group) throw new AuthenticationException('insufficient_scope');
    return { ...group, name: CallerName.fromSubject(this.config.issuer, claims.sub), group: group.name };
  }

  /** The current permissions of the group through which `author` signed in. Membership is not checked again. */
  findAuthor({ name, group }: Pick<RemoteCaller, 'name' | 'group'>): RemoteCaller | undefined {
    const permissions = this.groups.find((each) => each.name === group);
    const isOwnSubject = name.startsWith(CallerName.fromSubject(this.config.issuer, ''));
    return permissions && isOwnSubject ? { ...permissions, name, group } : undefined;
  }

  private hasRequiredScopes({ scope, scp }: JWTPayload): boolean {
    // RFC 9068 names the claim `scope`; Okta and Entra ID use `scp`.
    const granted = [scope ?? scp]
      .flat()
      .flatMap((value) => (typeof value === 'string' ? value.split(' ') : []));
    // Entra ID is asked for `<audience>/<scope>`, and omits the prefix in the token.
    const qualified = this.config.audience.flatMap((audience) =>
      granted.map((name) => `${audience}/${name}`),
    );
    return (this.config.scopes ?? []).every((name) => granted.includes(name) || qualified.includes(name));
  }

  private async verifyToken(token: string): Promise<JWTPayload> {
    const { issuer, audience } = this.config;
    try {
      const { payload } = await jwtVerify(token, this.getSigningKey, {
        issuer,
        audience,
        algorithms: ALGORITHMS,
        requiredClaims: ['exp', 'sub'],
        clockTolerance: CLOCK_TOLERANCE_SECONDS,
      });
      return payload;
    } catch (error) {
      if (error instanceof ServiceUnavailableException) throw error;
      if (error instanceof errors.JWTClaimValidationFailed)
        this.logThrottledWarning(`An access token was refused: ${error.message}`);
      throw new AuthenticationException('invalid_token');
    }
  }

  /** An unreachable issuer gives 503: the token may be valid, and a 401 would make every client sign in again. */
  private readonly getSigningKey: JWTVerifyGetKey = (header, token) =>
    getRemoteKeySet(this.config.jwks_uri)(header, token).catch((error: Error) => {
      if (error instanceof errors.JWKSNoMatchingKey || error instanceof errors.JWKSMultipleMatchingKeys)
        throw error;
      this.logThrottledWarning(`Fetching the keys at oidc.jwks_uri failed: ${error.message}`);
      throw new ServiceUnavailableException();
    });

  /** Throttled, because unauthenticated requests trigger it. A timer-based throttle would keep the process alive. */
  private logThrottledWarning(message: string): void {
    if (performance.now() < this.nextWarningAt) return;
    this.nextWarningAt = performance.now() + WARNING_INTERVAL_MS;
    this.logger.warn(message);
  }
}

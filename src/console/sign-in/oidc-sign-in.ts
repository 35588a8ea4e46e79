import { Injectable } from '@nestjs/common';
import type { Configuration } from 'openid-client';
import { CallerDirectory } from '../../http/auth/caller-directory.js';
import { CALLERS_FILE_VARIABLE } from '../../http/auth/callers-file.js';
import type { OidcAuthenticator } from '../../http/auth/oidc-authenticator.js';
import type { RemoteCaller } from '../../http/auth/remote-caller.js';
import { readText } from '../../settings/environment.js';
import { Settings } from '../../settings/settings.js';
import { fetchWithProxy } from '../../upstream/dispatcher.js';

const ISSUER_TIMEOUT_SECONDS = 10;

/** What the browser keeps between the redirect to the issuer and the callback. */
export interface PendingSignIn {
  state: string;
  codeVerifier: string;
}

/** The authorization code flow with PKCE. */
@Injectable()
export class OidcSignIn {
  /** Keyed by the authenticator, which a reload of the callers file replaces. */
  private readonly configurations = new WeakMap<OidcAuthenticator, Configuration>();

  constructor(
    private readonly directory: CallerDirectory,
    private readonly settings: Settings,
  ) {}

  get isConfigured(): boolean {
    return this.directory.oidc?.config.console !== undefined;
  }

  async startSignIn(): Promise<{ url: URL; pending: PendingSignIn }> {
    const client = await import('openid-client');
    const [oidc, configuration] = await this.discoverIssuer();
    const pending = { state: client.randomState(), codeVerifier: client.randomPKCECodeVerifier() };
    const url = client.buildAuthorizationUrl(configuration, {
      redirect_uri: this.callbackUrl,
      scope: ['openid', ...(oidc.config.scopes ?? [])].join(' '),
      state: pending.state,
      code_challenge: await client.calculatePKCECodeChallenge(pending.codeVerifier),
      code_challenge_method: 'S256',
      ...this.getResourceParameter(oidc),
    });
    return { url, pending };
  }

  /**
   * The caller comes from the access token, as it does on `/mcp`. The ID token's `sub` may differ for each client,
   * and a person with two names could approve their own plan.
   */
  async finishSignIn(search: string, { state, codeVerifier }: PendingSignIn): Promise<RemoteCaller> {
    const client = await import('openid-client');
    const [oidc, configuration] = await this.discoverIssuer();
    const tokens = await client.authorizationCodeGrant(
      configuration,
      new URL(search, this.callbackUrl),
      { expectedState: state, pkceCodeVerifier: codeVerifier },
      this.getResourceParameter(oidc),
    );
    return oidc.authenticateToken(tokens.access_token);
  }

  private get callbackUrl(): string {
    return `${this.settings.values.HQ_MCP_PUBLIC_URL}/console/oidc/callback`;
  }

  /** RFC 8707. Sent only where it is the audience, since some issuers refuse the parameter. */
  private getResourceParameter({ config }: OidcAuthenticator): Record<string, string> {
    const resource = `${this.settings.values.HQ_MCP_PUBLIC_URL}/mcp`;
    return config.audience.includes(resource) ? { resource } : {};
  }

  private async discoverIssuer(): Promise<[OidcAuthenticator, Configuration]> {
    const { oidc } = this.directory;
    if (!oidc?.config.console) throw new Error(`${CALLERS_FILE_VARIABLE} has no oidc.console`);
    const cached = this.configurations.get(oidc);
    if (cached) return [oidc, cached];

    const client = await import('openid-client');
    const { client_id, client_secret_file } = oidc.config.console;
    const secret = client_secret_file && readText(CALLERS_FILE_VARIABLE, client_secret_file).trim();
    const issuer = new URL(oidc.config.issuer);
    const configuration = await client.discovery(issuer, client_id, secret, undefined, {
      [client.customFetch]: (url, options) => fetchWithProxy(url, options as RequestInit),
      timeout: ISSUER_TIMEOUT_SECONDS,
      // The callers file accepts http only on a private network.
      execute: issuer.protocol === 'http:' ? [client.allowInsecureRequests] : [],
    });
    this.configurations.set(oidc, configuration);
    return [oidc, configuration];
  }
}

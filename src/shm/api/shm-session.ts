import * as z from 'zod';
import type { ShmCredentials } from '../../settings/credentials.js';
import type { Store } from '../../store/store.js';
import { CallScope } from '../../upstream/call-scope.js';
import { defineRoute } from '../../upstream/route.js';
import type { UpstreamClient } from '../../upstream/upstream-client.js';
import { hasFailureReason } from '../../upstream/upstream-error.js';
import { SignInFailureRepository } from './sign-in-failure.repository.js';

export type AuthHeaders = Record<string, string>;

interface PasswordCredentials {
  login: string;
  password: string;
}

const CHECK_PASSWORD = defineRoute('GET /admin/spool/statuses', z.object({ data: z.array(z.unknown()) }));
const SIGN_IN = {
  ...defineRoute('POST /user/auth', z.object({ id: z.string().min(1).optional() }), 'reads'),
  neverRetry: true,
};

/** SHM blocks an IP address for three minutes after five failed sign-ins, and customers may share that address. */
const LOCKOUT_MS = 200_000;
const MAX_SIGN_IN_FAILURES = 2;
/** A session rejected sooner than this was never accepted: a proxy is dropping the header. */
const MIN_SESSION_LIFETIME_MS = 60_000;

/**
 * Exchanges the password for a session, which is some 17 times cheaper for SHM to check than Basic.
 * Wrong Basic passwords never lock out, so the password is verified with Basic before any sign-in.
 */
export class ShmSession {
  private current: Promise<AuthHeaders> | undefined;
  private established: { headers: AuthHeaders; at: number } | undefined;
  private earlyRejectionCount = 0;

  constructor(
    private readonly credentials: ShmCredentials,
    private readonly upstream: UpstreamClient,
    private readonly store: Store,
    private readonly baseUrl: string,
  ) {}

  getHeaders(): Promise<AuthHeaders> {
    const { credentials, established } = this;
    if ('authorization' in credentials) return Promise.resolve({ authorization: credentials.authorization });
    // Retry the sign-in: the condition that forced Basic may have ended.
    if (established?.headers.authorization && Date.now() - established.at > LOCKOUT_MS) this.clearSession();

    this.current ??= CallScope.runShared(() => this.openSession(credentials)).then(
      (headers) => (this.established = { headers, at: Date.now() }).headers,
      (error: unknown) => {
        this.clearSession();
        throw error;
      },
    );
    return this.current;
  }

  /** Records that SHM rejected `headers`. Returns whether a retry with new headers can succeed. */
  recordRejection(headers: AuthHeaders): boolean {
    if (this.established?.headers === headers) {
      this.earlyRejectionCount =
        Date.now() - this.established.at < MIN_SESSION_LIFETIME_MS ? this.earlyRejectionCount + 1 : 0;
      this.clearSession();
    }
    return 'session-id' in headers;
  }

  private clearSession(): void {
    this.current = undefined;
    this.established = undefined;
  }

  private async openSession(password: PasswordCredentials): Promise<AuthHeaders> {
    // SHM's Basic parser cuts a password at its first colon.
    if (password.password.includes(':'))
      return this.store.runWithLocks(['sign-in'], () => this.signInUnverified(password));

    const basic = {
      authorization: `Basic ${Buffer.from(`${password.login}:${password.password}`).toString('base64')}`,
    };
    if (this.earlyRejectionCount > 1) {
      this.earlyRejectionCount = 0;
      return basic;
    }
    try {
      this.upstream.decodeResponse(
        CHECK_PASSWORD,
        await this.upstream.sendRequest(CHECK_PASSWORD, {}, basic),
        CHECK_PASSWORD.responseSchema,
      );
      return (await this.signIn(password)) ?? basic;
    } catch (error) {
      // Basic works with a second factor, with password sign-in disabled and during a lock-out. If the
      // password is wrong or SHM is down, the pending request reports it.
      if (hasFailureReason(error, 'unreachable', 'timeout')) throw error;
      return basic;
    }
  }

  /** Runs under a lock, so that all processes together stay below SHM's limit. */
  private async signInUnverified(password: PasswordCredentials): Promise<AuthHeaders> {
    const repository = new SignInFailureRepository(this.store, this.baseUrl, LOCKOUT_MS);
    const failureCount = await repository.getFailureCount();
    if (failureCount >= MAX_SIGN_IN_FAILURES) {
      throw this.upstream.createError(
        SIGN_IN,
        'credentials_rejected',
        'sign-in failed twice, and is paused for three minutes to avoid a lock-out',
      );
    }
    try {
      const session = await this.signIn(password);
      if (session) return session;
    } catch (error) {
      if (hasFailureReason(error, 'credentials_rejected', 'rate_limited'))
        await repository.saveFailureCount(failureCount + 1);
      throw error;
    }
    throw this.upstream.createError(
      SIGN_IN,
      'credentials_rejected',
      'an admin with a second factor needs a password without ":"',
    );
  }

  /** Undefined when SHM asks for a second factor. */
  private async signIn(password: PasswordCredentials): Promise<AuthHeaders | undefined> {
    const response = await this.upstream.sendRequest(SIGN_IN, { body: password });
    const { id } = this.upstream.decodeResponse(SIGN_IN, response, SIGN_IN.responseSchema);
    return id === undefined ? undefined : { 'session-id': id };
  }
}

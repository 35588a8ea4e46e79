import { Injectable } from '@nestjs/common';
import * as z from 'zod';
import { markPersonal } from '../../toolkit/index.js';
import { defineRoute } from '../../upstream/route.js';
import { ClientScopedApi } from './client-scoped-api.js';
import { bit, numeric, text, unwrapSingleRow, withNullFallback } from './shm-values.js';

const EMAIL = defineRoute(
  'GET /user/email',
  unwrapSingleRow(
    z.union([
      z.object({ email: text.nullable(), email_verified: bit }),
      // SHM 3, for a client without an email account.
      z.strictObject({}).transform(() => ({ email: null, email_verified: false })),
    ]),
  ),
);
const OTP = defineRoute(
  'GET /user/otp',
  unwrapSingleRow(z.object({ enabled: bit, verified: bit, required: bit, last_verified: text.nullable() })),
);
const PASSKEYS = defineRoute(
  'GET /user/passkey',
  unwrapSingleRow(
    z.object({
      credentials: z.array(z.object({ name: withNullFallback(text), created_at: withNullFallback(text) })),
    }),
  ),
);
const PASSWORD = defineRoute(
  'GET /user/password-auth',
  unwrapSingleRow(
    z.object({ password_auth_disabled: bit, otp_enabled: bit, password_set_by_user: withNullFallback(bit) }),
  ),
);
const REFERRALS = defineRoute('GET /user/referrals', unwrapSingleRow(z.object({ total: numeric })));

export const EMAIL_STATE = z.lazy(() =>
  z.object({ address: markPersonal(z.string()).nullable(), verified: z.boolean().nullable() }),
);

export type EmailState = z.infer<typeof EMAIL_STATE>;

export const OTP_STATE = z.lazy(() =>
  z.object({
    enabled: z.boolean(),
    verifiedInWindow: z.boolean(),
    verificationRequired: z.boolean(),
    lastVerifiedAt: z.string().nullable(),
  }),
);

export type OtpState = z.infer<typeof OTP_STATE>;

export const PASSKEY_STATE = z.lazy(() =>
  z.object({
    enabled: z.boolean(),
    count: z.number(),
    credentials: z.array(z.object({ name: z.string().nullable(), createdAt: z.string().nullable() })),
  }),
);

export type PasskeyState = z.infer<typeof PASSKEY_STATE>;

/** The keys use `pwd`, because redaction masks any key that contains "passw". */
export const PASSWORD_STATE = z.lazy(() =>
  z.object({
    pwdLoginPossible: z.boolean(),
    pwdSetByUser: z.boolean().nullable().describe('Null on unmodified SHM'),
    otpEnabled: z.boolean(),
  }),
);

export type PasswordState = z.infer<typeof PASSWORD_STATE>;

@Injectable()
export class SignInRepository {
  constructor(private readonly clientApi: ClientScopedApi) {}

  async getEmail(userId: number): Promise<EmailState> {
    const { email, email_verified } = await this.clientApi.callAsClient(EMAIL, userId);
    return email ? { address: email, verified: email_verified } : { address: null, verified: null };
  }

  async getOtp(userId: number): Promise<OtpState> {
    const otp = await this.clientApi.callAsClient(OTP, userId);
    return {
      enabled: otp.enabled,
      verifiedInWindow: otp.verified,
      verificationRequired: otp.required,
      lastVerifiedAt: this.clientApi.createTimeParser()(otp.last_verified),
    };
  }

  async getPasskeys(userId: number): Promise<PasskeyState> {
    const { credentials } = await this.clientApi.callAsClient(PASSKEYS, userId);
    const parseTime = this.clientApi.createTimeParser();
    return {
      enabled: credentials.length > 0,
      count: credentials.length,
      credentials: credentials.map(({ name, created_at }) => ({ name, createdAt: parseTime(created_at) })),
    };
  }

  async getPasswordState(userId: number): Promise<PasswordState> {
    const state = await this.clientApi.callAsClient(PASSWORD, userId);
    return {
      pwdLoginPossible: !state.password_auth_disabled,
      pwdSetByUser: state.password_set_by_user,
      otpEnabled: state.otp_enabled,
    };
  }

  countReferrals(userId: number): Promise<{ total: number }> {
    return this.clientApi.callAsClient(REFERRALS, userId);
  }
}

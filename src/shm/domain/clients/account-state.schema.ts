import * as z from 'zod';
import { markPersonal } from '../../../toolkit/index.js';
import { EMAIL_STATE, OTP_STATE, PASSKEY_STATE, PASSWORD_STATE } from '../../api/sign-in.repository.js';
import { CLIENT_SUMMARY } from './client-summary.js';

export const ACCOUNT_STATE = z.lazy(() =>
  z.object({
    userId: z.number(),
    exists: z.boolean().nullable().describe('Null when the client could not be read'),
    blocked: z.boolean().nullable(),
    identitySchema: z.enum(['accounts', 'legacy', 'unknown']),
    email: EMAIL_STATE.unwrap()
      .extend({
        allAddresses: markPersonal(z.array(z.string())).nullable(),
        onAdminRecord: CLIENT_SUMMARY.unwrap().shape.email,
        onAdminRecordFrom: CLIENT_SUMMARY.unwrap().shape.email_from,
        matchesAdminRecord: z.boolean().nullable(),
      })
      .nullable(),
    otp: OTP_STATE.nullable(),
    fido: PASSKEY_STATE.nullable(),
    signIn: PASSWORD_STATE.nullable(),
    referrals: z.object({ total: z.number() }).nullable(),
  }),
);

export type AccountState = z.infer<typeof ACCOUNT_STATE>;

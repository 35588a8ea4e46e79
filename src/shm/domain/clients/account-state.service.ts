import { Injectable } from '@nestjs/common';
import { compact, uniqBy } from 'es-toolkit';
import type { ReadContext } from '../../../toolkit/index.js';
import { AccountRepository } from '../../api/account.repository.js';
import { type EmailState, SignInRepository } from '../../api/sign-in.repository.js';
import type { AccountState } from './account-state.schema.js';
import { ClientExistenceService } from './client-existence.service.js';
import { type ClientSummary, toClientSummary } from './client-summary.js';

@Injectable()
export class AccountStateService {
  constructor(
    private readonly existence: ClientExistenceService,
    private readonly accounts: AccountRepository,
    private readonly signIn: SignInRepository,
  ) {}

  async readAccountState(context: ReadContext, userId: number): Promise<AccountState> {
    const { exists, client } = await this.existence.checkExistence(context, userId);
    if (exists === false) {
      const unread = { email: null, otp: null, fido: null, signIn: null, referrals: null };
      return { userId, exists, blocked: null, identitySchema: 'unknown', ...unread };
    }

    const [schema, logins, email, otp, fido, password, referrals] = await Promise.all([
      context.readSource('the addresses on file', this.accounts.getIdentitySchema()),
      context.readSource('the addresses on file', this.accounts.listByClientIds([userId])),
      context.readSource('the email', this.signIn.getEmail(userId)),
      context.readSource('one-time codes', this.signIn.getOtp(userId)),
      context.readSource('passkeys', this.signIn.getPasskeys(userId)),
      context.readSource('password sign-in', this.signIn.getPasswordState(userId)),
      context.readSource('referrals', this.signIn.countReferrals(userId)),
    ]);
    if (client?.block)
      context.addWarning('client_blocked', 'The client is blocked, and cannot sign in by any means.');
    if (otp.value?.enabled === false && fido.value?.enabled === false)
      context.addWarning('no_second_factor', 'Neither one-time codes nor a passkey is set up.');

    const summary = client && logins.ok ? toClientSummary(client, logins.value) : undefined;
    return {
      userId,
      exists,
      blocked: client?.block ?? null,
      identitySchema: schema.value ?? 'unknown',
      email: email.ok ? describeEmail(context, email.value, summary) : null,
      otp: otp.value ?? null,
      fido: fido.value ?? null,
      signIn: password.value ?? null,
      referrals: referrals.value ?? null,
    };
  }
}

function describeEmail(
  context: ReadContext,
  email: EmailState,
  summary: ClientSummary | undefined,
): AccountState['email'] {
  const accounts = summary?.accounts?.filter((account) => account.email) ?? [];
  const addresses = uniqBy(
    compact([email.address, summary?.email, ...accounts.map((each) => each.email)]),
    (address) => address.toLowerCase(),
  );
  const matches = summary ? summary.email?.toLowerCase() === email.address?.toLowerCase() : null;

  if (email.address === null) context.addWarning('email_absent', 'SHM has no email address to write to.');
  if (email.verified === false)
    context.addWarning('email_unverified', 'The email address was never confirmed.');
  if (matches === false)
    context.addWarning(
      'email_admin_record_differs',
      "The address that SHM uses is not the one on the client's record.",
    );
  if (accounts.length > 1) {
    context.addWarning('email_several_on_file', `${accounts.length} email addresses are on file.`);
    if (!accounts.some(({ primary }) => primary))
      context.addWarning('email_primary_unset', 'No email address is marked as primary.');
  }
  return {
    ...email,
    allAddresses: summary ? addresses : null,
    onAdminRecord: summary?.email ?? null,
    onAdminRecordFrom: summary?.email_from ?? null,
    matchesAdminRecord: matches,
  };
}

import { Injectable } from '@nestjs/common';
import { attemptAsync, differenceWith, isEqual, omit } from 'es-toolkit';
import { type Attempt, classifyReplacement, type VerificationResult } from '../../../plan/index.js';
import { AccountRepository } from '../../../shm/api/account.repository.js';
import { ClientRepository } from '../../../shm/api/client.repository.js';
import type { Contact } from '../../messaging/recipients/contacts.js';
import type { ChannelDelivery } from '../../messaging/sending/message-change.js';
import { MessageSender, selectDecisiveDelivery } from '../../messaging/sending/message-sender.js';
import { SignInReader } from './sign-in-reader.js';
import type { SignInChange } from './sign-in-state.js';

/** Fixed, so that the author of a takeover cannot word it. It does not disclose the new value. */
const NOTICE = {
  subject: 'Данные для входа изменены / Sign-in details changed',
  text: [
    'Поддержка изменила логин, email или Telegram вашего аккаунта. Если вы об этом не просили, срочно напишите в поддержку.',
    'Support has changed the login, email or Telegram of your account. If you did not ask for this, contact support at once.',
  ].join('\n\n'),
};

@Injectable()
export class SignInWriter {
  constructor(
    private readonly reader: SignInReader,
    private readonly clients: ClientRepository,
    private readonly accounts: AccountRepository,
    private readonly messages: MessageSender,
  ) {}

  async performEdit(attempt: Attempt<SignInChange>, contacts: Contact[]): Promise<ChannelDelivery[]> {
    const { userId, from } = attempt.change;
    const [writeError] = await attemptAsync(() => this.writeState(attempt.change));
    // Read back, because a failed write may have changed something, and an ignored one must not be announced.
    const [, records] = await attemptAsync(() => this.reader.readRecords(userId));
    const [, deliveries] = isEqual(records?.state, from)
      ? []
      : await attemptAsync(() =>
          this.messages.sendMessage(
            { ...attempt, change: { kind: 'service', userIds: [userId] } },
            new Map([[userId, { ...NOTICE, contacts }]]),
          ),
        );
    if (writeError) throw writeError;
    return deliveries ?? [];
  }

  async verifyEdit({
    change,
    writeResponse,
  }: Attempt<SignInChange, ChannelDelivery[]>): Promise<VerificationResult> {
    const { state } = await this.reader.readRecords(change.userId);
    const delivery = selectDecisiveDelivery(writeResponse ?? []);
    return {
      effect: classifyReplacement(state, change.from, change.to),
      observed: {
        ...state,
        notice: delivery?.outcome ?? (writeResponse ? 'not_sent' : 'unknown'),
        notice_channel: delivery?.channel,
      },
    };
  }

  /** Accounts are added first, so that a failure leaves the client a way to sign in. */
  private async writeState({ userId, from, to }: SignInChange): Promise<void> {
    const [oldAccounts, newAccounts] = [from.accounts ?? [], to.accounts ?? []];
    for (const account of differenceWith(newAccounts, oldAccounts, isEqual))
      await this.accounts.addAccount(userId, account);
    const [deleteError] = await attemptAsync(async () => {
      for (const account of differenceWith(oldAccounts, newAccounts, isEqual))
        await this.accounts.deleteAccount(userId, account);
    });
    // Also after a failure, because deleting any account empties `login`.
    await this.clients.updateSignIn(userId, {
      login: to.login,
      login2: from.login2 === to.login2 ? undefined : to.login2,
      settings: await this.buildSettings({ userId, from, to }),
    });
    if (deleteError) throw deleteError;
  }

  /** SHM replaces `settings` whole, so it is read just before the write. Undefined if it does not change. */
  private async buildSettings({
    userId,
    from,
    to,
  }: Omit<SignInChange, 'action'>): Promise<object | undefined> {
    if (from.email === to.email && from.telegram_id === to.telegram_id) return undefined;
    let settings = await this.clients.readSettings(userId);
    if (from.email !== to.email)
      settings = {
        // A pending code or reset link was sent to the old address.
        ...omit(settings, ['email', 'email_verified', 'email_verify_code', 'reset_password_verify_token']),
        ...(to.email !== null && { email: to.email }),
      };
    if (from.telegram_id !== to.telegram_id)
      settings = {
        // Whole, because each bot profile inside it has a chat id of its own.
        ...omit(settings, ['telegram']),
        ...(to.telegram_id !== null && { telegram: { user_id: to.telegram_id, chat_id: to.telegram_id } }),
      };
    return settings;
  }
}

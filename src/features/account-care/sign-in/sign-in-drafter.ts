import { Injectable } from '@nestjs/common';
import { compact, difference, isEqual, sortBy, uniq } from 'es-toolkit';
import { CustomerChannels } from '../../../channels/customer-channels.js';
import { type Draft, NO_EFFECTS } from '../../../plan/index.js';
import { AccountRepository } from '../../../shm/api/account.repository.js';
import { ADMIN_GID, ClientRepository, matchTelegramIds } from '../../../shm/api/client.repository.js';
import { createClientSubject } from '../../../shm/domain/subjects.js';
import { ToolError } from '../../../toolkit/index.js';
import { type Contact, listContacts } from '../../messaging/recipients/contacts.js';
import { SignInReader, type SignInRecords } from './sign-in-reader.js';
import {
  listSignInNames,
  parseSignInValue,
  replaceEmail,
  replaceLogin,
  replaceTelegram,
  type SignInAction,
  type SignInChange,
  type SignInState,
} from './sign-in-state.js';

/** The payload lists the old contacts, in the order in which the notice tries them. */
export type SignInDraft = Draft<SignInChange, Contact[]>;

const MAX_CONFLICT_ROWS = 20;

@Injectable()
export class SignInDrafter {
  constructor(
    private readonly channels: CustomerChannels,
    private readonly reader: SignInReader,
    private readonly clients: ClientRepository,
    private readonly accounts: AccountRepository,
  ) {}

  async draftEdit(userId: number, action: SignInAction, text: string): Promise<SignInDraft> {
    const value = parseSignInValue(action, text);
    const records = await this.reader.readRecords(userId);
    const { state, client } = records;
    const telegram = client.settings?.telegram;
    const replacements = {
      set_email: () => replaceEmail(state, value),
      set_login: () => replaceLogin(state, value),
      set_telegram: () =>
        replaceTelegram(state, Number(value), telegram?.username ?? telegram?.login ?? null),
    };
    return this.draftState(records, action, replacements[action]());
  }

  /** Also after a partial write, but not over a value that someone has set since. */
  async draftUndo({ action, userId, from, to }: SignInChange): Promise<SignInDraft> {
    const records = await this.reader.readRecords(userId);
    if (difference(listValues(records.state), [...listValues(from), ...listValues(to)]).length > 0)
      throw new ToolError(
        'not_reversible',
        `A login or contact of shm_user_id=${userId} has changed again since`,
      );
    return this.draftState(records, action, from);
  }

  private async draftState(
    { client, accounts, state }: SignInRecords,
    action: SignInAction,
    to: SignInState,
  ): Promise<SignInDraft> {
    const userId = client.user_id;
    if (isEqual(state, to))
      throw new ToolError('no_change', `No change: shm_user_id=${userId} already has that value`);
    const [profile] = await Promise.all([
      this.clients.findProfile(userId),
      this.rejectConflicts(userId, difference(listValues(to), listValues(state))),
    ]);
    if (profile?.gid === ADMIN_GID)
      throw new ToolError('precondition_failed', `shm_user_id=${userId} is an administrator; edit it in SHM`);

    const replacedChannel = action === 'set_email' ? 'email' : 'telegram';
    const contacts = sortBy(
      listContacts(client, accounts).filter(({ channel }) => this.channels[channel]),
      [({ channel }) => Number(channel !== replacedChannel)],
    );
    const channels = contacts.map(({ channel }) => channel);
    const subject = createClientSubject(client);
    const description =
      'It hands the account to whoever holds the new login or contact, and no undo takes back what they see or do.';
    return {
      target: { system: 'shm', id: userId },
      subjects: [subject],
      effects: {
        ...NO_EFFECTS,
        irreversible: [{ subject, description }],
        messageSent:
          contacts.length > 0
            ? [{ subject, description: 'The old contact is told.', externalLinks: [] }]
            : [],
      },
      locks: [`shm:client:${userId}`],
      before: state,
      after: to,
      preconditions: { state, channels },
      sideEffects: [describeNotice(action, channels), ...describeSignInEffects(state, to)],
      undo: {
        possible: true,
        note: "Undoing restores the old logins and contacts, but not an address's verification or a removed account's own password.",
      },
      change: { action, userId, from: state, to },
      payload: contacts,
    };
  }

  /** SHM checks only some of these, and responds to a conflict with HTTP 200. */
  private async rejectConflicts(userId: number, values: string[]): Promise<void> {
    if (values.length === 0) return;
    const telegramIds = values.flatMap((value) => Number(/^@(\d+)$/.exec(value)?.[1]) || []);
    const [clients, accounts] = await Promise.all([
      this.clients.listAllMatchingAny([
        { login: values },
        { login2: values },
        { 'settings.email': values },
        ...(telegramIds.length > 0 ? matchTelegramIds(telegramIds) : []),
      ]),
      this.accounts.listLogins({ login: [...values, ...telegramIds.map(String)] }, MAX_CONFLICT_ROWS),
    ]);
    const owner = [...clients, ...accounts.rows].find(({ user_id }) => user_id !== userId);
    if (owner)
      throw new ToolError(
        'precondition_failed',
        `The new value belongs to another client: shm_user_id=${owner.user_id}`,
        {
          remedy:
            'A bot registers whoever starts it. If that client is such a duplicate, delete it in SHM first.',
        },
      );
  }
}

function listValues(state: SignInState): string[] {
  const { login, email, telegram_id } = state;
  return uniq(compact([login, email, telegram_id && `@${telegram_id}`, ...listSignInNames(state)]));
}

function describeNotice(action: SignInAction, channels: Contact['channel'][]): string {
  if (channels.length === 0)
    return 'The old contact cannot be told: SHM stores no usable contact for a configured channel.';
  const notice = `A notice goes to the old contact by ${channels.join(', else by ')}.`;
  const replacedChannel = { set_email: 'email', set_telegram: 'telegram', set_login: undefined }[action];
  return replacedChannel && replacedChannel !== channels[0]
    ? `No old ${replacedChannel} contact can be told. ${notice}`
    : notice;
}

function describeSignInEffects(from: SignInState, to: SignInState): string[] {
  const removedNames = difference(listSignInNames(from), listSignInNames(to));
  const addsEmailAccount = to.accounts?.some(
    (account) => account.type === 'email' && !from.accounts?.some((old) => isEqual(old, account)),
  );
  return compact([
    'Open sessions, the password and subscription links stay valid; subscription_reissue replaces a link.',
    removedNames.length > 0 && `Names that no longer sign in: ${removedNames.length}; see the diff.`,
    from.login !== to.login &&
      'SHM salted older password hashes with the login, so the client may have to reset the password.',
    addsEmailAccount && 'SHM mails the new address only once the client has verified it.',
  ]);
}

import { Injectable } from '@nestjs/common';
import * as z from 'zod';
import { CachedValue } from '../../upstream/cached-value.js';
import type { Page } from '../../upstream/page.js';
import { defineRoute } from '../../upstream/route.js';
import { mapNotFoundToNull, UpstreamError } from '../../upstream/upstream-error.js';
import type { Filter, Where } from './shm-filter.js';
import { defineTable, type RowOf } from './shm-table.js';
import { bit, numeric, text, withJsonParsing, withNullFallback } from './shm-values.js';
import { ShmClient } from './shm.client.js';

const KINDS = ['login', 'email', 'phone', 'telegram', 'token', 'oauth', 'max'] as const;

const accountKey = z.object({ user_id: numeric, type: text, login: text });

const ACCOUNTS = defineTable(
  'GET /admin/user/accounts',
  () =>
    accountKey
      .extend({
        primary: withNullFallback(bit),
        // The rest of `settings` can hold password hashes.
        settings: withNullFallback(
          withJsonParsing(
            z.object({ email: withNullFallback(z.object({ verified: withNullFallback(bit) })) }),
          ),
        ),
      })
      .transform(({ user_id, type, login, primary, settings }) => {
        const kind: (typeof KINDS)[number] | 'other' = KINDS.find((known) => type.includes(known)) ?? 'other';
        return {
          kind,
          type,
          user_id,
          // A token account's login is the token's hash.
          login: kind === 'token' ? null : login,
          email: kind === 'email' ? login : null,
          phone: kind === 'phone' ? login : null,
          telegram_id: kind === 'telegram' ? Number(login.replace('@', '')) || null : null,
          verified: settings?.email?.verified ?? null,
          primary,
        };
      }),
  (account) => (account.login === null ? account : `${account.type}:${account.login}`),
);

const LOGINS = defineTable(
  'GET /admin/user/accounts',
  () => accountKey,
  ({ type, login }) => `${type}:${login}`,
);

const ADD_ACCOUNT = defineRoute('PUT /admin/user/accounts', z.unknown(), 'writes');
const DELETE_ACCOUNT = defineRoute('DELETE /admin/user/accounts', z.unknown(), 'writes');

export const ACCOUNT_WRITES = [ADD_ACCOUNT, DELETE_ACCOUNT];

export interface AccountKey {
  type: string;
  login: string;
}

export type Account = RowOf<typeof ACCOUNTS>;

/** Where logins are stored: the accounts table from SHM 3, the client's row before. */
export type IdentitySchema = 'accounts' | 'legacy';

@Injectable()
export class AccountRepository {
  private readonly cachedSchema = new CachedValue<IdentitySchema>(async () => {
    const probe = await mapNotFoundToNull(
      this.shm.fetchPage(ACCOUNTS, { where: { user_id: 1 }, limit: 1 }),
      'route_absent',
    );
    return probe ? 'accounts' : 'legacy';
  });

  constructor(private readonly shm: ShmClient) {}

  getIdentitySchema(): Promise<IdentitySchema> {
    return this.cachedSchema.getValue();
  }

  /** Null on an SHM that has no accounts. */
  async findMatching(filter: Filter): Promise<Account[] | null> {
    return (await this.getIdentitySchema()) === 'accounts' ? this.shm.listAllRows(ACCOUNTS, filter) : null;
  }

  /** Empty on an SHM that has no accounts. */
  async listLogins(where: Where, limit: number): Promise<Page<RowOf<typeof LOGINS>>> {
    if ((await this.getIdentitySchema()) === 'legacy') return { rows: [], total: 0 };
    return this.shm.listRows(LOGINS, { where, limit });
  }

  listByClientIds(userIds: readonly number[]): Promise<Account[] | null> {
    return userIds.length > 0 ? this.findMatching({ where: { user_id: userIds } }) : Promise.resolve([]);
  }

  async addAccount(userId: number, account: AccountKey): Promise<void> {
    try {
      await this.shm.call(ADD_ACCOUNT, { body: { user_id: userId, ...account } });
    } catch (error) {
      // SHM stores a Telegram account and then returns 409, because its lookup does not find that type.
      if (!(error instanceof UpstreamError && error.failure.status === 409)) throw error;
    }
  }

  /** SHM also empties the client's `login`, whichever account is deleted. */
  async deleteAccount(userId: number, account: AccountKey): Promise<void> {
    const sendDelete = async (key: AccountKey): Promise<void> => {
      await this.shm.call(DELETE_ACCOUNT, { query: { user_id: userId, ...key } });
    };
    if (account.type !== 'telegram') return sendDelete(account);
    // The route returns 404 unless its lookup finds a login or email account of that name.
    const temporaryAccount = { type: 'login', login: account.login };
    await this.addAccount(userId, temporaryAccount);
    try {
      await sendDelete(account);
    } finally {
      await sendDelete(temporaryAccount);
    }
  }
}

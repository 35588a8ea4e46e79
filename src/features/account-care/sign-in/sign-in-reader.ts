import { Injectable } from '@nestjs/common';
import { type Account, AccountRepository } from '../../../shm/api/account.repository.js';
import { type Client, ClientRepository } from '../../../shm/api/client.repository.js';
import { ToolError } from '../../../toolkit/index.js';
import { type SignInState, sortAccounts } from './sign-in-state.js';

const EDITED_ACCOUNT_TYPES = ['login', 'email', 'telegram'];

export interface SignInRecords {
  client: Client;
  accounts: Account[] | null;
  state: SignInState;
}

@Injectable()
export class SignInReader {
  constructor(
    private readonly clients: ClientRepository,
    private readonly accounts: AccountRepository,
  ) {}

  async readRecords(userId: number): Promise<SignInRecords> {
    const [client, accounts] = await Promise.all([
      this.clients.findById(userId, { fresh: true }),
      this.accounts.listByClientIds([userId]),
    ]);
    if (!client) throw new ToolError('target_not_found', `There is no such client: shm_user_id=${userId}`);
    const { login, login2, settings } = client;
    const state = {
      login: login ?? '',
      login2: accounts ? null : (login2 ?? null),
      email: accounts ? null : (settings?.email ?? null),
      telegram_id: settings?.telegram?.user_id ?? settings?.telegram?.chat_id ?? null,
      accounts:
        accounts &&
        sortAccounts(
          accounts.flatMap(({ type, login }) =>
            login && EDITED_ACCOUNT_TYPES.includes(type) ? { type, login } : [],
          ),
        ),
    };
    return { client, accounts, state };
  }
}

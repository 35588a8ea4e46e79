import { Injectable } from '@nestjs/common';
import { Settings } from '../../../settings/settings.js';
import { AccountRepository } from '../../../shm/api/account.repository.js';
import { ClientRepository } from '../../../shm/api/client.repository.js';
import { OwnAccountFinder } from '../link/own-account-finder.js';
import type { Identification } from './identification.js';
import type { Identifier } from '../../../shm/domain/identifiers/identifier.js';
import { listMarzbanUsernames } from '../../../shm/domain/identifiers/marzban-token.js';
import {
  matchesAccount,
  classifyAccountMatch,
  classifyClientMatch,
} from '../../../shm/domain/identifiers/match-type.js';

/** For a customer-scoped bot: compares the identifier with that customer's records, without a search. */
@Injectable()
export class ScopedLookup {
  constructor(
    private readonly settings: Settings,
    private readonly clients: ClientRepository,
    private readonly accounts: AccountRepository,
    private readonly ownAccountFinder: OwnAccountFinder,
  ) {}

  async identifyClient(clientId: number, identifier: Identifier): Promise<Identification> {
    const client = await this.clients.findById(clientId);
    const matchedBy =
      client && (classifyClientMatch(client, identifier) ?? (await this.matchAccounts(clientId, identifier)));
    const matches = client && matchedBy ? [{ client, matchedBy }] : [];
    const panel = this.settings.hasBackend('remna')
      ? { matches: [], ownerIds: [], paths: [], complete: true }
      : null;
    // `text` is cleared because it can be a subscription's secret id.
    return { identifier: { ...identifier, text: '' }, matches, total: matches.length, panel, complete: true };
  }

  private async matchAccounts(
    clientId: number,
    identifier: Identifier,
  ): Promise<Identification['matches'][number]['matchedBy']> {
    const [logins, panelAccounts] = await Promise.all([
      this.accounts.listByClientIds([clientId]),
      this.ownAccountFinder.listOwnAccounts(clientId),
    ]);
    const login = logins?.find((account) => matchesAccount(account, identifier));
    if (login) return classifyAccountMatch(login);
    const hasPanelMatch = panelAccounts.some(
      ({ account }) =>
        identifier.shortUuids.includes(account.shortUuid) ||
        identifier.shortUuids.flatMap(listMarzbanUsernames).includes(account.username) ||
        account.username.toLowerCase() === identifier.username?.toLowerCase(),
    );
    return hasPanelMatch ? 'panel_account' : null;
  }
}

import { Injectable } from '@nestjs/common';
import { compact } from 'es-toolkit';
import { AccountRepository } from '../../api/account.repository.js';
import { ANY_BLOCK_STATE, ClientRepository, matchTelegramIds } from '../../api/client.repository.js';
import { type Condition, matchSubstrings, matchIgnoringCase, type Where } from '../../api/shm-filter.js';
import type { Page } from '../../../upstream/page.js';
import type { Identifier } from './identifier.js';
import { type ClientMatch, matchesAccount, classifyAccountMatch, classifyClientMatch } from './match-type.js';
import { matchFullName } from './name-conditions.js';
import type { Phone } from './phone.js';

const MAX_EXACT_MATCHES = 500;
const MAX_SIMILAR_CLIENTS = 25;
const MIN_FRAGMENT_LENGTH = 3;

/** Searches SHM clients, including blocked ones, by every identifier that SHM stores. */
@Injectable()
export class ShmLookup {
  constructor(
    private readonly clients: ClientRepository,
    private readonly accounts: AccountRepository,
  ) {}

  /** `scopeClientId` restricts a search to one client. */
  async searchClientRows(identifier: Identifier, scopeClientId?: number): Promise<Page<ClientMatch>> {
    const conditions = buildConditions(identifier);
    if (conditions.length === 0) return { rows: [], total: 0 };
    const where = { user_id: scopeClientId, block: ANY_BLOCK_STATE };
    const { rows, total } = await this.clients.listMatchingAny(
      conditions,
      { limit: MAX_EXACT_MATCHES },
      where,
    );
    const matches = rows
      .map((client) => ({ client, matchedBy: classifyClientMatch(client, identifier) }))
      .filter(({ matchedBy }) => matchedBy);
    return { rows: matches, total: total - rows.length + matches.length };
  }

  /** SHM 3 keeps emails, phones and Telegram ids in a table of their own. */
  async searchAccounts(identifier: Identifier, scopeClientId?: number): Promise<ClientMatch[]> {
    const { logins, number, phone } = identifier;
    const accountLogins = [...logins, ...(number ? [`${number}`, `@${number}`] : [])];
    const anyOf = compact([
      accountLogins.length > 0 && { login: accountLogins },
      phone && { type: 'phone', login: buildPhoneCondition(phone) },
    ]);
    if (anyOf.length === 0) return [];
    const candidates = (await this.accounts.findMatching({ where: { user_id: scopeClientId }, anyOf })) ?? [];
    const accounts = candidates.filter((account) => matchesAccount(account, identifier));
    const owners = await this.clients.listByIds(accounts.map(({ user_id }) => user_id));
    return owners.map((client) => ({
      client,
      matchedBy: classifyAccountMatch(accounts.find(({ user_id }) => user_id === client.user_id)),
    }));
  }

  async searchSimilarClients({ text, number }: Identifier): Promise<Page<ClientMatch>> {
    // A substring of a numeric id is not a meaningful match.
    if (text.length < MIN_FRAGMENT_LENGTH || number) return { rows: [], total: 0 };
    const fragment = matchSubstrings(text);
    const anyOf = [{ login: fragment }, { login2: fragment }, { phone: fragment }, ...matchFullName(text)];
    const { rows, total } = await this.clients.listMatchingAny(anyOf, { limit: MAX_SIMILAR_CLIENTS });
    return { rows: rows.map((client) => ({ client, matchedBy: null })), total };
  }
}

/** Phones are stored as typed, with any punctuation between the digits. */
function buildPhoneCondition({ suffix }: Phone): Condition {
  return matchSubstrings(...suffix.split(''));
}

function buildConditions({ logins, clientId, number, email, phone, telegramName }: Identifier): Where[] {
  return [
    ...(logins.length > 0 ? [{ login: logins }, { login2: logins }] : []),
    ...(clientId ? [{ user_id: clientId }] : []),
    ...(number ? matchTelegramIds([number]) : []),
    ...(email ? [{ 'settings.email': matchIgnoringCase(email) }] : []),
    ...(phone ? [{ phone: buildPhoneCondition(phone) }] : []),
    ...(telegramName
      ? ['username', 'login'].map((field) => ({
          [`settings.telegram.${field}`]: matchIgnoringCase(telegramName),
        }))
      : []),
  ];
}

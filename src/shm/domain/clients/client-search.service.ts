import { Injectable } from '@nestjs/common';
import { escapeRegExp, uniq } from 'es-toolkit';
import * as z from 'zod';
import { markPageable, PAGING, type ReadContext, toPaging } from '../../../toolkit/index.js';
import type { PageRequest } from '../../../upstream/page.js';
import { AccountRepository } from '../../api/account.repository.js';
import { ClientRepository, matchTelegramIds } from '../../api/client.repository.js';
import { matchSubstrings, type Where } from '../../api/shm-filter.js';
import { type Identifier, parseIdentifier } from '../identifiers/identifier.js';
import { matchFullName } from '../identifiers/name-conditions.js';
import { ShmLookup } from '../identifiers/shm-lookup.js';
import { CLIENT_SUMMARY, toClientSummary } from './client-summary.js';

export const CLIENT_MATCHES = z.lazy(() =>
  PAGING.unwrap().extend({ matches: markPageable(z.array(CLIENT_SUMMARY)) }),
);

export type ClientMatches = z.infer<typeof CLIENT_MATCHES>;

export interface ClientSearchQuery extends PageRequest {
  text: string;
  includeBlocked: boolean;
}

/** The `user_id` values of the matching logins must fit in one URL. */
const MAX_LOGINS = 400;

/** Replaces SHM's own search, which omits blocked clients and matches secrets inside `settings`. */
@Injectable()
export class ClientSearchService {
  constructor(
    private readonly clients: ClientRepository,
    private readonly accounts: AccountRepository,
    private readonly lookup: ShmLookup,
  ) {}

  async searchClients(
    context: ReadContext,
    { text, includeBlocked, ...pageRequest }: ClientSearchQuery,
  ): Promise<ClientMatches> {
    const identifier = await parseIdentifier(text);
    if (!identifier.text && identifier.shortUuids.length > 0)
      context.addWarning(
        'search_incomplete',
        'SHM is not searched by subscription link or id. Pass it to client_resolve.',
      );
    const fragment = identifier.text || text;
    const ownerConditions = await Promise.all([
      this.matchLoginOwners(context, fragment),
      this.matchExactOwners(context, identifier),
    ]);
    const anyOf = [...buildConditions(fragment, identifier), ...ownerConditions.flat()];
    const where = { user_id: context.customer?.clientId, block: includeBlocked ? [0, 1] : [0] };
    const [page] = await Promise.all([
      this.clients.listMatchingAny(anyOf, pageRequest, where),
      includeBlocked ? undefined : this.warnBlockedMatches(context, anyOf),
    ]);
    const accounts = await context.readSource(
      'emails and phones',
      this.accounts.listByClientIds(page.rows.map(({ user_id }) => user_id)),
    );
    return {
      ...toPaging(page, pageRequest),
      matches: page.rows.map((client) => toClientSummary(client, accounts.value)),
    };
  }

  private async matchLoginOwners(context: ReadContext, text: string): Promise<Where[]> {
    const where = { user_id: context.customer?.clientId, login: matchSubstrings(text) };
    const { rows, total } = await this.accounts.listLogins(where, MAX_LOGINS);
    if (rows.length !== total)
      context.addWarning(
        'search_incomplete',
        `Over ${MAX_LOGINS} logins match, so clients may be missing. Pass a longer text.`,
      );
    // The login of a token account is the token's hash.
    const ownerIds = uniq(rows.filter(({ type }) => !type.includes('token')).map((row) => row.user_id));
    return ownerIds.length > 0 ? [{ user_id: ownerIds }] : [];
  }

  /** A phone in another notation, or a Telegram id after a label or `@`, is not a substring of the stored value. */
  private async matchExactOwners({ customer }: ReadContext, identifier: Identifier): Promise<Where[]> {
    const { text, number, phone } = identifier;
    if (!phone && (!number || text === String(number))) return [];
    const [{ rows }, accountMatches] = await Promise.all([
      this.lookup.searchClientRows(identifier, customer?.clientId),
      this.lookup.searchAccounts(identifier, customer?.clientId),
    ]);
    const ownerIds = uniq([...rows, ...accountMatches].map(({ client }) => client.user_id));
    return ownerIds.length > 0 ? [{ user_id: ownerIds }] : [];
  }

  private async warnBlockedMatches(context: ReadContext, anyOf: Where[]): Promise<void> {
    const where = { user_id: context.customer?.clientId, block: [1] };
    const { value } = await context.readSource(
      'whether blocked clients match',
      this.clients.listMatchingAny(anyOf, { limit: 1 }, where),
    );
    if (value?.total)
      context.addWarning(
        'blocked_hidden',
        `Blocked clients that match: ${value.total}. Pass include_blocked to see them.`,
      );
  }
}

function buildConditions(fragment: string, { clientId, number }: Identifier): Where[] {
  const inColumn = matchSubstrings(fragment);
  // LIKE is case-sensitive inside a JSON column.
  const matchInSettings = (substring: string): Where[string] => ({
    ...matchSubstrings(substring),
    wire: { '-regexp': `(?i)${escapeRegExp(substring)}` },
  });
  const telegramName = matchInSettings(fragment.replace(/^@(?=.)/, ''));
  return [
    ...['login', 'login2', 'phone'].map((column) => ({ [column]: inColumn })),
    ...matchFullName(fragment),
    { 'settings.email': matchInSettings(fragment) },
    { 'settings.telegram.username': telegramName },
    { 'settings.telegram.login': telegramName },
    ...(clientId ? [{ user_id: clientId }] : []),
    ...(number ? matchTelegramIds([number]) : []),
  ];
}

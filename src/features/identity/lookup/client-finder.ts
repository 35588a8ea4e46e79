import { Injectable } from '@nestjs/common';
import { uniqBy } from 'es-toolkit';
import { Settings } from '../../../settings/settings.js';
import { type Client, ClientRepository } from '../../../shm/api/client.repository.js';
import { type ReadContext, ToolError } from '../../../toolkit/index.js';
import type { Identification } from './identification.js';
import { isEmptyIdentifier, parseIdentifier } from '../../../shm/domain/identifiers/identifier.js';
import type { ClientMatch } from '../../../shm/domain/identifiers/match-type.js';
import { ScopedLookup } from './scoped-lookup.js';
import { PanelLookup } from './panel-lookup.js';
import { ShmLookup } from '../../../shm/domain/identifiers/shm-lookup.js';

const SHM_MATCHES_LABEL = 'matches in SHM';

@Injectable()
export class ClientFinder {
  constructor(
    private readonly settings: Settings,
    private readonly shmLookup: ShmLookup,
    private readonly panelLookup: PanelLookup,
    private readonly scopedLookup: ScopedLookup,
    private readonly clients: ClientRepository,
  ) {}

  async identifyClient(context: ReadContext, query: string): Promise<Identification> {
    const identifier = await parseIdentifier(query);
    if (isEmptyIdentifier(identifier)) {
      throw new ToolError(
        'invalid_input',
        'query contains no identifier; a link must be the subscription link, with its id in the path',
      );
    }

    if (context.customer) return this.scopedLookup.identifyClient(context.customer.clientId ?? 0, identifier);

    const [rowMatches, accountMatches, panel] = await Promise.all([
      context.readSource(SHM_MATCHES_LABEL, this.shmLookup.searchClientRows(identifier)),
      context.readSource(SHM_MATCHES_LABEL, this.shmLookup.searchAccounts(identifier)),
      this.settings.hasBackend('remna') ? this.panelLookup.findMatches(context, identifier) : null,
    ]);
    const directMatches = [...(rowMatches.value?.rows ?? []), ...(accountMatches.value ?? [])];
    const extraOwnerIds = (panel?.ownerIds ?? []).filter(
      (id) => !directMatches.some(({ client }) => client.user_id === id),
    );
    const owners = await context.readSource(SHM_MATCHES_LABEL, this.clients.listByIds(extraOwnerIds));

    const panelOwnerMatches = (owners.value ?? []).map((client): ClientMatch => ({
      client,
      matchedBy: 'panel_account',
    }));
    const matches = uniqBy([...directMatches, ...panelOwnerMatches], ({ client }) => client.user_id);
    matches.sort((a, b) => Number(b.matchedBy === 'shm_user_id') - Number(a.matchedBy === 'shm_user_id'));
    const unlistedCount = rowMatches.ok ? rowMatches.value.total - rowMatches.value.rows.length : 0;
    const complete = rowMatches.ok && accountMatches.ok && owners.ok && (panel?.complete ?? true);
    const identification = { identifier, matches, total: matches.length + unlistedCount, panel, complete };
    return matches.length > 0 || panel?.matches.length || !rowMatches.ok
      ? identification
      : this.addSimilarClients(context, identification);
  }

  /** An indexed lookup by login. Only `identifyClient` establishes that no other client matches. */
  async findClientByLogin(query: string): Promise<Client | undefined> {
    const { number, email } = await parseIdentifier(query);
    const login = email ?? (number ? `@${number}` : undefined);
    return login
      ? (await this.clients.listMatchingAny([{ login }, { login2: login }], { limit: 1 })).rows[0]
      : undefined;
  }

  private async addSimilarClients(
    context: ReadContext,
    identification: Identification,
  ): Promise<Identification> {
    const similar = await context.readSource(
      'similar clients',
      this.shmLookup.searchSimilarClients(identification.identifier),
    );
    return similar.ok
      ? { ...identification, matches: similar.value.rows, total: similar.value.total }
      : { ...identification, complete: false };
  }
}

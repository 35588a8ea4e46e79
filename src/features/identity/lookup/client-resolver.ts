import { Injectable } from '@nestjs/common';
import { uniq, uniqBy } from 'es-toolkit';
import { AccountRepository } from '../../../shm/api/account.repository.js';
import { ServiceRepository } from '../../../shm/api/service.repository.js';
import { toClientSummary } from '../../../shm/domain/clients/client-summary.js';
import type { NextCall, ReadContext } from '../../../toolkit/index.js';
import { ServiceLinkResolver } from '../link/service-link-resolver.js';
import { ClientFinder } from './client-finder.js';
import type { ClientResolution } from './client-resolution.schema.js';
import type { Identification } from './identification.js';
import type { PanelMatch } from './panel-lookup.js';

const MAX_CLIENTS_WITH_ACCOUNTS = 10;

/** Lists the clients that match an identifier, with their panel accounts. */
@Injectable()
export class ClientResolver {
  constructor(
    private readonly finder: ClientFinder,
    private readonly accounts: AccountRepository,
    private readonly services: ServiceRepository,
    private readonly links: ServiceLinkResolver,
  ) {}

  async resolveClient(context: ReadContext, query: string): Promise<ClientResolution> {
    const identification = await this.finder.identifyClient(context, query);
    const userIds = identification.matches.map(({ client }) => client.user_id);
    const exactIds = identification.matches
      .filter(({ matchedBy }) => matchedBy)
      .map(({ client }) => client.user_id);
    const [schema, accounts, linkedAccounts] = await Promise.all([
      context.readSource('matches in SHM', this.accounts.getIdentitySchema()),
      context.readSource('emails and phones', this.accounts.listByClientIds(userIds)),
      identification.panel && this.findLinkedAccounts(context, exactIds),
    ]);
    const panelMatches = uniqBy(
      [...(identification.panel?.matches ?? []), ...(linkedAccounts?.matches ?? [])],
      ({ account }) => account.id,
    );
    const isPanelComplete = identification.complete && linkedAccounts?.complete;
    warnOfIncompleteResult(context, identification, panelMatches.length);

    return {
      query: getDisclosableQuery(identification),
      identity: {
        schema: schema.value ?? 'unknown',
        enriched: schema.value === 'accounts' && accounts.ok,
        exact_match_types: uniq(identification.matches.flatMap(({ matchedBy }) => matchedBy ?? [])),
      },
      shm: {
        count: identification.complete ? identification.total : null,
        matches: identification.matches.map(({ client, matchedBy }) => ({
          ...toClientSummary(client, schema.value === 'accounts' ? accounts.value : null),
          matchedBy,
          exact: matchedBy !== null,
        })),
      },
      remna: {
        count: isPanelComplete ? panelMatches.length : null,
        ambiguous: panelMatches.length > 1 || (isPanelComplete ? false : null),
        matches: panelMatches.map(({ account: { id, username, telegramId, status }, ...link }) => ({
          id,
          username,
          telegramId,
          status,
          ...link,
        })),
        paths: identification.panel && [
          ...identification.panel.paths,
          {
            path: 'service',
            tried: exactIds.length > 0,
            found: linkedAccounts?.complete ? linkedAccounts.matches.length : null,
          },
        ],
      },
      next: exactIds.length === 1 ? [createOverviewCall(exactIds[0])] : [],
    };
  }

  private async findLinkedAccounts(
    context: ReadContext,
    userIds: number[],
  ): Promise<{ matches: PanelMatch[]; complete: boolean }> {
    const selectedIds = userIds.slice(0, MAX_CLIENTS_WITH_ACCOUNTS);
    if (selectedIds.length < userIds.length)
      context.addWarning(
        'panel_lookup_capped',
        `Panel accounts are listed for the first ${selectedIds.length} clients.`,
      );
    const services = await context.readSource(
      'panel accounts',
      Promise.all(selectedIds.map((id) => this.services.listByClientId(id))),
    );
    const links = await this.links.resolveLinks(context, services.value?.flat() ?? []);
    return {
      matches: links.flatMap(({ service, accounts = [] }) =>
        accounts.map((account): PanelMatch => ({
          account,
          via: 'service',
          user_service_id: service.user_service_id,
          shm_user_id: service.user_id,
        })),
      ),
      complete:
        services.ok && selectedIds.length === userIds.length && links.every(({ accounts }) => accounts),
    };
  }
}

/** A subscription link, or its id alone, is a secret. */
function getDisclosableQuery({ identifier, panel }: Identification): string | null {
  return panel?.matches.some(({ via }) => via === 'subscription_link') ? null : identifier.text || null;
}

function createOverviewCall(userId: number | undefined): NextCall {
  return {
    tool: 'client_overview',
    arguments: { shm_user_id: userId },
    why: 'See services, payments and devices',
  };
}

function warnOfIncompleteResult(
  context: ReadContext,
  { matches, total, panel, complete }: Identification,
  panelMatchCount: number,
): void {
  if (!complete)
    context.addWarning(
      'identity_partial',
      'Not every source could be searched, so there may be other matches.',
    );
  if (total > matches.length)
    context.addWarning(
      'truncated',
      `${total} clients match and ${matches.length} are listed. Use a more exact identifier.`,
    );
  if (!panel)
    context.addWarning(
      'remna_absent',
      'No panel is configured, so panel names and subscription links find nothing.',
    );
  if (panelMatchCount > 1)
    context.addWarning(
      'remna_ambiguous_identifier',
      'Several panel accounts match; each is listed with its service.',
    );
}

import { Injectable } from '@nestjs/common';
import { ReadModel } from '../../../read-model/index.js';
import { Settings } from '../../../settings/settings.js';
import type { ReadContext } from '../../../toolkit/index.js';
import { warnOfClientNaming } from '../../identity/link/naming-scheme.js';
import { PrefixResolver, warnOfUnverifiedPrefix } from '../../identity/link/prefix-resolver.js';
import { LiveMemberResolver } from './live-member-resolver.js';

const MAX_CONFIRMED_ACCOUNTS = 5000;

/** Which accounts belong to the service whose id is in their name. */
export interface AccountLinks {
  /** The current one first. */
  panelPrefixes: readonly string[];
  /** Those that are known to be followed by a service's id. */
  servicePrefixes: string[];
  /** Accounts with another prefix whose owner was confirmed live. */
  confirmedAccountIds: number[];
}

/** The read model links by name alone, which picks the wrong customer if the number is a client's id. */
@Injectable()
export class AccountLinkReader {
  constructor(
    private readonly settings: Settings,
    private readonly readModel: ReadModel,
    private readonly prefixResolver: PrefixResolver,
    private readonly liveMembers: LiveMemberResolver,
  ) {}

  /** Warns when accounts cannot be linked, since members then lack their account or their service. */
  async readAccountLinks(context: ReadContext): Promise<AccountLinks> {
    if (!this.settings.hasBackend('remna'))
      return { panelPrefixes: [], servicePrefixes: [], confirmedAccountIds: [] };
    const mapper = await this.prefixResolver.getUsernameMapper();
    const { verified, suggested } = await this.prefixResolver.verifyInPanel();
    if (!verified) warnOfUnverifiedPrefix(context, 'panel', suggested);
    if (mapper.disputedPrefix !== undefined) warnOfClientNaming(context, mapper.disputedPrefix);

    const { panelPrefixes } = mapper;
    const unknownPrefixes = panelPrefixes.filter((prefix) => mapper.getIdType(prefix) === 'unknown');
    return {
      panelPrefixes,
      servicePrefixes: panelPrefixes.filter((prefix) => mapper.getIdType(prefix) === 'service'),
      confirmedAccountIds:
        unknownPrefixes.length > 0 ? await this.confirmAccounts(unknownPrefixes, context) : [],
    };
  }

  private async confirmAccounts(prefixes: string[], context: ReadContext): Promise<number[]> {
    const { value: accounts } = await this.readModel.runQuery(
      { tables: ['accounts'], maxAgeMs: Infinity },
      context,
      (database) =>
        database
          .selectFrom('hq_read_accounts')
          .select(['name_prefix', 'named_service_id'])
          .where('name_prefix', 'in', prefixes)
          .limit(MAX_CONFIRMED_ACCOUNTS + 1)
          .execute(),
    );
    if (accounts.length <= MAX_CONFIRMED_ACCOUNTS)
      return this.liveMembers.listOwnedAccountIds(
        accounts.map((account) => `${account.name_prefix}${account.named_service_id}`),
      );
    context.addWarning(
      'owner_unconfirmed',
      `Over ${MAX_CONFIRMED_ACCOUNTS} accounts may be named after a service or a client, so they are linked to neither.`,
    );
    return [];
  }
}

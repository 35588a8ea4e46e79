import { Injectable } from '@nestjs/common';
import { chunk, uniq } from 'es-toolkit';
import type { PanelUser } from '../../../remna/api/panel-user.schema.js';
import { ServiceRepository } from '../../../shm/api/service.repository.js';
import { toAccountRecord } from './records.js';
import { NamingSchemeDetector } from './naming-scheme-detector.js';
import type { ServiceKey, UsernameMapper } from '../../../shm/domain/installation/username-mapper.js';
import { StoredLinkRepository } from './stored-link.repository.js';
import { isLinkTo } from './stored-link.js';

/** An account, and the service that it is named after, or one of the client that it is named after. */
export interface NameMatch {
  account: PanelUser;
  service: ServiceKey;
}

export const OWNERSHIP_ISSUES = {
  other_owner: "the account's description names another client",
  named_by_client: 'accounts with this prefix may be named after a client, and not a service',
  owner_unconfirmed: "only the name ties the account to the service, and its number is also a client's id",
  stored_link_differs: 'the stored link names another account',
  stored_link_unreadable: 'the stored link cannot be read',
  linked_by_other_service: "another service's stored link names the account",
} as const;

export type OwnershipIssue = keyof typeof OWNERSHIP_ISSUES;

/** By panel user id. An account that is absent passed the check. */
export type OwnershipIssues = Map<number, OwnershipIssue>;

/** Each account adds two LIKE patterns to a filter that must fit in a URL. */
const ACCOUNTS_PER_SEARCH = 25;

/** When the number in the name is also the client's own id, the account is theirs under either scheme. */
export function isDisclosable({ service }: NameMatch, issue: OwnershipIssue | undefined): boolean {
  return (
    issue === undefined || (issue === 'owner_unconfirmed' && service.user_id === service.user_service_id)
  );
}

export function matchByName(
  services: readonly ServiceKey[],
  accounts: readonly PanelUser[],
  mapper: UsernameMapper,
): NameMatch[] {
  return services.flatMap((service) =>
    mapper.selectAccounts(service, accounts).map((account) => ({ account, service })),
  );
}

/** Decides whether an account belongs to the service that its name suggests. */
@Injectable()
export class OwnershipVerifier {
  constructor(
    private readonly schemeDetector: NamingSchemeDetector,
    private readonly services: ServiceRepository,
    private readonly storedLinks: StoredLinkRepository,
  ) {}

  /** Uses only what customers cannot write, so passing it may authorise a write or a disclosure. */
  async checkNames(matches: readonly NameMatch[], mapper: UsernameMapper): Promise<OwnershipIssues> {
    const issues: OwnershipIssues = new Map();
    for (const match of matches) {
      const issue = await this.checkName(match, mapper);
      if (issue) issues.set(match.account.id, issue);
    }

    // A name is unambiguous when the client with that number has no other service.
    const unconfirmed = matches.filter(({ account }) => issues.get(account.id) === 'owner_unconfirmed');
    const candidateServices = await this.services.listByClientIds(
      unconfirmed.map(({ service }) => service.user_service_id),
    );
    const ambiguousIds = new Set(
      candidateServices
        .filter(({ user_id, user_service_id }) => user_id !== user_service_id)
        .map(({ user_id }) => user_id),
    );
    for (const { account, service } of unconfirmed)
      if (!ambiguousIds.has(service.user_service_id)) issues.delete(account.id);
    return issues;
  }

  /**
   * Stored links can only add issues. `searchScope` says whose links are searched for the account: those of the two
   * clients that its name suggests, by index, or everyone's, by a table scan.
   */
  async checkStoredLinks(
    matches: readonly NameMatch[],
    mapper: UsernameMapper,
    searchScope: 'suggested_clients' | 'all_clients',
  ): Promise<OwnershipIssues> {
    const issues: OwnershipIssues = new Map();
    for (const batch of chunk(matches, ACCOUNTS_PER_SEARCH)) {
      const services = batch.map(({ service }) => service);
      const clientIds = uniq(services.flatMap(({ user_id, user_service_id }) => [user_id, user_service_id]));
      const referencingServices = await this.storedLinks.findReferencingServices(
        batch.flatMap(({ account }) => [`"${account.username}"`, account.shortUuid]),
        searchScope === 'all_clients' ? undefined : clientIds,
      );
      const ownIds = new Set(services.map(({ user_service_id }) => user_service_id));
      const linkOwners = [
        ...services,
        ...referencingServices.filter(({ user_service_id }) => !ownIds.has(user_service_id)),
      ];
      const links = await this.storedLinks.readLinks(linkOwners);

      for (const [index, { account, service }] of batch.entries()) {
        const ownLink = links[index];
        const isLinkedElsewhere = linkOwners.some((owner, ownerIndex) => {
          const link = links[ownerIndex];
          return (
            link && isLinkTo(link, account) && !mapper.listAllUsernames(owner).includes(account.username)
          );
        });
        if (ownLink === undefined) issues.set(account.id, 'stored_link_unreadable');
        // A link from before a change of prefix still names the same service.
        else if (ownLink?.username && !mapper.listAllUsernames(service).includes(ownLink.username))
          issues.set(account.id, 'stored_link_differs');
        else if (isLinkedElsewhere) issues.set(account.id, 'linked_by_other_service');
      }
    }
    return issues;
  }

  private async checkName(
    { account, service }: NameMatch,
    mapper: UsernameMapper,
  ): Promise<OwnershipIssue | undefined> {
    const prefix = mapper.getPrefix(account.username);
    if (prefix === undefined) return 'owner_unconfirmed';
    const idType = mapper.getIdType(prefix);
    if (idType === 'disputed') return 'named_by_client';
    const { ownerHint } = toAccountRecord(account);
    if (idType === 'client')
      return (await this.isOwnHint(ownerHint, service.user_id)) ? undefined : 'other_owner';
    const { hasClientIdHints } = await this.schemeDetector.getScheme(prefix);
    // The name's own number after `US_ID` fits both schemes, and confirms neither.
    if (ownerHint === service.user_service_id) {
      if (hasClientIdHints && ownerHint !== service.user_id) return 'other_owner';
    } else if (ownerHint !== undefined) {
      return ownerHint === service.user_id ? undefined : 'other_owner';
    }
    return idType === 'service' ? undefined : 'owner_unconfirmed';
  }

  /** Some templates write a service's id after `US_ID`. */
  private async isOwnHint(ownerHint: number | undefined, userId: number): Promise<boolean> {
    if (ownerHint === undefined || ownerHint === userId) return true;
    const services = await this.services.listByClientId(userId);
    return services.some(({ user_service_id }) => user_service_id === ownerHint);
  }
}

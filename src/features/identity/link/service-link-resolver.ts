import { Injectable } from '@nestjs/common';
import type { PanelUser } from '../../../remna/api/panel-user.schema.js';
import { PanelUserRepository } from '../../../remna/api/panel-user.repository.js';
import type { ServiceState } from '../../../shm/api/service.repository.js';
import type { CategoryRules } from '../../../shm/domain/installation/category-rules.js';
import type { ReadContext } from '../../../toolkit/index.js';
import { CategoryClassifier } from './category-classifier.js';
import { warnOfClientNaming } from './naming-scheme.js';
import { type UsernameMapper, splitName } from '../../../shm/domain/installation/username-mapper.js';
import {
  isDisclosable,
  matchByName,
  OWNERSHIP_ISSUES,
  type OwnershipIssues,
  OwnershipVerifier,
} from './ownership-verifier.js';
import { PrefixResolver, warnOfUnverifiedPrefix } from './prefix-resolver.js';
import { isLinkTo, type StoredLink } from './stored-link.js';
import { type ServiceStorage, StoredLinkRepository } from './stored-link.repository.js';

export interface ServiceLink<S extends ServiceState = ServiceState> {
  service: S;
  expectedUsername: string | null;
  storageName: string | null;
  /** Undefined when it could not be read. */
  storage: ServiceStorage | undefined;
  /** Null when there is none, and undefined when that is not known. */
  storedLink: StoredLink | null | undefined;
  /** The one in use first. Empty when there is none, and undefined when that is not known. */
  accounts: PanelUser[] | undefined;
  /** Whether all of `accounts` are proven to be the service's. Otherwise no write may be based on them. */
  isOwnerConfirmed: boolean;
  /** Whether the account in use is named by client, and so is shared with the client's other services. */
  isShared: boolean;
}

interface Candidates {
  users: PanelUser[];
  issues: OwnershipIssues;
  mapper: UsernameMapper;
  categories: CategoryRules;
}

const ACCOUNTS_LABEL = 'panel accounts';
const STORAGE_LABEL = 'stored links';

/** Resolves services to their panel users. It reports an account as absent only when that is proven. */
@Injectable()
export class ServiceLinkResolver {
  constructor(
    private readonly prefixResolver: PrefixResolver,
    private readonly storedLinks: StoredLinkRepository,
    private readonly panelUsers: PanelUserRepository,
    private readonly ownership: OwnershipVerifier,
    private readonly categoryClassifier: CategoryClassifier,
  ) {}

  async resolveLinks<S extends ServiceState>(
    context: ReadContext,
    services: readonly S[],
  ): Promise<ServiceLink<S>[]> {
    if (services.length === 0) return [];
    const [{ value: named }, { value: keys }, storages] = await Promise.all([
      context.readSource(ACCOUNTS_LABEL, this.readNamedAccounts(services)),
      context.readSource(STORAGE_LABEL, this.storedLinks.getStorageKeys()),
      Promise.all(services.map((service) => this.readStorage(context, service))),
    ]);
    const candidates = named && (await this.addStoredNames(context, named, storages));

    return Promise.all(
      services.map(async (service, index) => {
        const accounts =
          candidates && (await this.findAccounts(context, service, storages[index]?.link, candidates));
        const username = accounts?.[0]?.username ?? '';
        const isShared = named?.mapper.isShared(username) ?? false;
        const storage = isShared ? await this.readStorage(context, service, username) : storages[index];
        const isConfirmed = (account: PanelUser): boolean =>
          named?.mapper.getPrefix(account.username) !== undefined && !named.issues.has(account.id);
        return {
          service,
          expectedUsername: named?.mapper.getExpectedUsername(service) ?? null,
          storageName: storage?.linkRows[0]?.name ?? keys?.getDefaultName(service.user_service_id) ?? null,
          storage,
          storedLink: storage?.link,
          accounts,
          isOwnerConfirmed: accounts?.every(isConfirmed) ?? false,
          isShared,
        };
      }),
    );
  }

  private async readNamedAccounts(services: readonly ServiceState[]): Promise<Candidates> {
    const mapper = await this.prefixResolver.getUsernameMapper();
    const [users, categories] = await Promise.all([
      this.panelUsers.findByUsernames(services.flatMap((service) => mapper.listAllUsernames(service))),
      this.categoryClassifier.getRules(
        mapper.hasSharedAccounts ? services.map(({ category }) => category) : [],
      ),
    ]);
    const issues = await this.ownership.checkNames(matchByName(services, users, mapper), mapper);
    return { users, issues, mapper, categories };
  }

  /** The stored id is not used: after a deletion or a reinstall it can be someone else's. A name cannot change. */
  private async addStoredNames(
    context: ReadContext,
    named: Candidates,
    storages: (ServiceStorage | undefined)[],
  ): Promise<Candidates | undefined> {
    const storedNames = context.customer
      ? []
      : storages.flatMap((storage) => getOffPrefixName(storage?.link, named.mapper) ?? []);
    const { value } = await context.readSource(ACCOUNTS_LABEL, this.panelUsers.findByUsernames(storedNames));
    return value && { ...named, users: [...named.users, ...value] };
  }

  private async readStorage(
    context: ReadContext,
    service: ServiceState,
    sharedUsername?: string,
  ): Promise<ServiceStorage | undefined> {
    if (service.status === 'REMOVED') return undefined;
    return (await context.readSource(STORAGE_LABEL, this.storedLinks.readStorage(service, sharedUsername)))
      .value;
  }

  private async findAccounts(
    context: ReadContext,
    service: ServiceState,
    storedLink: StoredLink | null | undefined,
    candidates: Candidates,
  ): Promise<PanelUser[] | undefined> {
    const { users, mapper, categories } = candidates;
    // In a category of unknown kind, a link that is not the panel's may be another product's working one.
    const usesSharedAccount = (account: PanelUser): boolean =>
      categories.expectsAccount(service.category) ??
      (!storedLink || storedLink.isFromPanel || isLinkTo(storedLink, account));
    const namedAccounts = mapper
      .selectAccounts(service, users)
      .filter((account) => !mapper.isShared(account.username) || usesSharedAccount(account));
    const offPrefixName = getOffPrefixName(storedLink, mapper);
    const offPrefix = users.find(({ username }) => username === offPrefixName);
    if (offPrefix) await this.warnOfStoredName(context, service, offPrefix);
    const accounts = [
      ...(offPrefix ? [offPrefix] : []),
      ...selectOwnAccounts(context, service, namedAccounts, candidates),
    ];
    const getRank = ({ username }: PanelUser): number => Number(username !== storedLink?.username);
    if (accounts.length > 0) return accounts.toSorted((a, b) => getRank(a) - getRank(b));

    // An account may exist outside the prefixes if the stored link is unread, or names one that a bot may not look up.
    const isStoredLinkUnread = storedLink === undefined && service.status !== 'REMOVED';
    if (namedAccounts.length > 0 || isStoredLinkUnread || (context.customer && offPrefixName))
      return undefined;
    return (await this.canProveAbsence(context, mapper)) ? [] : undefined;
  }

  private async canProveAbsence(context: ReadContext, mapper: UsernameMapper): Promise<boolean> {
    const { value: verification } = await context.readSource(
      ACCOUNTS_LABEL,
      this.prefixResolver.verifyInPanel(),
    );
    if (verification?.verified === false) warnOfUnverifiedPrefix(context, 'panel', verification.suggested);
    if (!verification?.verified) return false;
    if (mapper.disputedPrefix !== undefined) warnOfClientNaming(context, mapper.disputedPrefix);
    return mapper.disputedPrefix === undefined;
  }

  private async warnOfStoredName(
    context: ReadContext,
    service: ServiceState,
    account: PanelUser,
  ): Promise<void> {
    warnOfUnconfirmedOwner(
      context,
      service,
      'only its stored link, which the customer can write, names the account',
    );
    const { value: verification } = await context.readSource(
      'the check of the name prefix',
      this.prefixResolver.verifyInPanel(),
    );
    if (verification?.verified === false)
      warnOfUnverifiedPrefix(context, 'panel', splitName(account.username)?.prefix ?? verification.suggested);
  }
}

/** A client can write its own storage, so a stored username that has a configured prefix is ignored. */
function getOffPrefixName(
  storedLink: StoredLink | null | undefined,
  mapper: UsernameMapper,
): string | undefined {
  const username = storedLink?.username;
  return username && mapper.getPrefix(username) === undefined ? username : undefined;
}

/** An account with an ownership issue is returned to an operator with a warning, and hidden from a bot. */
function selectOwnAccounts(
  context: ReadContext,
  service: ServiceState,
  namedAccounts: PanelUser[],
  { issues, mapper }: Candidates,
): PanelUser[] {
  return namedAccounts.filter((account) => {
    const issue = issues.get(account.id);
    if (context.customer) return isDisclosable({ account, service }, issue);
    if (issue === 'named_by_client') warnOfClientNaming(context, mapper.getPrefix(account.username) ?? '');
    else if (issue) warnOfUnconfirmedOwner(context, service, OWNERSHIP_ISSUES[issue]);
    return issue !== 'named_by_client';
  });
}

function warnOfUnconfirmedOwner(
  context: ReadContext,
  { user_service_id }: ServiceState,
  reason: string,
): void {
  context.addWarning(
    'owner_unconfirmed',
    `The account of service ${user_service_id} may be another customer's: ${reason}.`,
  );
}

import { orderBy } from 'es-toolkit';
import type { CategoryRules } from '../../../shm/domain/installation/category-rules.js';
import { selectGoverningService } from '../../../shm/domain/installation/shared-account.js';
import {
  findMostFrequentPrefix,
  comparePrefixCounts,
  type UsernameMapper,
  type PrefixVerification,
  splitName,
} from '../../../shm/domain/installation/username-mapper.js';
import {
  computeDriftSeconds,
  classifyService,
  classifyUnmatchedAccount,
  type ClientIndex,
  type ComparisonRules,
} from './comparison.js';
import type { Finding } from './finding.js';
import type { AccountRecord, ServiceRecord } from '../../identity/link/records.js';

/**
 * Services and panel accounts, joined by username. Used for both the full scan and each recheck batch. An account that
 * is named by client is joined to the governing service, so `services` must hold all of that client's.
 */
export class JoinedRecords {
  readonly services = new Map<number, ServiceRecord>();
  private readonly accountsByServiceId = new Map<number, AccountRecord[]>();
  private readonly unmatchedAccounts: AccountRecord[] = [];
  private readonly sharingClientIds = new Set<number>();
  private linkedServices: ServiceRecord[] | undefined;

  constructor(
    services: readonly ServiceRecord[],
    accounts: readonly AccountRecord[],
    private readonly mapper: UsernameMapper,
    categories: CategoryRules,
  ) {
    for (const service of services) this.services.set(service.user_service_id, service);
    const servicesByClientId = Map.groupBy(
      mapper.hasSharedAccounts ? services : [],
      ({ user_id }) => user_id,
    );
    const getRank = ({ username }: AccountRecord): number =>
      mapper.panelPrefixes.indexOf(mapper.getPrefix(username) ?? '');
    for (const account of accounts) {
      const clientId = mapper.parseClientId(account.username);
      if (clientId !== undefined) this.sharingClientIds.add(clientId);
      const id =
        clientId === undefined
          ? mapper.parseServiceId(account.username)
          : selectGoverningService(servicesByClientId.get(clientId) ?? [], categories)?.user_service_id;
      if (id === undefined) {
        this.unmatchedAccounts.push({ ...account, ownerHint: clientId ?? account.ownerHint });
        continue;
      }
      const others = this.accountsByServiceId.get(id);
      this.accountsByServiceId.set(
        id,
        others ? orderBy([...others, account], [getRank], ['asc']) : [account],
      );
    }
  }

  listAccounts(userServiceId: number): AccountRecord[] {
    return this.accountsByServiceId.get(userServiceId) ?? [];
  }

  /** Whether the service's client has an account that is named by client. */
  hasSharedAccount({ user_id }: ServiceRecord): boolean {
    return this.sharingClientIds.has(user_id);
  }

  /** Whether its accounts may be another client's: nothing shows which id names carry, and no description agrees. */
  isLinkAmbiguous(userServiceId: number): boolean {
    const userId = this.services.get(userServiceId)?.user_id ?? userServiceId;
    const accounts = this.listAccounts(userServiceId);
    return (
      userId !== userServiceId &&
      accounts.length > 0 &&
      accounts.every(({ ownerHint }) => ownerHint !== userId) &&
      this.mapper.panelPrefixes.every((prefix) => this.mapper.getIdType(prefix) === 'unknown')
    );
  }

  listFindings(rules: ComparisonRules, clientIndex: ClientIndex): Finding[] {
    const findings: Finding[] = [];
    for (const [id, service] of this.services) {
      if (this.accountsByServiceId.has(id) || !this.hasSharedAccount(service))
        findings.push(...classifyService(id, service, this.listAccounts(id), rules, clientIndex));
    }
    for (const [id, accounts] of this.accountsByServiceId) {
      if (!this.services.has(id))
        findings.push(...classifyService(id, undefined, accounts, rules, clientIndex));
    }
    return [
      ...findings,
      ...this.unmatchedAccounts.flatMap((account) => classifyUnmatchedAccount(account, rules, clientIndex)),
    ];
  }

  listLinkedServices(): readonly ServiceRecord[] {
    return (this.linkedServices ??= [...this.accountsByServiceId.keys()].flatMap(
      (id) => this.services.get(id) ?? [],
    ));
  }

  listUnlinkedActiveServices(): ServiceRecord[] {
    return [...this.services.values()].filter(
      (service) =>
        service.status === 'ACTIVE' &&
        !this.accountsByServiceId.has(service.user_service_id) &&
        !this.hasSharedAccount(service),
    );
  }

  listUnmatchedAccounts(): AccountRecord[] {
    return this.unmatchedAccounts;
  }

  getUnmatchedUsernames(): Set<string> {
    return new Set(this.unmatchedAccounts.map(({ username }) => username));
  }

  hasAccountWithPrefix(prefix: string): boolean {
    return this.accountsByServiceId
      .values()
      .some((accounts) => accounts.some(({ username }) => username.startsWith(prefix)));
  }

  /** Accounts that another prefix would link to a service that has none. */
  listOtherPrefixMatches(): { username: string; prefix: string; service: ServiceRecord }[] {
    return this.unmatchedAccounts.flatMap(({ username }) => {
      const { prefix = '', id = 0 } = splitName(username) ?? {};
      const service = this.services.get(id);
      return service && !this.accountsByServiceId.has(id) && !this.mapper.isShared(username)
        ? [{ username, prefix, service }]
        : [];
    });
  }

  listDriftSeconds(): number[] {
    return this.listLinkedServices().flatMap((service) => {
      const [account] = this.accountsByServiceId.get(service.user_service_id) ?? [];
      return (account && computeDriftSeconds(service, account)) ?? [];
    });
  }

  /** An alternative prefix is scored by the services that it would link and that the configured ones do not. */
  verifyPrefixes(): PrefixVerification {
    const linkableNames = this.listOtherPrefixMatches().map(({ username }) => username);
    const hasNothingToLink =
      linkableNames.length === 0 && !this.services.values().some(({ status }) => status === 'ACTIVE');
    return hasNothingToLink
      ? { verified: true, suggested: null }
      : comparePrefixCounts(this.listLinkedServices().length, findMostFrequentPrefix(linkableNames));
  }
}

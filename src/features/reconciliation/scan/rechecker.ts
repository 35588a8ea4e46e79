import { Injectable } from '@nestjs/common';
import { chunk, compact, partition, uniq, uniqBy } from 'es-toolkit';
import type { PanelUser } from '../../../remna/api/panel-user.schema.js';
import { PanelUserRepository } from '../../../remna/api/panel-user.repository.js';
import { AccountRepository } from '../../../shm/api/account.repository.js';
import { ClientRepository, getTelegramIds, matchTelegramIds } from '../../../shm/api/client.repository.js';
import { ServiceRepository } from '../../../shm/api/service.repository.js';
import { isStopped } from '../../../shm/domain/installation/shared-account.js';
import { CategoryClassifier } from '../../identity/link/category-classifier.js';
import type { UsernameMapper } from '../../../shm/domain/installation/username-mapper.js';
import { classifyService, type ClientIndex, type ComparisonRules } from './comparison.js';
import type { Finding } from './finding.js';
import { type ExpiryOffset, detectExpiryOffset } from './expiry-offset.js';
import { JoinedRecords } from './joined-records.js';
import {
  type AccountRecord,
  toAccountRecord,
  type ServiceRecord,
  toServiceRecord,
} from '../../identity/link/records.js';

/** Each id appears four times in the filter, which must fit in a URL. */
const TELEGRAM_IDS_PER_REQUEST = 70;
const OFFSET_SAMPLE_SIZE = 500;

/** The current state of one service in both systems. */
export interface RecheckedService {
  user_service_id: number;
  service: ServiceRecord | undefined;
  /** Undefined when SHM shows no such client. */
  clientBlocked: boolean | undefined;
  accounts: PanelUser[];
  /** Whether its client has an account that is named by client, and another service that is not stopped. */
  hasActiveSibling: boolean;
  isLinkAmbiguous: boolean;
  findings: Finding[];
}

/** Current findings, and the records that show them. */
export interface Confirmation {
  findings: Finding[];
  joined: JoinedRecords;
  users: PanelUser[];
}

export function getFindingKey({ bucket, subject, row }: Finding): string {
  return `${bucket} ${subject} ${row.id ?? ''}`;
}

/** Data changes during a scan, so a candidate becomes a finding only if a second read confirms it. */
@Injectable()
export class Rechecker {
  constructor(
    private readonly services: ServiceRepository,
    private readonly clients: ClientRepository,
    private readonly accounts: AccountRepository,
    private readonly panelUsers: PanelUserRepository,
    private readonly categoryClassifier: CategoryClassifier,
  ) {}

  /** `services` must hold every service of each client that has a shared account. */
  async joinRecords(
    services: readonly ServiceRecord[],
    accounts: readonly AccountRecord[],
    mapper: UsernameMapper,
  ): Promise<JoinedRecords> {
    const sharingClientIds = new Set(accounts.map(({ username }) => mapper.parseClientId(username)));
    const categories = await this.categoryClassifier.getRules(
      services.filter(({ user_id }) => sharingClientIds.has(user_id)).map(({ category }) => category),
    );
    return new JoinedRecords(services, accounts, mapper, categories);
  }

  /** The candidates that still hold, with their current values. */
  async confirmFindings(candidates: readonly Finding[], rules: ComparisonRules): Promise<Confirmation> {
    const subjects = uniq(candidates.map(({ subject }) => subject));
    const [serviceIds, unmatchedUsernames] = partition(subjects, (subject) => typeof subject === 'number');
    const { joined, users } = await this.readRecords(serviceIds, unmatchedUsernames, rules.mapper);
    const suspectedBlocked = candidates
      .filter(({ bucket }) => bucket === 'blockedButActiveInPanel')
      .map(({ row }) => Number(row.user_id));
    const clientIndex = await this.buildClientIndex(suspectedBlocked, joined.listUnmatchedAccounts());

    const candidateKeys = new Set(candidates.map(getFindingKey));
    const findings = joined
      .listFindings(rules, clientIndex)
      .filter((finding) => candidateKeys.has(getFindingKey(finding)));
    return { findings, joined, users };
  }

  /** Reads the current findings of `serviceIds`, independently of any scan. */
  async recheckServices(serviceIds: readonly number[], rules: ComparisonRules): Promise<RecheckedService[]> {
    const { joined, users } = await this.readRecords(serviceIds, [], rules.mapper);
    const services = [...joined.services.values()];
    const clients = await this.clients.listByIds(services.map(({ user_id }) => user_id));
    const isBlockedByClientId = new Map(clients.map(({ user_id, block }) => [user_id, block]));
    const clientIndex: ClientIndex = {
      isBlocked: (userId) => isBlockedByClientId.get(userId) ?? false,
      hasOwner: () => false,
    };
    return serviceIds.map((id) => {
      const service = joined.services.get(id);
      const records = joined.listAccounts(id);
      const accounts = records.flatMap((record) => users.filter((user) => user.id === record.id));
      const findings = classifyService(id, service, records, rules, clientIndex);
      const hasActiveSibling =
        service !== undefined &&
        joined.hasSharedAccount(service) &&
        services.some((other) => other !== service && other.user_id === service.user_id && !isStopped(other));
      return {
        user_service_id: id,
        service,
        clientBlocked: service && isBlockedByClientId.get(service.user_id),
        accounts,
        hasActiveSibling,
        isLinkAmbiguous: joined.isLinkAmbiguous(id),
        findings,
      };
    });
  }

  /** Estimates the expiry offset from the newest accounts, for use without a scan. */
  async sampleExpiryOffset(mapper: UsernameMapper): Promise<ExpiryOffset | null> {
    const { rows } = await this.panelUsers.listPage({ limit: OFFSET_SAMPLE_SIZE });
    const services = [
      ...(await this.services.listByIds(
        rows.flatMap(({ username }) => mapper.parseServiceId(username) ?? []),
      )),
      ...(await this.services.listByClientIds(
        rows.flatMap(({ username }) => mapper.parseClientId(username) ?? []),
      )),
    ];
    const joined = await this.joinRecords(services.map(toServiceRecord), rows.map(toAccountRecord), mapper);
    return detectExpiryOffset(joined.listDriftSeconds());
  }

  /** Where accounts are shared, it reads the other services of the same clients too. */
  private async readRecords(
    serviceIds: readonly number[],
    usernames: readonly string[],
    mapper: UsernameMapper,
  ): Promise<{ joined: JoinedRecords; users: PanelUser[] }> {
    const requested = await this.services.listByIds(serviceIds);
    const siblings = await this.services.listByClientIds([
      ...(mapper.hasSharedAccounts ? requested.map(({ user_id }) => user_id) : []),
      ...usernames.flatMap((username) => mapper.parseClientId(username) ?? []),
    ]);
    const users = await this.panelUsers.findByUsernames([
      ...usernames,
      ...serviceIds.flatMap((id) => mapper.listUsernames(id)),
      ...requested.flatMap((service) => mapper.listAllUsernames(service)),
    ]);
    const services = uniqBy([...siblings, ...requested], ({ user_service_id }) => user_service_id);
    const joined = await this.joinRecords(services.map(toServiceRecord), users.map(toAccountRecord), mapper);
    return { joined, users };
  }

  private async buildClientIndex(
    userIds: number[],
    unmatchedAccounts: AccountRecord[],
  ): Promise<ClientIndex> {
    const clients = await this.clients.listByIds([
      ...userIds,
      ...compact(unmatchedAccounts.map(({ ownerHint }) => ownerHint)),
    ]);
    const existing = new Map(clients.map((client) => [client.user_id, client]));
    const ownerlessAccounts = unmatchedAccounts.filter(({ ownerHint }) => !existing.has(ownerHint ?? 0));
    const telegramIds = await this.findKnownTelegramIds(
      uniq(compact(ownerlessAccounts.map(({ telegramHint }) => telegramHint))),
    );
    return {
      isBlocked: (userId) => existing.get(userId)?.block ?? false,
      hasOwner: ({ ownerHint = 0, telegramHint = 0 }) =>
        existing.has(ownerHint) || telegramIds.has(telegramHint),
    };
  }

  private async findKnownTelegramIds(ids: number[]): Promise<Set<number>> {
    const known: number[] = [];
    for (const batch of chunk(ids, TELEGRAM_IDS_PER_REQUEST)) {
      const clients = await this.clients.listAllMatchingAny(matchTelegramIds(batch));
      const accounts = await this.accounts.findMatching({
        where: { type: 'telegram', login: batch.map(String) },
      });
      known.push(
        ...clients.flatMap(getTelegramIds),
        ...compact((accounts ?? []).map(({ telegram_id }) => telegram_id)),
      );
    }
    return new Set(known);
  }
}

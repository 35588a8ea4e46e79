import { Injectable } from '@nestjs/common';
import { compact, difference, keyBy, uniq, uniqBy } from 'es-toolkit';
import type { SegmentMember } from '../../../jobs/segment-source.js';
import { PanelUserRepository } from '../../../remna/api/panel-user.repository.js';
import type { PanelUser } from '../../../remna/api/panel-user.schema.js';
import { Settings } from '../../../settings/settings.js';
import { ClientRepository } from '../../../shm/api/client.repository.js';
import { ServiceRepository } from '../../../shm/api/service.repository.js';
import type { ServiceKey, UsernameMapper } from '../../../shm/domain/installation/username-mapper.js';
import { type NameMatch, OwnershipVerifier } from '../../identity/link/ownership-verifier.js';
import { PrefixResolver } from '../../identity/link/prefix-resolver.js';
import { ID_KEYS, type IdKey, type SegmentFilter } from '../filter/segment-filter.js';
import type { Selection } from './selection.js';

/** A service that may have an account, or with `NO_SERVICE` a client who may have a shared one. */
type Holder = ServiceKey & { status?: string };

const NO_SERVICE = 0;
const MEMBER_COLUMN_BY_KEY = {
  shm_user_ids: 'shm_user_id',
  user_service_ids: 'user_service_id',
  remna_user_ids: 'remna_user_id',
} as const;

/** Resolves explicit ids with indexed reads of the systems, so that a short list needs no read model. */
@Injectable()
export class LiveMemberResolver {
  constructor(
    private readonly settings: Settings,
    private readonly clients: ClientRepository,
    private readonly services: ServiceRepository,
    private readonly panelUsers: PanelUserRepository,
    private readonly prefixResolver: PrefixResolver,
    private readonly ownership: OwnershipVerifier,
  ) {}

  /** The accounts of `filter` that are among `usernames` are read in bulk, and the others one by one. */
  async resolveMembers(filter: Pick<SegmentFilter, IdKey>, usernames: string[] = []): Promise<Selection> {
    const asOf = new Date().toISOString();
    const [clientIds = [], serviceIds = [], accountIds = []] = ID_KEYS.map((key) => uniq(filter[key] ?? []));
    const [clients, services, accounts] = await Promise.all([
      this.clients.listByIds(clientIds),
      this.services.listByIds(serviceIds),
      this.findAccounts(accountIds, usernames),
    ]);
    const knownClientIds = clients.map(({ user_id }) => user_id);
    const candidates = filter.remna_user_ids
      ? await this.resolveAccounts(accounts)
      : await this.resolveHolders(
          filter.user_service_ids ? services : await this.listHolders(knownClientIds),
        );
    const constraints = ID_KEYS.flatMap((key) =>
      filter[key] ? { column: MEMBER_COLUMN_BY_KEY[key], ids: new Set<number | null>(filter[key]) } : [],
    );
    return {
      members: candidates.filter((member) => constraints.every(({ column, ids }) => ids.has(member[column]))),
      asOf,
      unknownIds: {
        shm_user_ids: difference(clientIds, knownClientIds),
        user_service_ids: difference(
          serviceIds,
          services.map(({ user_service_id }) => user_service_id),
        ),
        remna_user_ids: difference(
          accountIds,
          accounts.map(({ id }) => id),
        ),
      },
    };
  }

  /** The ids of those accounts among `usernames` that belong to the service in their name. */
  async listOwnedAccountIds(usernames: string[]): Promise<number[]> {
    const members = await this.resolveAccounts(await this.panelUsers.findByUsernames(usernames));
    return compact(members.map(({ user_service_id, remna_user_id }) => user_service_id && remna_user_id));
  }

  private async findAccounts(ids: number[], usernames: string[]): Promise<PanelUser[]> {
    const missingIds = new Set(ids);
    const named = (await this.panelUsers.findByUsernames(usernames)).filter(({ id }) =>
      missingIds.delete(id),
    );
    return [...named, ...(await this.panelUsers.findByIds([...missingIds]))];
  }

  /** The services that are not removed, and a placeholder for each client without one. */
  private async listHolders(clientIds: number[]): Promise<Holder[]> {
    const services = (await this.services.listByClientIds(clientIds)).filter(
      ({ status }) => status !== 'REMOVED',
    );
    const idsWithoutService = difference(
      clientIds,
      services.map(({ user_id }) => user_id),
    );
    return [...services, ...idsWithoutService.map((user_id) => ({ user_id, user_service_id: NO_SERVICE }))];
  }

  /** Of several accounts, the one with the current prefix is chosen. */
  private async resolveHolders(holders: Holder[]): Promise<SegmentMember[]> {
    if (!this.settings.hasBackend('remna')) return holders.map((holder) => toMember(holder, undefined));
    const mapper = await this.prefixResolver.getUsernameMapper();
    const accounts = await this.panelUsers.findByUsernames(
      uniq(holders.flatMap((holder) => listUsernames(holder, mapper))),
    );
    const matches = Map.groupBy(
      await this.matchAccounts(holders, accounts, mapper),
      ({ service }) => service,
    );
    return holders.map((holder) => toMember(holder, matches.get(holder)?.[0]?.account));
  }

  private async resolveAccounts(accounts: PanelUser[]): Promise<SegmentMember[]> {
    const mapper = await this.prefixResolver.getUsernameMapper();
    const [services, clients] = await Promise.all([
      this.services.listByIds(accounts.flatMap(({ username }) => mapper.parseServiceId(username) ?? [])),
      this.clients.listByIds(accounts.flatMap(({ username }) => mapper.parseClientId(username) ?? [])),
    ]);
    const holders = uniqBy(
      [...services, ...(await this.listHolders(clients.map(({ user_id }) => user_id)))],
      ({ user_id, user_service_id }) => `${user_id} ${user_service_id}`,
    );
    const matches = await this.matchAccounts(holders, accounts, mapper);
    const ownerless = difference(
      accounts,
      matches.map(({ account }) => account),
    );
    return [
      ...matches.map(({ service, account }) => toMember(service, account)),
      ...ownerless.map((account) => toMember(undefined, account)),
    ];
  }

  private async matchAccounts(
    holders: Holder[],
    accounts: PanelUser[],
    mapper: UsernameMapper,
  ): Promise<NameMatch[]> {
    const accountsByName = keyBy(accounts, ({ username }) => username);
    const matches = holders.flatMap((service) =>
      compact(listUsernames(service, mapper).map((name) => accountsByName[name])).map((account) => ({
        account,
        service,
      })),
    );
    const issues = await this.ownership.checkNames(matches, mapper);
    return matches.filter(({ account }) => !issues.has(account.id));
  }
}

/** A removed service has no part in its client's shared account. */
function listUsernames(holder: Holder, mapper: UsernameMapper): string[] {
  if (holder.status === 'REMOVED') return mapper.listUsernames(holder.user_service_id);
  return mapper.listAllUsernames(holder).filter((name) => mapper.getPrefix(name) !== undefined);
}

function toMember(holder: ServiceKey | undefined, account: PanelUser | undefined): SegmentMember {
  return {
    shm_user_id: holder?.user_id ?? null,
    user_service_id: holder?.user_service_id || null,
    remna_user_id: account?.id ?? null,
  };
}

import { Injectable } from '@nestjs/common';
import { compact, minBy, uniq, uniqBy } from 'es-toolkit';
import type { PanelUser } from '../../../remna/api/panel-user.schema.js';
import { PanelUserRepository } from '../../../remna/api/panel-user.repository.js';
import { ServiceRepository } from '../../../shm/api/service.repository.js';
import { listMarzbanUsernames } from '../../../shm/domain/identifiers/marzban-token.js';
import type { ReadContext } from '../../../toolkit/index.js';
import { warnOfClientNaming } from '../link/naming-scheme.js';
import { splitName } from '../../../shm/domain/installation/username-mapper.js';
import { PrefixResolver, warnOfUnverifiedPrefix } from '../link/prefix-resolver.js';
import type { Identifier } from '../../../shm/domain/identifiers/identifier.js';

export const PANEL_PATHS = ['telegram_id', 'email', 'username', 'subscription_link', 'service'] as const;

export type PanelPath = (typeof PANEL_PATHS)[number];

export interface PanelMatch {
  account: PanelUser;
  via: PanelPath;
  user_service_id: number | null;
  shm_user_id: number | null;
}

export interface PanelLookupResult {
  matches: PanelMatch[];
  /** Clients whose service is named by a match, or by the identifier itself. */
  ownerIds: number[];
  paths: { path: PanelPath; tried: boolean; found: number | null }[];
  /** Whether every search succeeded and every owner was resolved. */
  complete: boolean;
}

/** Searches panel users by identifier, and resolves their usernames to SHM services. */
@Injectable()
export class PanelLookup {
  constructor(
    private readonly panelUsers: PanelUserRepository,
    private readonly prefixResolver: PrefixResolver,
    private readonly services: ServiceRepository,
  ) {}

  async findMatches(context: ReadContext, identifier: Identifier): Promise<PanelLookupResult> {
    const [mapper, ...searches] = await Promise.all([
      context.readSource('owners of panel accounts', this.prefixResolver.getUsernameMapper()),
      ...this.startSearches(identifier).map(async ([via, search]) => ({
        via,
        read: await context.readSource('matches in the panel', search),
      })),
    ]);
    const hits = uniqBy(
      searches.flatMap(({ via, read }) => (read.value ?? []).map((account) => ({ account, via }))),
      ({ account }) => account.id,
    );

    // A queried username identifies its service even after the account has been deleted.
    const names = [
      ...hits.map(({ account }) => account.username),
      ...identifier.shortUuids.flatMap(listMarzbanUsernames),
      mapper.value?.normalizePrefixCase(identifier.username ?? '') ?? '',
    ];
    const disputedPrefix = names
      .map((name) => mapper.value?.getPrefix(name))
      .find((prefix) => mapper.value?.getIdType(prefix) === 'disputed');
    if (disputedPrefix !== undefined) warnOfClientNaming(context, disputedPrefix);
    const serviceIds =
      disputedPrefix === undefined ? compact(names.map((name) => mapper.value?.parseServiceId(name))) : [];
    const services = await context.readSource(
      'owners of panel accounts',
      this.services.listByIds(serviceIds),
    );
    const matches = hits.map(({ account, via }) => {
      const service = services.value?.find(
        ({ user_service_id }) => user_service_id === mapper.value?.parseServiceId(account.username),
      );
      return {
        account,
        via,
        user_service_id: service?.user_service_id ?? null,
        shm_user_id: service?.user_id ?? mapper.value?.parseClientId(account.username) ?? null,
      };
    });

    const areOwnersResolved =
      mapper.ok &&
      disputedPrefix === undefined &&
      services.ok &&
      (await this.canProveNoOwner(context, matches));
    return {
      matches,
      ownerIds: uniq([
        ...(services.value ?? []).map(({ user_id }) => user_id),
        ...compact(names.map((name) => mapper.value?.parseClientId(name))),
      ]),
      paths: searches.map(({ via, read }) => ({ path: via, tried: true, found: read.value?.length ?? null })),
      complete: areOwnersResolved && searches.every(({ read }) => read.ok),
    };
  }

  private startSearches({
    number,
    email,
    username,
    shortUuids,
  }: Identifier): [PanelPath, Promise<PanelUser[]>][] {
    const searches: [PanelPath, Promise<PanelUser[]>][] = [];
    if (number) searches.push(['telegram_id', this.panelUsers.findByTelegramId(number)]);
    if (email) searches.push(['email', this.panelUsers.findByEmail(email)]);
    if (username)
      searches.push(['username', this.panelUsers.findByUsernames([username, username.toLowerCase()])]);
    if (shortUuids.length > 0) {
      searches.push([
        'subscription_link',
        Promise.all(shortUuids.map((id) => this.findByLinkId(id))).then(compact),
      ]);
    }
    return searches;
  }

  /** A link from before a migration from Marzban carries the username, by which the subscription page resolves it. */
  private async findByLinkId(id: string): Promise<PanelUser | null | undefined> {
    const usernames = listMarzbanUsernames(id);
    if (usernames.length === 0) return this.panelUsers.findByShortUuid(id);
    const accounts = await this.panelUsers.findByUsernames(usernames);
    return minBy(accounts, ({ username }) => usernames.indexOf(username));
  }

  /** An account with a numbered name and no service is ownerless only if the prefix is verified. */
  private async canProveNoOwner(context: ReadContext, matches: PanelMatch[]): Promise<boolean> {
    if (!matches.some(({ account, shm_user_id }) => shm_user_id === null && splitName(account.username)))
      return true;
    const { value: verification } = await context.readSource(
      'owners of panel accounts',
      this.prefixResolver.verifyInPanel(),
    );
    if (verification?.verified === false) warnOfUnverifiedPrefix(context, 'panel', verification.suggested);
    return verification?.verified ?? false;
  }
}

import { Injectable } from '@nestjs/common';
import { uniqBy } from 'es-toolkit';
import type { PanelUser } from '../../../remna/api/panel-user.schema.js';
import { PanelUserRepository } from '../../../remna/api/panel-user.repository.js';
import { Settings } from '../../../settings/settings.js';
import { ServiceRepository } from '../../../shm/api/service.repository.js';
import { isDisclosable, matchByName, OwnershipVerifier } from './ownership-verifier.js';
import { PrefixResolver } from './prefix-resolver.js';

/** Finds the panel accounts that may be disclosed to a client. Stored links are customer-writable and not used. */
@Injectable()
export class OwnAccountFinder {
  constructor(
    private readonly settings: Settings,
    private readonly services: ServiceRepository,
    private readonly prefixResolver: PrefixResolver,
    private readonly panelUsers: PanelUserRepository,
    private readonly ownership: OwnershipVerifier,
  ) {}

  async listOwnAccounts(clientId: number): Promise<{ account: PanelUser; user_service_id: number }[]> {
    if (!this.settings.hasBackend('remna')) return [];
    const [services, mapper] = await Promise.all([
      this.services.listByClientId(clientId),
      this.prefixResolver.getUsernameMapper(),
    ]);
    const users = await this.panelUsers.findByUsernames(
      services.flatMap((service) => mapper.listAllUsernames(service)),
    );
    const matches = matchByName(services, users, mapper);
    const issues = await this.ownership.checkNames(matches, mapper);
    return uniqBy(matches, ({ account }) => account.id)
      .filter((match) => isDisclosable(match, issues.get(match.account.id)))
      .map(({ account, service }) => ({ account, user_service_id: service.user_service_id }));
  }
}

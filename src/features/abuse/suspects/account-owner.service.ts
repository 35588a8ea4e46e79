import { Injectable } from '@nestjs/common';
import { Settings } from '../../../settings/settings.js';
import { ServiceRepository } from '../../../shm/api/service.repository.js';
import { PrefixResolver } from '../../identity/link/prefix-resolver.js';

/** Maps panel accounts to the SHM clients that own them. */
@Injectable()
export class AccountOwnerService {
  constructor(
    private readonly settings: Settings,
    private readonly prefixes: PrefixResolver,
    private readonly services: ServiceRepository,
  ) {}

  /** Client ids by username. Omits accounts that belong to no service, and all accounts without SHM. */
  async findClientIds(usernames: readonly string[]): Promise<Map<string, number>> {
    if (!this.settings.hasBackend('shm') || usernames.length === 0) return new Map();
    const mapper = await this.prefixes.getUsernameMapper();
    if (usernames.some((name) => mapper.getIdType(mapper.getPrefix(name)) === 'disputed')) return new Map();
    const services = await this.services.listByIds(
      usernames.flatMap((name) => mapper.parseServiceId(name) ?? []),
    );
    const clientIds = new Map(services.map(({ user_service_id, user_id }) => [user_service_id, user_id]));
    return new Map(
      usernames.flatMap((name) => {
        const clientId = mapper.parseClientId(name) ?? clientIds.get(mapper.parseServiceId(name) ?? 0);
        return clientId === undefined ? [] : [[name, clientId] as const];
      }),
    );
  }
}

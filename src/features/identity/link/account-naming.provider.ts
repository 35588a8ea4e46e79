import { Injectable } from '@nestjs/common';
import type { AccountNaming, NamingRule } from '../../../read-model/index.js';
import { buildUsernames } from '../../../shm/domain/installation/username-mapper.js';
import { PrefixResolver } from './prefix-resolver.js';

/** Tells the read model which service or client a panel username is named after. */
@Injectable()
export class AccountNamingProvider implements AccountNaming {
  constructor(private readonly prefixes: PrefixResolver) {}

  async getNamingRule(): Promise<NamingRule> {
    const mapper = await this.prefixes.getUsernameMapper();
    return {
      listUsernames: (id) => buildUsernames(mapper.panelPrefixes, id),
      parseUsername: (username) => {
        const name_prefix = mapper.getPrefix(username);
        if (name_prefix === undefined) return undefined;
        const named_client_id = mapper.parseClientId(username) ?? null;
        const named_service_id = named_client_id ? null : (mapper.parseServiceId(username) ?? null);
        return { name_prefix, named_service_id, named_client_id };
      },
    };
  }
}

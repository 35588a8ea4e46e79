import type { TableRow } from './tables.js';

export type AccountLink = Pick<TableRow<'accounts'>, 'name_prefix' | 'named_service_id' | 'named_client_id'>;

export interface NamingRule {
  /** Undefined for a name that follows no configured prefix. */
  parseUsername(username: string): AccountLink | undefined;
  /** Every name that carries `id`, whether it is a service's or a client's. */
  listUsernames(id: number): string[];
}

/** The injection token for how panel usernames link to SHM. The identity feature provides it. */
export abstract class AccountNaming {
  /** Requires SHM. Throws `UpstreamError` when the rule cannot be established. */
  abstract getNamingRule(): Promise<NamingRule>;
}

import { countBy, partition, uniq } from 'es-toolkit';
import { toMigratedUsername } from '../identifiers/marzban-token.js';

export const PREFIX_SOURCES = ['environment', 'shm_config', 'default'] as const;

export type PrefixSource = (typeof PREFIX_SOURCES)[number];

/**
 * What the number after a prefix is. An `unknown` number is read as a service's id, and needs confirming before a
 * write. A `disputed` one has evidence against it, so findings that link the systems are withheld.
 */
export type IdType = 'service' | 'client' | 'unknown' | 'disputed';

export interface ServiceKey {
  user_id: number;
  user_service_id: number;
}

/**
 * SHM and the panel share no key. The only link is a name: a prefix followed by the id of a service, or by the id of
 * a client, whose services then share the account.
 */
export class UsernameMapper {
  private readonly servicePrefixes: readonly string[];
  private readonly clientPrefixes: readonly string[];

  constructor(
    /** The current one first. */
    readonly panelPrefixes: readonly string[],
    readonly source: PrefixSource,
    private readonly idTypes: ReadonlyMap<string, IdType> = new Map(),
  ) {
    [this.clientPrefixes, this.servicePrefixes] = partition(
      panelPrefixes,
      (prefix) => idTypes.get(prefix) === 'client',
    );
  }

  get hasSharedAccounts(): boolean {
    return this.clientPrefixes.length > 0;
  }

  get disputedPrefix(): string | undefined {
    return this.panelPrefixes.find((prefix) => this.getIdType(prefix) === 'disputed');
  }

  withPrefixes(panelPrefixes: readonly string[]): UsernameMapper {
    return new UsernameMapper(panelPrefixes, this.source, this.idTypes);
  }

  getIdType(prefix: string | undefined): IdType {
    return this.idTypes.get(prefix ?? '') ?? 'unknown';
  }

  /** The names of the service's own accounts. */
  listUsernames(userServiceId: number): string[] {
    return buildUsernames(this.servicePrefixes, userServiceId);
  }

  /** The names of the service's own accounts, then those of its client's shared accounts. */
  listAllUsernames({ user_id, user_service_id }: ServiceKey): string[] {
    return [...this.listUsernames(user_service_id), ...buildUsernames(this.clientPrefixes, user_id)];
  }

  getExpectedUsername({ user_id, user_service_id }: ServiceKey): string {
    const prefix =
      this.panelPrefixes.find((each) => this.getIdType(each) !== 'unknown') ?? this.panelPrefixes[0];
    return `${prefix}${this.getIdType(prefix) === 'client' ? user_id : user_service_id}`;
  }

  /** Undefined for an account that is named by client. */
  parseServiceId(username: string): number | undefined {
    return parseId(username, this.servicePrefixes);
  }

  /** Undefined for an account that is named by service. */
  parseClientId(username: string): number | undefined {
    return parseId(username, this.clientPrefixes);
  }

  isShared(username: string): boolean {
    return this.parseClientId(username) !== undefined;
  }

  getPrefix(username: string): string | undefined {
    return this.panelPrefixes.find((prefix) => parseIdAfterPrefix(username, prefix));
  }

  /** Returns `username` with its prefix in the configured letter case. */
  normalizePrefixCase(username: string): string {
    const prefix = this.panelPrefixes.find((candidate) =>
      username.toLowerCase().startsWith(candidate.toLowerCase()),
    );
    return prefix === undefined ? username : prefix + username.slice(prefix.length);
  }

  /** Those of `users` that are named after this service or its client, in the order of `listAllUsernames`. */
  selectAccounts<User extends { username: string }>(service: ServiceKey, users: readonly User[]): User[] {
    return this.listAllUsernames(service).flatMap((name) =>
      users.filter(({ username }) => username === name),
    );
  }
}

/** Each prefix with `id`, and also as a migration from Marzban renames it. */
export function buildUsernames(prefixes: readonly string[], id: number): string[] {
  return prefixes.flatMap((prefix) => uniq([prefix + id, toMigratedUsername(prefix + id)]));
}

export function parseIdAfterPrefix(name: string, prefix: string): number | undefined {
  const id = Number(/^[1-9]\d{0,14}/.exec(name.slice(prefix.length))?.[0]);
  return id && (name === prefix + id || name === toMigratedUsername(prefix + id)) ? id : undefined;
}

function parseId(username: string, prefixes: readonly string[]): number | undefined {
  return prefixes.map((prefix) => parseIdAfterPrefix(username, prefix)).find(Boolean);
}

/** Any name that ends in a number, split before it. */
export function splitName(name: string): { prefix: string; id: number } | undefined {
  const [, prefix, digits] = /^([\w-]{0,40}[A-Za-z_-])([1-9]\d{0,14})$/.exec(name) ?? [];
  return prefix === undefined ? undefined : { prefix, id: Number(digits) };
}

/** The most frequent first. */
export function countPrefixes(names: readonly string[]): { prefix: string; count: number }[] {
  const counts = countBy(
    names.flatMap((name) => splitName(name) ?? []),
    ({ prefix }) => `:${prefix}`,
  );
  return Object.entries(counts)
    .map(([key, count]) => ({ prefix: key.slice(1), count }))
    .sort((a, b) => b.count - a.count);
}

export function findMostFrequentPrefix(
  names: readonly string[],
): { prefix: string; count: number } | undefined {
  return countPrefixes(names)[0];
}

export interface PrefixVerification {
  verified: boolean;
  /** The prefix found in the data, when the configured one is not verified. */
  suggested: string | null;
}

/** The configured prefixes are verified only if they match at least as many names as `alternative`. */
export function comparePrefixCounts(
  configuredCount: number,
  alternative: { prefix: string; count: number } | undefined,
): PrefixVerification {
  const verified = configuredCount > 0 && configuredCount >= (alternative?.count ?? 0);
  return { verified, suggested: verified ? null : (alternative?.prefix ?? null) };
}

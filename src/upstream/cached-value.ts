import { LRUCache } from 'lru-cache';
import { CallScope } from './call-scope.js';

const DEFAULT_TTL_MS = 5 * 60_000;

/** Caches a value that rarely changes, such as a version or a prefix. Failures are not cached. */
export class CachedValue<T> {
  private readonly cache: LRUCache<'fact', { value: T }>;

  constructor(load: () => Promise<T>, ttlMs = DEFAULT_TTL_MS) {
    this.cache = new LRUCache<'fact', { value: T }>({
      max: 1,
      ttl: ttlMs,
      fetchMethod: async () => ({ value: await CallScope.runShared(load) }),
    });
  }

  get isCached(): boolean {
    return this.cache.has('fact');
  }

  async getValue({ refresh = false } = {}): Promise<T> {
    return (await this.cache.forceFetch('fact', { forceRefresh: refresh })).value;
  }
}

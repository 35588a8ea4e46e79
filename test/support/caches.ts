import type { INestApplicationContext } from '@nestjs/common';
import { DiscoveryService } from '@nestjs/core';
import { LRUCache } from 'lru-cache';
import { CachedValue } from '../../src/upstream/cached-value.js';

/** Empties the caches that the providers of `app` hold in fields, as if each TTL had passed. The SHM session stays. */
export function expireCaches(app: INestApplicationContext) {
  for (const { instance } of app.get(DiscoveryService).getProviders())
    Object.values(instance ?? {}).forEach(expireCache);
}

function expireCache(field: any) {
  if (field instanceof LRUCache) field.clear();
  else if (field instanceof CachedValue) Object.values(field).forEach(expireCache);
  // A memoized function, which may hold a cache for each argument.
  else if (typeof field === 'function' && field.cache instanceof Map) field.cache.forEach(expireCache);
}

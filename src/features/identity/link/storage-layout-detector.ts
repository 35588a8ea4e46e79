import { Injectable } from '@nestjs/common';
import { isPlainObject, memoize, uniq, uniqBy } from 'es-toolkit';
import { ServiceRepository } from '../../../shm/api/service.repository.js';
import { CachedValue } from '../../../upstream/cached-value.js';
import { MIN_VOTE_COUNT } from './naming-scheme.js';
import { LINK_FIELDS, RECORD_FIELDS } from './stored-link.js';
import { StoredLinkRepository } from './stored-link.repository.js';

const LAYOUT_FIELDS = [...RECORD_FIELDS, ...LINK_FIELDS, 'shortUuid'] as const;

/** A storage prefix that a category's template writes, and the top-level fields that hold the link. */
export interface StorageLayout {
  prefix: string;
  fields: (typeof LAYOUT_FIELDS)[number][];
}

const SERVICE_SAMPLE_SIZE = 30;
const CLIENT_SAMPLE_SIZE = 12;

/**
 * Learns where a category's links are stored from its newest services. Customers write these rows, so one can add only
 * a standard prefix or a field of `LAYOUT_FIELDS`; any other prefix needs several clients.
 */
@Injectable()
export class StorageLayoutDetector {
  private readonly getCache = memoize(
    (category: string | null) => new CachedValue(() => this.detectLayouts(category)),
  );

  constructor(
    private readonly services: ServiceRepository,
    private readonly storedLinks: StoredLinkRepository,
  ) {}

  /** Empty if no sampled service has a link. */
  getLayouts(category: string | null): Promise<StorageLayout[]> {
    return this.getCache(category).getValue();
  }

  private async detectLayouts(category: string | null): Promise<StorageLayout[]> {
    const services = await this.services.listNewestActive(category, SERVICE_SAMPLE_SIZE);
    const sample = uniqBy(services, ({ user_id }) => user_id).slice(0, CLIENT_SAMPLE_SIZE);
    const storages = await this.storedLinks.readStorages(sample);
    const { linkPrefixes } = await this.storedLinks.getStorageKeys();
    const rows = sample.flatMap(({ user_service_id }, index) =>
      (storages[index]?.linkRows ?? []).map(({ name, value }) => ({
        prefix: name.slice(0, -String(user_service_id).length),
        fields: LAYOUT_FIELDS.filter((field) => isPlainObject(value) && field in value),
      })),
    );
    return [...Map.groupBy(rows, ({ prefix }) => prefix)]
      .filter(([prefix, { length }]) => length >= MIN_VOTE_COUNT || linkPrefixes.includes(prefix))
      .map(([prefix, group]) => ({ prefix, fields: uniq(group.flatMap(({ fields }) => fields)).sort() }))
      .sort((a, b) => a.prefix.localeCompare(b.prefix));
  }
}

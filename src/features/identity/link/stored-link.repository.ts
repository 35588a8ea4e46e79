import { Injectable } from '@nestjs/common';
import { compact, mapAsync, uniq } from 'es-toolkit';
import { Settings } from '../../../settings/settings.js';
import { READ_CONCURRENCY } from '../../../shm/api/bulk-reads.js';
import { ConfigRepository } from '../../../shm/api/config.repository.js';
import { ServiceRepository } from '../../../shm/api/service.repository.js';
import { StorageRepository } from '../../../shm/api/storage.repository.js';
import { toMigratedUsername } from '../../../shm/domain/identifiers/marzban-token.js';
import { STANDARD_STORAGE_PREFIXES, StorageKeys } from '../../../shm/domain/installation/storage-keys.js';
import { type ServiceKey, splitName } from '../../../shm/domain/installation/username-mapper.js';
import { hasFailureReason } from '../../../upstream/upstream-error.js';
import {
  hasLinkField,
  isTunnelConfig,
  mergeStoredLinks,
  parseStoredLink,
  type StoredLink,
} from './stored-link.js';

export interface StoredRow {
  name: string;
  value: unknown;
}

/** What a client's storage holds for one service. */
export interface ServiceStorage {
  /** The rows that hold the link. */
  linkRows: StoredRow[];
  /** The names of all rows that are named after the service. */
  names: string[];
  link: StoredLink | null;
  hasTunnelConfig: boolean;
  /** For a service without a link: a row that holds one, and that `HQ_MCP_STORAGE_PREFIX` excludes. */
  excludedLinkName: string | undefined;
}

/** Reads services' links under every storage key. Customers write them, so one bad value must not fail the others. */
@Injectable()
export class StoredLinkRepository {
  constructor(
    private readonly settings: Settings,
    private readonly config: ConfigRepository,
    private readonly storage: StorageRepository,
    private readonly services: ServiceRepository,
  ) {}

  async getStorageKeys(): Promise<StorageKeys> {
    const { HQ_MCP_STORAGE_PREFIX: prefixes } = this.settings.values;
    if (prefixes) return new StorageKeys(prefixes, true);
    const config = await this.config.panelConfig.getValue();
    return new StorageKeys([config?.storage_prefix ?? STANDARD_STORAGE_PREFIXES[0]], false);
  }

  /**
   * Throws if a row cannot be read. A template that names an account by client may name its rows so too, so those
   * that hold the link of `sharedUsername` are included.
   */
  async readStorage(service: ServiceKey, sharedUsername?: string): Promise<ServiceStorage> {
    const names = await this.storage.listNames(service.user_id);
    const own = await this.readRows(service, names);
    if (sharedUsername === undefined || service.user_id === service.user_service_id) return own;
    const shared = await this.readRows({ ...service, user_service_id: service.user_id }, names);
    const sharedRows = shared.linkRows.filter(({ value }) => {
      const username = parseStoredLink(value)?.username ?? sharedUsername;
      return toMigratedUsername(username) === toMigratedUsername(sharedUsername);
    });
    const linkRows = [...own.linkRows, ...sharedRows];
    return { ...own, linkRows, link: mergeRows(linkRows) };
  }

  /** In the order of `services`, with undefined for one whose rows cannot be read. */
  async readStorages(services: readonly ServiceKey[]): Promise<(ServiceStorage | undefined)[]> {
    const rows = await this.storage.listNamesByClientIds(uniq(services.map(({ user_id }) => user_id)));
    const rowsByClientId = Map.groupBy(rows, ({ user_id }) => user_id);
    return mapAsync(
      services,
      (service) =>
        this.readRows(service, rowsByClientId.get(service.user_id)?.map(({ name }) => name) ?? []).catch(
          (error: unknown) => {
            if (hasFailureReason(error, 'unexpected_answer')) return undefined;
            throw error;
          },
        ),
      { concurrency: READ_CONCURRENCY },
    );
  }

  /** In the order of `services`: null for no link, and undefined for one that cannot be read. */
  async readLinks(services: readonly ServiceKey[]): Promise<(StoredLink | null | undefined)[]> {
    return (await this.readStorages(services)).map((storage) => storage?.link);
  }

  /** The non-removed services with a row that contains one of `texts`, restricted to `userIds` if given. */
  async findReferencingServices(
    texts: readonly string[],
    userIds?: readonly number[],
  ): Promise<ServiceKey[]> {
    const rows = await this.storage.searchValues(texts, userIds);
    const rowKeys = new Set(rows.map(({ user_id, name }) => `${user_id}:${splitName(name)?.id}`));
    const services = await this.services.listByClientIds(rows.map(({ user_id }) => user_id));
    return services.filter(
      ({ status, user_id, user_service_id }) =>
        status !== 'REMOVED' && rowKeys.has(`${user_id}:${user_service_id}`),
    );
  }

  private async readRows(
    { user_id, user_service_id }: ServiceKey,
    allNames: string[],
  ): Promise<ServiceStorage> {
    const keys = await this.getStorageKeys();
    const names = keys.selectNames(user_service_id, allNames);
    const rows: StoredRow[] = [];
    for (const name of names) rows.push({ name, value: await this.storage.getValue(user_id, name) });

    const candidates = rows.filter(
      ({ name, value }) =>
        (keys.isLinkName(name, user_service_id) || (!keys.isFixed && hasLinkField(value))) &&
        parseStoredLink(value),
    );
    const lacksConfiguredRow =
      keys.isFixed && !candidates.some(({ name }) => keys.isConfiguredName(name, user_service_id));
    const linkRows = lacksConfiguredRow ? [] : candidates;
    return {
      linkRows,
      names,
      link: mergeRows(linkRows),
      excludedLinkName: linkRows.length > 0 ? undefined : rows.find(({ value }) => hasLinkField(value))?.name,
      hasTunnelConfig: rows.some(({ value }) => isTunnelConfig(value)),
    };
  }
}

function mergeRows(rows: StoredRow[]): StoredLink | null {
  return mergeStoredLinks(compact(rows.map(({ value }) => parseStoredLink(value))));
}

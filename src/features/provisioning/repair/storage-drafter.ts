import { Injectable } from '@nestjs/common';
import { attemptAsync, isSubset } from 'es-toolkit';
import { type Draft, type Effects, NO_EFFECTS } from '../../../plan/index.js';
import type { PanelUser } from '../../../remna/api/panel-user.schema.js';
import { PanelUserRepository } from '../../../remna/api/panel-user.repository.js';
import { Settings } from '../../../settings/settings.js';
import { ClientRepository } from '../../../shm/api/client.repository.js';
import { type Service, ServiceRepository } from '../../../shm/api/service.repository.js';
import {
  createAccessChange,
  createClientSubject,
  createServiceSubject,
} from '../../../shm/domain/subjects.js';
import { isStopped } from '../../../shm/domain/installation/shared-account.js';
import { ToolError } from '../../../toolkit/index.js';
import { PrefixResolver } from '../../identity/link/prefix-resolver.js';
import { getStoredLinkStatus, parseStoredLink } from '../../identity/link/stored-link.js';
import { StoredLinkRepository } from '../../identity/link/stored-link.repository.js';
import { type StorageAddress, type StorageChange, StorageWriter } from './storage-writer.js';

export type StorageDraft = Draft<StorageChange, object | null>;

/** Where a new value comes from. Nothing is assumed about a value from the `caller`. */
type ValueSource = 'caller' | 'backup' | 'panel';

interface LinkChange {
  service: Service;
  account: PanelUser | undefined;
  oldValue: unknown;
  newValue: object | null;
  source: ValueSource;
}

/** Drafts the replacement of a storage row, with its effects on the link that the customer's app reads. */
@Injectable()
export class StorageDrafter {
  constructor(
    private readonly settings: Settings,
    private readonly prefixResolver: PrefixResolver,
    private readonly storedLinks: StoredLinkRepository,
    private readonly clients: ClientRepository,
    private readonly services: ServiceRepository,
    private readonly panelUsers: PanelUserRepository,
    private readonly storageWriter: StorageWriter,
  ) {}

  /** A null `newValue` deletes the row. */
  async draftReplacement(
    address: StorageAddress,
    newValue: object | null,
    source: ValueSource,
  ): Promise<StorageDraft> {
    const [client, service] = await Promise.all([
      this.clients.findById(address.user_id),
      this.findLinkedService(address),
    ]);
    if (!client) throw new ToolError('target_not_found', `No client has user_id=${address.user_id}`);
    const [draft, account] = await Promise.all([
      this.storageWriter.draftChange(address, newValue),
      service && this.findAccount(service),
    ]);
    const subject = createClientSubject(client);
    const oldValue = draft.backup?.payload ?? null;
    const isLossy = !draft.undo.possible && source !== 'panel';
    return {
      ...draft,
      subjects: service ? [subject, createServiceSubject(service)] : [subject],
      effects: {
        ...NO_EFFECTS,
        ...(service && getLinkEffects({ service, account, oldValue, newValue, source })),
        irreversible: isLossy ? [{ subject, description: 'No undo restores the old plain-text value.' }] : [],
      },
    };
  }

  async draftRestore(address: StorageAddress, backup: string | undefined): Promise<StorageDraft> {
    return this.draftReplacement(address, await this.storageWriter.readBackup(address, backup), 'backup');
  }

  /** The client's service whose link is stored under `name`, if any. */
  async findLinkedService({ user_id, name }: StorageAddress): Promise<Service | undefined> {
    const keys = await this.storedLinks.getStorageKeys();
    const services = await this.services.listByClientId(user_id);
    const isNamedAfter = (id: number): boolean => keys.selectNames(id, [name]).length > 0;
    const service = services.find(({ user_service_id }) => isNamedAfter(user_service_id));
    if (service || !isNamedAfter(user_id)) return service;
    const { hasSharedAccounts } = await this.prefixResolver.getUsernameMapper();
    return hasSharedAccounts ? (services.find((each) => !isStopped(each)) ?? services[0]) : undefined;
  }

  /** Undefined when the panel cannot be read, so that no link counts as the current one. */
  private async findAccount(service: Service): Promise<PanelUser | undefined> {
    if (!this.settings.hasBackend('remna')) return undefined;
    const [, accounts] = await attemptAsync(async () => {
      const mapper = await this.prefixResolver.getUsernameMapper();
      return this.panelUsers.findByUsernames(mapper.listAllUsernames(service));
    });
    return accounts?.[0];
  }
}

function getLinkEffects({ service, account, oldValue, newValue, source }: LinkChange): Partial<Effects> {
  const isCurrent = (value: unknown): boolean =>
    getStoredLinkStatus(parseStoredLink(value), account) === 'current';
  const isWorking = source === 'panel' || (source === 'backup' && isCurrent(newValue));
  const hasKnownOrigins = isSubset(listOrigins([oldValue, account?.subscriptionUrl]), listOrigins(newValue));
  const isRedirected = source === 'caller' || (source === 'backup' && !hasKnownOrigins);
  const description = "It replaces the stored link with one that is not known to be the panel's.";
  return {
    accessRemoved: isWorking ? [] : [createAccessChange(service, description)],
    accessRestored:
      isWorking && (source === 'panel' || !isCurrent(oldValue))
        ? [createAccessChange(service, "The stored link becomes the panel's current one.")]
        : [],
    trafficRedirected: isRedirected ? [{ subject: createServiceSubject(service), description }] : [],
  };
}

function listOrigins(value: unknown): string[] {
  return JSON.stringify(value).match(/\b[a-z][\w+.-]{0,30}:\/\/[^/"\\]+/gi) ?? [];
}

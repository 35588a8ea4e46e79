import { Injectable } from '@nestjs/common';
import { Settings } from '../../../settings/settings.js';
import { parseIdAfterPrefix } from '../../../shm/domain/installation/username-mapper.js';
import { ToolError } from '../../../toolkit/index.js';
import { StoredLinkRepository } from '../../identity/link/stored-link.repository.js';
import { type StorageDraft, StorageDrafter } from './storage-drafter.js';
import { type StorageAddress, StorageWriter } from './storage-writer.js';

export interface StorageEdit extends StorageAddress {
  value?: object;
  /** A backup reference; used when `value` is absent. */
  restore_from?: string;
}

/** Scripts record handled webhooks under these names; an edit would cause one to be handled twice. */
const WEBHOOK_RECORD_NAME = /^wh(evt)?_/i;

/** Drafts a caller's edit of a storage row, which must be a service's link or an allowlisted key. */
@Injectable()
export class StorageEditDrafter {
  constructor(
    private readonly settings: Settings,
    private readonly storedLinks: StoredLinkRepository,
    private readonly storageDrafter: StorageDrafter,
    private readonly storageWriter: StorageWriter,
  ) {}

  async draftEdit({ value, restore_from, ...address }: StorageEdit): Promise<StorageDraft> {
    const serviceId = await this.resolveServiceId(address);
    const replacement = value ?? (await this.storageWriter.readBackup(address, restore_from));
    if (!replacement)
      throw new ToolError(
        'precondition_failed',
        `restore_from=${restore_from} holds no value: the row was absent or empty`,
      );
    const draft = await this.storageDrafter.draftReplacement(
      address,
      replacement,
      value ? 'caller' : 'backup',
    );
    if (serviceId === null) return draft;
    const warning = `The link of service ${serviceId} is read from here; a wrong value leaves the client without it.`;
    return { ...draft, sideEffects: [warning, ...draft.sideEffects] };
  }

  /** Null for a name in `HQ_MCP_STORAGE_APP_KEYS`. Throws for any other name that is not a service's link. */
  private async resolveServiceId({ user_id, name }: StorageAddress): Promise<number | null> {
    if (WEBHOOK_RECORD_NAME.test(name))
      throw new ToolError(
        'invalid_input',
        `name=${JSON.stringify(name)} is a webhook record, which cannot be edited`,
      );
    if (this.settings.values.HQ_MCP_STORAGE_APP_KEYS?.includes(name)) return null;
    const { linkPrefixes, configuredPrefixes } = await this.storedLinks.getStorageKeys();
    const serviceId = linkPrefixes.map((prefix) => parseIdAfterPrefix(name, prefix)).find(Boolean);
    if (serviceId === undefined)
      throw new ToolError(
        'invalid_input',
        `name=${JSON.stringify(name)} must be ${configuredPrefixes[0]}<user_service_id>, or be listed in HQ_MCP_STORAGE_APP_KEYS`,
      );
    if (!(await this.storageDrafter.findLinkedService({ user_id, name })))
      throw new ToolError(
        'target_not_found',
        `user_id=${user_id} has no service with user_service_id=${serviceId}`,
      );
    return serviceId;
  }
}

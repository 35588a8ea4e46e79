import { Injectable } from '@nestjs/common';
import { pick, uniqBy } from 'es-toolkit';
import { computeHash } from '../../../common/hash.js';
import { PanelUserRepository } from '../../../remna/api/panel-user.repository.js';
import type { PanelUser } from '../../../remna/api/panel-user.schema.js';
import { type ReadContext, ToolError } from '../../../toolkit/index.js';
import { type StorageLayout, StorageLayoutDetector } from '../../identity/link/storage-layout-detector.js';
import {
  getStoredLinkStatus,
  hasCustomUrl,
  hasEncryptedLink,
  mayBeRevoked,
  type StoredLink,
} from '../../identity/link/stored-link.js';
import { type StoredRow, StoredLinkRepository } from '../../identity/link/stored-link.repository.js';
import { LinkRewriter, type RawUser } from './link-rewriter.js';
import { type LinkRow, type RelinkDraft, RelinkWriter } from './relink-writer.js';
import { type RepairTarget, RepairTargetReader, type ServiceIds } from './repair-target-reader.js';

/** The panel's response, and the field that SHM's web client and bot read. */
const DEFAULT_FIELDS: StorageLayout['fields'] = ['response', 'subscription_url'];

/** Drafts saving the panel's current record of an account in every storage row that holds the service's link. */
@Injectable()
export class RelinkDrafter {
  constructor(
    private readonly users: PanelUserRepository,
    private readonly targetReader: RepairTargetReader,
    private readonly storedLinks: StoredLinkRepository,
    private readonly layoutDetector: StorageLayoutDetector,
    private readonly relinkWriter: RelinkWriter,
  ) {}

  async draftRelink(context: ReadContext, ids: ServiceIds): Promise<RelinkDraft> {
    const target = await this.targetReader.readTarget(context, ids);
    const { link, linkRows } = target.storage;
    const account = selectOwnedAccount(target);
    const stored_link = getStoredLinkStatus(link, account);
    if (stored_link === 'current' && link && mayBeRevoked(link, account))
      throw new ToolError(
        'precondition_failed',
        `The stored link of user_service_id=${ids.user_service_id} is encrypted or has no subscription id, so it can be neither compared nor rewritten`,
        { remedy: 'Have the provisioning template store it again, or replace it with storage_edit.' },
      );
    if (stored_link === 'current')
      throw new ToolError(
        'no_change',
        `The stored link of user_service_id=${ids.user_service_id} is already current`,
      );

    const rawUser = await this.users.getRawUser(account);
    const rows = link ? rewriteRows(linkRows, link, account, rawUser) : await this.buildRows(target, rawUser);
    const keepsEncryptedLink = uniqBy([...rows, ...linkRows], ({ name }) => name).some(({ value }) =>
      hasEncryptedLink(value),
    );
    const draft = await this.relinkWriter.draftRows(
      { ...target.address, usernames: [account.username], hasEncryptedLink: keepsEncryptedLink },
      rows,
    );
    const name = rows.map((row) => row.name).join(', ');
    const before = { ...ids, name, panel_user: account.username, stored_link };
    return {
      ...draft,
      before,
      after: { ...before, stored_link: 'current' },
      preconditions: {
        ...before,
        stored: computeHash(draft.backup?.payload),
        link: computeHash(rawUser.subscriptionUrl),
      },
      sideEffects: [
        ...draft.sideEffects,
        'The client is not told, and must fetch the link and add it to their app.',
        stored_link === 'legacy' && 'The old Marzban link is not revoked, and may go on working.',
        link !== null &&
          hasCustomUrl(link, account) &&
          "A stored URL has another domain or path than the panel's, and is replaced with the panel's own.",
        keepsEncryptedLink &&
          'An encrypted Happ link cannot be rewritten and stays as it is, so the outcome will be partial.',
      ].filter((effect) => effect !== false),
    };
  }

  /** For a service without a link: the rows that the other services of its category have. */
  private async buildRows({ service, storage }: RepairTarget, rawUser: RawUser): Promise<LinkRow[]> {
    const { user_service_id, category } = service;
    if (storage.excludedLinkName)
      throw new ToolError(
        'precondition_failed',
        `The link of user_service_id=${user_service_id} is stored under another prefix`,
        { remedy: 'Set HQ_MCP_STORAGE_PREFIX to the prefix that provisioning uses.' },
      );
    const keys = await this.storedLinks.getStorageKeys();
    const rows = (await this.layoutDetector.getLayouts(category))
      .filter(({ fields }) => fields.length > 0)
      .map((layout) => ({ name: layout.prefix + user_service_id, value: buildValue(layout.fields, rawUser) }))
      // Customers' rows can suggest a name, so they must not cause other data to be overwritten.
      .filter(({ name }) => keys.isLinkName(name, user_service_id) || !storage.names.includes(name));
    const name = keys.getDefaultName(user_service_id);
    return rows.length > 0 ? rows : [{ name, value: buildValue(DEFAULT_FIELDS, rawUser) }];
  }
}

function rewriteRows(rows: StoredRow[], link: StoredLink, account: PanelUser, rawUser: RawUser): LinkRow[] {
  const rewriter = new LinkRewriter(
    rows.map(({ value }) => value),
    link,
    account,
    rawUser,
  );
  return rows.flatMap(({ name, value: oldValue }) => {
    const value = rewriter.rewriteValue(oldValue);
    if (computeHash(value) === computeHash(oldValue)) return [];
    if (typeof value === 'object') return { name, value };
    throw new ToolError(
      'precondition_failed',
      `Storage row ${name} holds plain text, which SHM's storage route cannot store, so its shape cannot be preserved`,
    );
  });
}

/** A client can write its own storage, so a name found only there must never be given that account's link. */
export function selectOwnedAccount({
  accounts,
  address,
  storage,
  isOwnerConfirmed,
}: RepairTarget): PanelUser {
  const namedAccounts = accounts.filter(({ username }) => address.usernames.includes(username));
  const [account] = namedAccounts;
  if (!account)
    throw new ToolError(
      'precondition_failed',
      `No panel account is named after user_service_id=${address.user_service_id}`,
      {
        remedy: accounts.length === 0 ? 'Use reprovision.' : undefined,
      },
    );
  if (!isOwnerConfirmed)
    throw new ToolError(
      'precondition_failed',
      `The panel account of user_service_id=${address.user_service_id} may be another customer's (owner_unconfirmed)`,
      { remedy: 'provisioning_diagnose gives the reason.' },
    );
  if (namedAccounts.length > 1 && storage.link?.username !== account.username)
    throw new ToolError(
      'precondition_failed',
      `${namedAccounts.length} panel accounts are named after user_service_id=${address.user_service_id}`,
    );
  return account;
}

function buildValue(fields: StorageLayout['fields'], rawUser: RawUser): object {
  const values = {
    response: rawUser,
    user: rawUser,
    subscriptionUrl: rawUser.subscriptionUrl,
    subscription_url: rawUser.subscriptionUrl,
  };
  return {
    ...(fields.includes('shortUuid') && rawUser),
    ...pick(
      values,
      fields.filter((field) => field !== 'shortUuid'),
    ),
  };
}

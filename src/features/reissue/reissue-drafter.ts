import { Injectable } from '@nestjs/common';
import { WriterRegistry } from '../../plan/writer-registry.js';
import type { UserEditDraft } from '../../remna/domain/user-edits/user-edit-draft.js';
import { type ToolCall, ToolError } from '../../toolkit/index.js';
import { ToolAccess } from '../../toolkit/tool-access.js';
import { MessageDrafter } from '../messaging/sending/message-drafter.js';
import { MessageRepository } from '../messaging/sending/message.repository.js';
import { selectOwnedAccount } from '../provisioning/repair/relink-drafter.js';
import { RepairTargetReader } from '../provisioning/repair/repair-target-reader.js';
import { createRowsBackup } from '../provisioning/repair/storage-writer.js';
import { getStoredLinkStatus, hasEncryptedLink } from '../identity/link/stored-link.js';
import type { ReissueDraft, ReissueRequest } from './reissue-change.js';

const LINK_PLACEHOLDER = /\{\s*subscription_link\s*\}/i;

/** Drafts a revoke, and checks beforehand that the new link can be stored and delivered. */
@Injectable()
export class ReissueDrafter {
  constructor(
    private readonly access: ToolAccess,
    private readonly writers: WriterRegistry,
    private readonly targetReader: RepairTargetReader,
    private readonly messages: MessageDrafter,
    private readonly history: MessageRepository,
  ) {}

  async draftReissue(
    { shm_user_id, user_service_id, text }: ReissueRequest,
    call: ToolCall,
  ): Promise<ReissueDraft> {
    if (!LINK_PLACEHOLDER.test(text))
      throw new ToolError(
        'invalid_input',
        'text must contain {subscription_link}, which delivers the new link',
      );
    // A deny list for one of the steps' own tools applies here too.
    const revoker = this.writers.getAuthorizedWriter(call.caller, 'subscription_ops');
    for (const tool of ['provisioning_repair', 'client_message'])
      this.access.assertAllowed(call.caller, tool);

    const target = await this.targetReader.readTarget(call, { user_id: shm_user_id, user_service_id });
    const account = selectOwnedAccount(target);
    const { link, linkRows } = target.storage;
    const textRow = linkRows.find(({ value }) => typeof value !== 'object');
    if (textRow)
      throw new ToolError(
        'precondition_failed',
        `Storage row ${textRow.name} holds the link as plain text, which SHM's storage route cannot replace`,
      );
    const message = await this.messages.draftMessages({ kind: 'service', text }, [
      { shm_user_id, user_service_id },
    ]);
    const revocation = (await revoker.draftChange(
      { user_id: account.id, action: 'revoke' },
      call,
    )) as UserEditDraft;
    const [lastMessage] = await this.history.listByClientIds([shm_user_id], 0);
    const isEncrypted = linkRows.some(({ value }) => hasEncryptedLink(value));
    const storageRows = linkRows.map(({ name }) => name);
    return {
      target: revocation.target,
      subjects: [...revocation.subjects, ...message.subjects],
      effects: { ...revocation.effects, messageSent: message.effects.messageSent },
      locks: [...revocation.locks, ...message.locks],
      before: {},
      after: { revoked_account: account.username, storage_rows: storageRows, ...message.after },
      preconditions: {
        account: revocation.preconditions,
        revokedAt: account.subRevokedAt,
        message: message.preconditions,
        storageRows,
      },
      sideEffects: [
        (lastMessage?.outcome === 'blocked' || lastMessage?.outcome === 'unreachable') &&
          `The client may be unreachable: their last message, by ${lastMessage.channel}, had the outcome ${lastMessage.outcome}.`,
        'The old link and its keys stop working on every device, until the client adds the new link.',
        'A blocked bot or a closed mailbox shows only when the message is sent, after the revoke.',
        getStoredLinkStatus(link, account) === 'legacy' &&
          'The old Marzban link is not revoked, and may go on working.',
        isEncrypted &&
          'An encrypted Happ link in storage cannot be rewritten, so the outcome will be partial.',
      ].filter((effect) => effect !== false),
      undo: { possible: false, note: 'A revoked link cannot be restored, and a message cannot be recalled.' },
      // A repeated job would cut off the clients who have just added their new link.
      deduplicationKeys: [`remna:reissue:${account.id}`],
      change: {
        revocation: revocation.change,
        address: target.address,
        needsRelink: link !== null,
        hasEncryptedLink: isEncrypted,
        text,
      },
      payload: revocation.payload,
      backup: link ? createRowsBackup(shm_user_id, linkRows) : undefined,
    };
  }
}

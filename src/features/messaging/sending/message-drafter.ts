import { Injectable } from '@nestjs/common';
import { mapAsync } from 'es-toolkit';
import { CustomerChannels } from '../../../channels/customer-channels.js';
import { DAY_MS } from '../../../common/time.js';
import { IneligibleMembersError } from '../../../jobs/index.js';
import type { Draft } from '../../../plan/index.js';
import { Settings } from '../../../settings/settings.js';
import { isOperatorLink } from '../content/link-finder.js';
import { MessageComposer, type MessageContent } from '../content/message-composer.js';
import { PlaceholderRegistry } from '../content/placeholder-registry.js';
import { OptOutRepository } from '../recipients/opt-out.repository.js';
import { RecipientReader } from '../recipients/recipient-reader.js';
import { createRefusal, type Recipient, type RecipientIds } from '../recipients/recipient.js';
import type { MessageChange, MessagePayload } from './message-change.js';
import { buildMessageDraft } from './message-draft.js';
import { type MessageKind, MessageRepository } from './message.repository.js';

export interface MessageRequest {
  text: string;
  subject?: string;
  kind: MessageKind;
}

const RECIPIENT_CONCURRENCY = 4;

@Injectable()
export class MessageDrafter {
  constructor(
    private readonly settings: Settings,
    private readonly channels: CustomerChannels,
    private readonly registry: PlaceholderRegistry,
    private readonly recipients: RecipientReader,
    private readonly optOuts: OptOutRepository,
    private readonly history: MessageRepository,
  ) {}

  /** Throws an `IneligibleMembersError` if any recipient is ineligible. */
  async draftMessages(
    request: MessageRequest,
    recipientIds: readonly RecipientIds[],
  ): Promise<Draft<MessageChange, MessagePayload>> {
    const composer = this.createComposer(request);
    const recipients = await this.readEligibleRecipients(request.kind, recipientIds);
    const messages = await mapEligible(recipients, (recipient) => composer.composeMessage(recipient));
    return buildMessageDraft(request.kind, composer, messages);
  }

  async previewMessage(request: MessageRequest, ids: RecipientIds): Promise<MessageContent> {
    const recipients = await this.recipients.readRecipients([ids]);
    return (await this.createComposer(request).composeMessage(requireRecipient(recipients, ids.shm_user_id)))
      .preview;
  }

  hasServicePlaceholder(request: MessageRequest): boolean {
    return this.createComposer(request).placeholders.some(({ isPerService }) => isPerService);
  }

  private createComposer(request: MessageRequest): MessageComposer {
    return new MessageComposer(request, this.registry.placeholders, (link) =>
      isOperatorLink(link, this.settings.values),
    );
  }

  private async readEligibleRecipients(
    kind: MessageKind,
    recipientIds: readonly RecipientIds[],
  ): Promise<Recipient[]> {
    const userIds = recipientIds.map(({ shm_user_id }) => shm_user_id);
    if (!this.channels.telegram && !this.channels.email)
      throw new IneligibleMembersError(
        new Map(userIds.map((id) => [id, 'no_channel_configured'])),
        'precondition_failed',
        'No channel to customers is configured',
        { remedy: 'The operator sets HQ_MCP_CUSTOMER_BOT_TOKEN, or HQ_MCP_SMTP_URL and HQ_MCP_SMTP_FROM.' },
      );
    const [recipients, optedOutIds, recentRecords] = await Promise.all([
      this.recipients.readRecipients(recipientIds),
      kind === 'promotional' ? this.optOuts.selectOptedOut(userIds) : new Set<number>(),
      this.history.listByClientIds(userIds, Date.now() - DAY_MS),
    ]);
    const limit = this.settings.values.HQ_MCP_MESSAGES_PER_CLIENT;
    return mapEligible(userIds, (userId) => {
      const recipient = requireRecipient(recipients, userId);
      if (optedOutIds.has(userId))
        throw recipient.createRefusal('opted_out', 'has opted out of promotional messages');
      if (recipient.contacts.length === 0)
        throw recipient.createRefusal(
          'unreachable',
          'is unreachable: SHM stores no usable contact for a configured channel',
        );
      const sentCount = recentRecords.filter(
        ({ shm_user_id, outcome }) => shm_user_id === userId && (outcome === 'sent' || outcome === 'unknown'),
      ).length;
      if (sentCount < limit) return recipient;
      const predicate = `was sent ${sentCount} messages in 24 hours, and HQ_MCP_MESSAGES_PER_CLIENT is ${limit}`;
      throw createRefusal(userId, 'daily_limit', predicate, 'cap_exceeded');
    });
  }
}

function requireRecipient(recipients: Map<number, Recipient>, userId: number): Recipient {
  const recipient = recipients.get(userId);
  if (!recipient) throw createRefusal(userId, 'no_client', 'does not exist', 'target_not_found');
  return recipient;
}

/** Throws one error for all refusals, so that a job leaves them all out before it drafts the rest again. */
async function mapEligible<Item, Result>(
  items: Item[],
  mapItem: (item: Item) => Result | Promise<Result>,
): Promise<Result[]> {
  const refusals: IneligibleMembersError[] = [];
  const mapOrRefuse = async (item: Item): Promise<Result[]> => {
    try {
      return [await mapItem(item)];
    } catch (error) {
      if (!(error instanceof IneligibleMembersError)) throw error;
      refusals.push(error);
      return [];
    }
  };
  const results = await mapAsync(items, mapOrRefuse, { concurrency: RECIPIENT_CONCURRENCY });
  const [first] = refusals;
  if (!first) return results.flat();
  throw new IneligibleMembersError(
    new Map(refusals.flatMap(({ reasonsById }) => [...reasonsById])),
    first.code,
    first.message,
  );
}

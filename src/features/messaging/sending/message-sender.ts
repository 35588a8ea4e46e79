import { Injectable, Logger } from '@nestjs/common';
import { CustomerChannels } from '../../../channels/customer-channels.js';
import type { Delivery } from '../../../channels/delivery.js';
import type { Attempt, VerificationResult } from '../../../plan/index.js';
import { ToolError } from '../../../toolkit/index.js';
import { CallScope } from '../../../upstream/call-scope.js';
import { UpstreamError } from '../../../upstream/upstream-error.js';
import type { MessageContent } from '../content/message-composer.js';
import type { Contact } from '../recipients/contacts.js';
import type { ChannelDelivery, MessageChange, MessagePayload } from './message-change.js';
import { MESSAGE_RETENTION_MS, type MessageKind, MessageRepository } from './message.repository.js';

/** A message's outcome is the first of these that any of its channels had. */
const OUTCOME_PRECEDENCE = ['sent', 'unknown', 'blocked', 'unreachable'] as const;

/** For the write log, by which a job stops sending when a channel is down or has stopped responding. */
const DISPOSITIONS = {
  sent: 'accepted',
  blocked: 'refused',
  unreachable: 'refused',
  unknown: 'lost',
} as const;

export function selectDecisiveDelivery(deliveries: readonly ChannelDelivery[]): ChannelDelivery | undefined {
  return OUTCOME_PRECEDENCE.flatMap((outcome) => deliveries.filter((each) => each.outcome === outcome))[0];
}

@Injectable()
export class MessageSender {
  constructor(
    private readonly channels: CustomerChannels,
    private readonly history: MessageRepository,
  ) {}

  /** Tries the next contact only where the previous channel proved that it delivered nothing. */
  async sendMessage(
    { planId, change }: Attempt<MessageChange>,
    payload: MessagePayload,
  ): Promise<ChannelDelivery[]> {
    const [userId = 0, ...otherIds] = change.userIds;
    const message = payload.get(userId);
    if (!message || otherIds.length > 0)
      throw new Error(`userIds=[${change.userIds.join()}] must be one client of the payload`);

    const { writeLog } = CallScope.getCurrent();
    const deliveries: ChannelDelivery[] = [];
    for (const contact of message.contacts) {
      const { channel } = contact;
      const recordId = await this.history.openRecord({
        shm_user_id: userId,
        plan_id: planId,
        channel,
        kind: change.kind,
      });
      const { outcome, detail } = await this.sendToContact(contact, message, change.kind).catch(
        async (error: unknown) => {
          if (!(error instanceof UpstreamError)) throw error;
          writeLog.push({ disposition: error.disposition });
          await this.history.deleteRecord(recordId);
          throw error;
        },
      );
      writeLog.push({ disposition: DISPOSITIONS[outcome] });
      // The outcome is known even if it cannot be stored, and the row then stays `unknown`.
      await this.history
        .closeRecord(recordId, outcome)
        .catch((error: unknown) => Logger.error(error, 'MessageSender'));
      deliveries.push({ channel, outcome, detail });
      // Blocking the bot declines its promotions, by whichever channel.
      const mayTryNext = outcome === 'unreachable' || (outcome === 'blocked' && change.kind === 'service');
      if (!mayTryNext) break;
    }
    return deliveries;
  }

  /** A channel cannot be asked afterwards, so this rests on its response, or on our record of it. */
  async verifyDelivery(attempt: Attempt<MessageChange, ChannelDelivery[]>): Promise<VerificationResult> {
    // A job asks about a whole group first. `part` makes it ask about each client.
    if (attempt.change.userIds.length > 1) return { effect: 'part', observed: {} };
    const deliveries = attempt.writeResponse ?? (await this.readRecordedDeliveries(attempt));
    const { outcome, channel, detail } = selectDecisiveDelivery(deliveries) ?? {};
    // Throwing is how a writer says that it cannot tell.
    if (outcome === 'unknown')
      throw new ToolError(
        'outcome_unsettled',
        `The message may have been delivered by ${channel} (${detail ?? 'no response was recorded'}), and is never resent`,
      );
    return {
      effect: outcome === 'sent' ? 'whole' : 'none',
      observed: {
        delivery: outcome ?? 'not_sent',
        channel,
        failures: deliveries.filter((each) => each.outcome !== 'sent'),
      },
    };
  }

  private async readRecordedDeliveries({
    planId,
    startedAt,
    change,
  }: Attempt<MessageChange>): Promise<ChannelDelivery[]> {
    if (Date.now() - Date.parse(startedAt) > MESSAGE_RETENTION_MS)
      throw new ToolError('outcome_unsettled', `The record of the message of plan_id=${planId} has expired`);
    return (await this.history.listByClientIds(change.userIds, 0))
      .filter(({ plan_id }) => plan_id === planId)
      .map(({ channel, outcome }) => ({ channel, outcome }));
  }

  private async sendToContact(
    contact: Contact,
    { subject, text }: MessageContent,
    kind: MessageKind,
  ): Promise<Delivery> {
    const { telegram, email } = this.channels;
    const options = { timeoutMs: CallScope.getCurrent().remainingMs };
    const delivery = await (contact.channel === 'telegram'
      ? telegram?.sendMessage(contact.chatId, text, options)
      : email?.sendMail(
          { to: contact.address, subject, text, isPromotional: kind === 'promotional' },
          options,
        ));
    return delivery ?? { outcome: 'unreachable', detail: 'the channel is not configured' };
  }
}

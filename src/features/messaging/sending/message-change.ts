import type { Channel, Delivery } from '../../../channels/delivery.js';
import type { MessageContent } from '../content/message-composer.js';
import type { Contact } from '../recipients/contacts.js';
import type { MessageKind } from './message.repository.js';

export interface MessageChange {
  kind: MessageKind;
  /** A draft covers a job's group of clients. A write covers one. */
  userIds: number[];
}

/** By client id. It holds addresses and secret values, and is never stored. */
export type MessagePayload = ReadonlyMap<number, MessageContent & { contacts: Contact[] }>;

/** One for each channel that was tried. */
export type ChannelDelivery = Delivery & { channel: Channel };

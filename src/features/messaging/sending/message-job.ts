import type { JobCapability, JobMember } from '../../../jobs/index.js';
import type { RecipientIds } from '../recipients/recipient.js';
import type { ChannelDelivery, MessageChange } from './message-change.js';
import type { MessageDrafter, MessageRequest } from './message-drafter.js';
import { selectDecisiveDelivery } from './message-sender.js';

/** `group` is not a tool argument: only a job sets it, so that one request reads many clients. */
export type MessageInput = MessageRequest & RecipientIds & { group?: RecipientIds[] };

/** `{shortfall}` takes several requests for each client, and a group must be drafted within one call's timeout. */
const MAX_GROUP_SIZE = 50;
const MAX_PREVIEW_LENGTH = 400;

export const MESSAGE_VARIABLES = ['HQ_MCP_CUSTOMER_BOT_TOKEN', 'HQ_MCP_SMTP_URL', 'REMNA_BASE_URL'] as const;

export function createMessageJob(
  drafter: MessageDrafter,
): JobCapability<MessageInput, MessageChange, ChannelDelivery[]> {
  return {
    unit: 'client',
    selectUnit: (input) => (drafter.hasServicePlaceholder(input) ? 'service' : undefined),
    variables: MESSAGE_VARIABLES,
    recordsBeforeSending: true,
    toArguments: (members) => ({
      ...toRecipientIds(members[0]),
      ...(members.length > 1 && { group: members.map(toRecipientIds) }),
    }),
    group: {
      maxSize: MAX_GROUP_SIZE,
      selectChange: (change, members) => ({ ...change, userIds: members.map(({ id }) => id) }),
      writesSeparately: true,
    },
    async reviewJob(input) {
      const { subject, text } = await drafter.previewMessage(input, input);
      const excerpt =
        text.length > MAX_PREVIEW_LENGTH ? `${text.slice(0, MAX_PREVIEW_LENGTH).toWellFormed()}…` : text;
      return { preview: { shm_user_id: input.shm_user_id, subject, text: excerpt } };
    },
    labelOutcome(outcome, { writeResponse = [] }) {
      if (outcome === 'verified') return { label: 'sent' };
      if (outcome === 'unknown') return { label: 'unknown' };
      const delivery = selectDecisiveDelivery(writeResponse);
      return delivery && { label: delivery.outcome, isExpected: true };
    },
  };
}

function toRecipientIds({ id, user_service_id }: JobMember): RecipientIds {
  return { shm_user_id: id, user_service_id: user_service_id ?? undefined };
}

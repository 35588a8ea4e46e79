import {
  type Attempt,
  type Draft,
  type VerificationResult,
  WRITE_OUTPUT,
  WriteInput,
  WriteTool,
} from '../../../plan/index.js';
import { Arg, argType, Tool } from '../../../toolkit/index.js';
import type { ChannelDelivery, MessageChange, MessagePayload } from '../sending/message-change.js';
import { MessageDrafter } from '../sending/message-drafter.js';
import { createMessageJob, type MessageInput } from '../sending/message-job.js';
import { MessageSender } from '../sending/message-sender.js';
import type { MessageKind } from '../sending/message.repository.js';

class ClientMessageInput extends WriteInput {
  @Arg(argType.id)
  shm_user_id!: number;

  @Arg(argType.text({ max: 3500 }), {
    description: 'Fills {name} {expiry} {balance} {shortfall} {subscription_link} {promo_code}',
  })
  text!: string;

  @Arg(argType.oneOf(['service', 'promotional']))
  kind!: MessageKind;

  @Arg(argType.text({ max: 150 }), { optional: true })
  subject?: string;

  @Arg(argType.id, { optional: true })
  user_service_id?: number;

  @Arg(argType.boolean)
  allow_duplicate = false;
}

@Tool({
  name: 'client_message',
  description: 'Plan a Telegram or email message.',
  input: ClientMessageInput,
  output: WRITE_OUTPUT,
  backends: ['shm'],
  toolset: 'care',
  access: 'rw',
})
export class ClientMessageTool extends WriteTool<
  ClientMessageInput,
  MessageChange,
  ChannelDelivery[],
  MessagePayload
> {
  readonly writes = [];
  readonly job: ReturnType<typeof createMessageJob>;

  constructor(
    private readonly drafter: MessageDrafter,
    private readonly sender: MessageSender,
  ) {
    super();
    this.job = createMessageJob(drafter);
  }

  draftChange(input: MessageInput): Promise<Draft<MessageChange, MessagePayload>> {
    return this.drafter.draftMessages(input, input.group ?? [input]);
  }

  performWrite(attempt: Attempt<MessageChange>, payload: MessagePayload): Promise<ChannelDelivery[]> {
    return this.sender.sendMessage(attempt, payload);
  }

  verifyWrite(attempt: Attempt<MessageChange, ChannelDelivery[]>): Promise<VerificationResult> {
    return this.sender.verifyDelivery(attempt);
  }
}

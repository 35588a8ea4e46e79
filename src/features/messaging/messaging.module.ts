import { Module } from '@nestjs/common';
import { ChannelsModule } from '../../channels/channels.module.js';
import { ShmModule } from '../../shm/shm.module.js';
import { PlaceholderRegistry } from './content/placeholder-registry.js';
import { OptOutRepository } from './recipients/opt-out.repository.js';
import { RecipientReader } from './recipients/recipient-reader.js';
import { MessageDrafter } from './sending/message-drafter.js';
import { MessageSender } from './sending/message-sender.js';
import { MessageRepository } from './sending/message.repository.js';
import { ClientMessageTool } from './tools/client-message.tool.js';
import { ClientOptOutTool } from './tools/client-opt-out.tool.js';

const EXPORTED_SERVICES = [
  MessageDrafter,
  MessageRepository,
  MessageSender,
  OptOutRepository,
  PlaceholderRegistry,
];

@Module({
  imports: [ChannelsModule, ShmModule],
  providers: [...EXPORTED_SERVICES, RecipientReader, ClientMessageTool, ClientOptOutTool],
  exports: EXPORTED_SERVICES,
})
export class MessagingModule {}

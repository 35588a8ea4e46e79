import { Module } from '@nestjs/common';
import { UserEditModule } from '../../remna/user-edit.module.js';
import { MessagingModule } from '../messaging/messaging.module.js';
import { ProvisioningModule } from '../provisioning/provisioning.module.js';
import { ReissueDrafter } from './reissue-drafter.js';
import { ReissueWriter } from './reissue-writer.js';
import { SubscriptionReissueTool } from './tools/subscription-reissue.tool.js';

@Module({
  imports: [MessagingModule, ProvisioningModule, UserEditModule],
  providers: [ReissueDrafter, ReissueWriter, SubscriptionReissueTool],
})
export class ReissueModule {}

import { Module } from '@nestjs/common';
import { BulkTargetResolver } from '../../domain/user-edits/bulk-target-resolver.js';
import { RemnaModule } from '../../remna.module.js';
import { UserEditModule } from '../../user-edit.module.js';
import { BulkOpsTool } from './bulk-ops.tool.js';
import { SubscriptionOpsTool } from './subscription-ops.tool.js';

@Module({
  imports: [RemnaModule, UserEditModule],
  providers: [BulkTargetResolver, BulkOpsTool, SubscriptionOpsTool],
})
export class UserEditToolsModule {}

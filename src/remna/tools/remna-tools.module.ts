import { Module } from '@nestjs/common';
import { FleetEditToolsModule } from './fleet-edits/fleet-edit-tools.module.js';
import { FleetToolsModule } from './fleet/fleet-tools.module.js';
import { SubscriberToolsModule } from './subscribers/subscriber-tools.module.js';
import { UserEditToolsModule } from './user-edits/user-edit-tools.module.js';

@Module({ imports: [FleetToolsModule, FleetEditToolsModule, SubscriberToolsModule, UserEditToolsModule] })
export class RemnaToolsModule {}

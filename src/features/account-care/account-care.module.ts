import { Module } from '@nestjs/common';
import { AuditModule } from '../../audit/audit.module.js';
import { ChannelsModule } from '../../channels/channels.module.js';
import { RemnaModule } from '../../remna/remna.module.js';
import { ShmModule } from '../../shm/shm.module.js';
import { MessagingModule } from '../messaging/messaging.module.js';
import { MonitoringModule } from '../monitoring/monitoring.module.js';
import { BanDrafter } from './ban/ban-drafter.js';
import { BanHistory } from './ban/ban-history.js';
import { BanWriter } from './ban/ban-writer.js';
import { SignInDrafter } from './sign-in/sign-in-drafter.js';
import { SignInReader } from './sign-in/sign-in-reader.js';
import { SignInWriter } from './sign-in/sign-in-writer.js';
import { BillingEventReader } from './timeline/billing-event-reader.js';
import { ClientTimelineService } from './timeline/client-timeline.service.js';
import { OperatorEventReader } from './timeline/operator-event-reader.js';
import { PanelEventReader } from './timeline/panel-event-reader.js';
import { ClientEditTool } from './tools/client-edit.tool.js';
import { ClientTimelineTool } from './tools/client-timeline.tool.js';

@Module({
  imports: [AuditModule, ChannelsModule, MessagingModule, MonitoringModule, RemnaModule, ShmModule],
  providers: [
    BanDrafter,
    BanHistory,
    BanWriter,
    SignInDrafter,
    SignInReader,
    SignInWriter,
    ClientEditTool,
    BillingEventReader,
    ClientTimelineService,
    OperatorEventReader,
    PanelEventReader,
    ClientTimelineTool,
  ],
})
export class AccountCareModule {}

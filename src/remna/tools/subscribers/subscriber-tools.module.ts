import { Module } from '@nestjs/common';
import { ReachReportService } from '../../domain/access/reach-report.service.js';
import { PanelActivityService } from '../../domain/activity/panel-activity.service.js';
import { ConnectionService } from '../../domain/connections/connection.service.js';
import { DeviceInventoryService } from '../../domain/devices/device-inventory.service.js';
import { SubscriptionPageService } from '../../domain/subscription-pages/subscription-page.service.js';
import { SubscriptionService } from '../../domain/subscriptions/subscription.service.js';
import { TargetResolver } from '../../domain/targets/target-resolver.js';
import { TrafficReportService } from '../../domain/traffic/traffic-report.service.js';
import { RemnaModule } from '../../remna.module.js';
import { ClientReachTool } from './client-reach.tool.js';
import { ConnectionsInspectTool } from './connections-inspect.tool.js';
import { DeviceInventoryTool } from './device-inventory.tool.js';
import { PanelActivityTool } from './panel-activity.tool.js';
import { SubpageReadTool } from './subpage-read.tool.js';
import { SubscriptionInspectTool } from './subscription-inspect.tool.js';
import { TrafficStatsTool } from './traffic-stats.tool.js';

const SERVICES = [
  ConnectionService,
  DeviceInventoryService,
  PanelActivityService,
  ReachReportService,
  SubscriptionPageService,
  SubscriptionService,
  TargetResolver,
  TrafficReportService,
];
const TOOLS = [
  ClientReachTool,
  ConnectionsInspectTool,
  DeviceInventoryTool,
  PanelActivityTool,
  SubpageReadTool,
  SubscriptionInspectTool,
  TrafficStatsTool,
];

@Module({ imports: [RemnaModule], providers: [...SERVICES, ...TOOLS] })
export class SubscriberToolsModule {}

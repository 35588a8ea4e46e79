import { Module } from '@nestjs/common';
import { ActionWaiter } from '../domain/actions/action-waiter.js';
import { WriteClassifier } from '../domain/classification/write-classifier.js';
import { ResourceResolver } from '../domain/lookup/resource-resolver.js';
import { PreconditionChecker } from '../domain/preconditions/precondition-checker.js';
import { ImpactService } from '../domain/writes/impact.service.js';
import { TargetResolver } from '../domain/writes/target-resolver.js';
import { WriteDrafter } from '../domain/writes/write-drafter.js';
import { WriteRunner } from '../domain/writes/write-runner.js';
import { HetznerModule } from '../hetzner.module.js';
import { ApplyFirewallTool } from './apply-firewall-to-server.tool.js';
import { FindOperationTool } from './find-operation.tool.js';
import { GetServerMetricsTool } from './get-server-metrics.tool.js';
import { GetServerTool } from './get-server.tool.js';
import { ListServersTool } from './list-servers.tool.js';
import { NamedReadTools, NamedWriteTools } from './named-operations.tool.js';
import { RawRequestTool } from './raw-request.tool.js';
import { ServerBackupTool } from './server-backup.tool.js';
import { ServerChangeTypeTool } from './server-change-type.tool.js';
import { ServerPowerTool } from './server-power.tool.js';
import { ServerRebuildTool } from './server-rebuild.tool.js';
import { ServerRescueTool } from './server-rescue.tool.js';
import { ServerSnapshotTool } from './server-snapshot.tool.js';
import { WaitActionTool } from './wait-action.tool.js';

@Module({
  imports: [HetznerModule],
  providers: [
    ActionWaiter,
    ResourceResolver,
    ImpactService,
    PreconditionChecker,
    TargetResolver,
    WriteClassifier,
    WriteDrafter,
    WriteRunner,
    ApplyFirewallTool,
    FindOperationTool,
    GetServerMetricsTool,
    GetServerTool,
    ListServersTool,
    RawRequestTool,
    ServerBackupTool,
    ServerChangeTypeTool,
    ServerPowerTool,
    ServerRebuildTool,
    ServerRescueTool,
    ServerSnapshotTool,
    WaitActionTool,
    NamedReadTools,
    NamedWriteTools,
  ],
})
export class HetznerToolsModule {}

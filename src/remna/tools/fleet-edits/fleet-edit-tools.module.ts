import { Module } from '@nestjs/common';
import { HostCreationService } from '../../domain/hosts/host-creation.service.js';
import { HostEditService } from '../../domain/hosts/host-edit.service.js';
import { HostRecreationService } from '../../domain/hosts/host-recreation.service.js';
import { HostRemovalService } from '../../domain/hosts/host-removal.service.js';
import { NodeSettingsService } from '../../domain/nodes/node-settings.service.js';
import { PluginSyncService } from '../../domain/plugins/plugin-sync.service.js';
import { RemnaModule } from '../../remna.module.js';
import { HostCleanupTool } from './host-cleanup.tool.js';
import { HostEditTool } from './host-edit.tool.js';
import { NodeManageTool } from './node-manage.tool.js';
import { PanelSyncTool } from './panel-sync.tool.js';

@Module({
  imports: [RemnaModule],
  providers: [
    HostCreationService,
    HostEditService,
    HostRemovalService,
    HostRecreationService,
    NodeSettingsService,
    PluginSyncService,
    HostEditTool,
    HostCleanupTool,
    NodeManageTool,
    PanelSyncTool,
  ],
})
export class FleetEditToolsModule {}

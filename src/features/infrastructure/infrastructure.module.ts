import { Global, Module } from '@nestjs/common';
import { NodeDirectory } from '../../hetzner/domain/node-directory.js';
import { HetznerModule } from '../../hetzner/hetzner.module.js';
import { RemnaModule } from '../../remna/remna.module.js';
import { ShmModule } from '../../shm/shm.module.js';
import { HetznerCostService } from './costs/hetzner-cost.service.js';
import { PanelBillingService } from './costs/panel-billing.service.js';
import { NodeDiagnosisService } from './diagnosis/node-diagnosis.service.js';
import { OutboundCheckService } from './diagnosis/outbound-check.service.js';
import { ServerCheckService } from './diagnosis/server-check.service.js';
import { NodeAddressService } from './placement/node-address.service.js';
import { PanelNodeDirectory } from './placement/panel-node-directory.js';
import { PlacementService } from './placement/placement.service.js';
import { ReachabilityModule } from './reachability/reachability.module.js';
import { InfraCostsTool } from './tools/infra-costs.tool.js';
import { NodeDiagnoseTool } from './tools/node-diagnose.tool.js';
import { ServerInventoryTool } from './tools/server-inventory.tool.js';
import { TransportInventoryService } from './transports/transport-inventory.service.js';

/** Global, because Hetzner's writers inject `NodeDirectory`. */
@Global()
@Module({
  imports: [ShmModule, RemnaModule, HetznerModule, ReachabilityModule],
  providers: [
    { provide: NodeDirectory, useClass: PanelNodeDirectory },
    NodeAddressService,
    PlacementService,
    OutboundCheckService,
    ServerCheckService,
    NodeDiagnosisService,
    HetznerCostService,
    PanelBillingService,
    TransportInventoryService,
    InfraCostsTool,
    NodeDiagnoseTool,
    ServerInventoryTool,
  ],
  exports: [
    HetznerCostService,
    ReachabilityModule,
    NodeDirectory,
    PlacementService,
    ServerCheckService,
    OutboundCheckService,
  ],
})
export class InfrastructureModule {}

import { Module, type OnModuleInit } from '@nestjs/common';
import { ModuleRef } from '@nestjs/core';
import { HetznerModule } from '../../hetzner/hetzner.module.js';
import { SequenceJobs } from '../../jobs/sequences/sequence-jobs.js';
import { RemnaModule } from '../../remna/remna.module.js';
import { InfrastructureModule } from '../infrastructure/infrastructure.module.js';
import { MonitoringModule } from '../monitoring/monitoring.module.js';
import { FootprintService } from './footprint/footprint.service.js';
import { MaintenanceSequence } from './maintenance/maintenance.sequence.js';
import { OrderService } from './order.service.js';
import { ProvisionPlanner } from './provision/provision-planner.js';
import { ProvisionSequence } from './provision/provision.sequence.js';
import { AddressSources } from './replace/address-sources.js';
import { ReplacementPlanner } from './replace/replacement-planner.js';
import { ReplacementSequence } from './replace/replacement.sequence.js';
import { RetirementPlanner } from './retire/retirement-planner.js';
import { RetirementSequence } from './retire/retirement.sequence.js';
import { AddressTrials } from './steps/address-trials.js';
import { DnsSteps } from './steps/dns-steps.js';
import { HostSteps } from './steps/host-steps.js';
import { NewServerSteps } from './steps/new-server-steps.js';
import { NodeSteps } from './steps/node-steps.js';
import { ServerSteps } from './steps/server-steps.js';
import { NodeMaintenanceTool } from './tools/node-maintenance.tool.js';
import { NodeProvisionTool } from './tools/node-provision.tool.js';
import { NodeReplaceTool } from './tools/node-replace.tool.js';
import { NodeRetireTool } from './tools/node-retire.tool.js';

const SEQUENCES = [MaintenanceSequence, ProvisionSequence, ReplacementSequence, RetirementSequence];

@Module({
  imports: [RemnaModule, HetznerModule, InfrastructureModule, MonitoringModule],
  providers: [
    ...SEQUENCES,
    AddressSources,
    AddressTrials,
    DnsSteps,
    FootprintService,
    HostSteps,
    NewServerSteps,
    NodeSteps,
    OrderService,
    ProvisionPlanner,
    ReplacementPlanner,
    RetirementPlanner,
    ServerSteps,
    NodeMaintenanceTool,
    NodeProvisionTool,
    NodeReplaceTool,
    NodeRetireTool,
  ],
})
export class NodeLifecycleModule implements OnModuleInit {
  constructor(
    private readonly modules: ModuleRef,
    private readonly jobs: SequenceJobs,
  ) {}

  onModuleInit(): void {
    for (const sequence of SEQUENCES) this.jobs.registerSequence(this.modules.get(sequence));
  }
}

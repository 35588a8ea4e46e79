import { Module } from '@nestjs/common';
import { HetznerModule } from '../../hetzner/hetzner.module.js';
import { RemnaModule } from '../../remna/remna.module.js';
import { ShmModule } from '../../shm/shm.module.js';
import { InfrastructureModule } from '../infrastructure/infrastructure.module.js';
import { ReconciliationModule } from '../reconciliation/reconciliation.module.js';
import { ReportsModule } from '../reports/reports.module.js';
import { CheckRunner } from './checks/check-runner.js';
import { CHECK_PROVIDERS } from './checks/check.providers.js';
import { DigestService } from './digest/digest.service.js';
import { IncidentHooks } from './incidents/incident-hooks.js';
import { IncidentReader } from './incidents/incident-reader.js';
import { IncidentTracker } from './incidents/incident-tracker.js';
import { IncidentUpdater } from './incidents/incident-updater.js';
import { IncidentRepository } from './incidents/incident.repository.js';
import { SilenceService } from './incidents/silence.service.js';
import { Monitor } from './monitor.js';
import { IncidentListTool } from './tools/incident-list.tool.js';
import { IncidentUpdateTool } from './tools/incident-update.tool.js';
import { OpsDigestTool } from './tools/ops-digest.tool.js';

@Module({
  imports: [ShmModule, RemnaModule, HetznerModule, InfrastructureModule, ReconciliationModule, ReportsModule],
  providers: [
    ...CHECK_PROVIDERS,
    CheckRunner,
    DigestService,
    IncidentHooks,
    IncidentReader,
    IncidentRepository,
    IncidentTracker,
    IncidentUpdater,
    SilenceService,
    Monitor,
    IncidentListTool,
    IncidentUpdateTool,
    OpsDigestTool,
  ],
  exports: [DigestService, IncidentHooks, IncidentRepository, SilenceService, Monitor],
})
export class MonitoringModule {}

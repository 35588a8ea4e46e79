import { type DynamicModule, Module } from '@nestjs/common';
import { AbuseModule } from './features/abuse/abuse.module.js';
import { AccountCareModule } from './features/account-care/account-care.module.js';
import { AlertsModule } from './features/alerts/alerts.module.js';
import { CompensationModule } from './features/compensation/compensation.module.js';
import { ExportsModule } from './features/exports/exports.module.js';
import { IdentityModule } from './features/identity/identity.module.js';
import { InfrastructureModule } from './features/infrastructure/infrastructure.module.js';
import { MessagingModule } from './features/messaging/messaging.module.js';
import { MonitoringModule } from './features/monitoring/monitoring.module.js';
import { NodeLifecycleModule } from './features/node-lifecycle/node-lifecycle.module.js';
import { PlatformModule } from './features/platform/platform.module.js';
import { PromotionsModule } from './features/promotions/promotions.module.js';
import { ProvisioningModule } from './features/provisioning/provisioning.module.js';
import { ReconciliationModule } from './features/reconciliation/reconciliation.module.js';
import { ReissueModule } from './features/reissue/reissue.module.js';
import { ReportsModule } from './features/reports/reports.module.js';
import { SegmentsModule } from './features/segments/segments.module.js';
import { HetznerToolsModule } from './hetzner/tools/hetzner-tools.module.js';
import { JobsModule } from './jobs/jobs.module.js';
import { SchedulesModule } from './jobs/schedules/schedules.module.js';
import { PlanModule } from './plan/plan.module.js';
import { ReadModelModule } from './read-model/read-model.module.js';
import { RedactionModule } from './redaction/redaction.module.js';
import { RemnaToolsModule } from './remna/tools/remna-tools.module.js';
import type { Settings } from './settings/settings.js';
import { SettingsModule } from './settings/settings.module.js';
import { ShmToolsModule } from './shm/tools/shm-tools.module.js';
import { SqlModule } from './sql/sql.module.js';
import { StoreModule } from './store/store.module.js';
import { ToolkitModule } from './toolkit/toolkit.module.js';

/** Every tool and its dependencies, without a transport. Each entry point adds its own. */
@Module({
  imports: [
    RedactionModule,
    StoreModule,
    ToolkitModule,
    PlanModule,
    JobsModule,
    SchedulesModule,
    // Systems
    ShmToolsModule,
    RemnaToolsModule,
    HetznerToolsModule,
    SqlModule,
    // Features
    ReadModelModule,
    IdentityModule,
    PlatformModule,
    ProvisioningModule,
    ReconciliationModule,
    InfrastructureModule,
    AbuseModule,
    MessagingModule,
    ReportsModule,
    MonitoringModule,
    NodeLifecycleModule,
    AlertsModule,
    SegmentsModule,
    ExportsModule,
    CompensationModule,
    ReissueModule,
    AccountCareModule,
    PromotionsModule,
  ],
})
export class CoreModule {
  static forRoot(settings: Settings): DynamicModule {
    return { module: CoreModule, imports: [SettingsModule.forRoot(settings)] };
  }
}

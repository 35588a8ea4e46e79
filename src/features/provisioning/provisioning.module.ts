import { Module } from '@nestjs/common';
import { RemnaModule } from '../../remna/remna.module.js';
import { ShmModule } from '../../shm/shm.module.js';
import { IdentityModule } from '../identity/identity.module.js';
import { InfrastructureModule } from '../infrastructure/infrastructure.module.js';
import { ClientDiagnoser } from './diagnosis/client-diagnoser.js';
import { ConnectivityChecker } from './diagnosis/connectivity-checker.js';
import { LateExpiryChecker } from './diagnosis/late-expiry-checker.js';
import { ProvisioningDiagnoser } from './diagnosis/provisioning-diagnoser.js';
import { ProvisioningReporter } from './diagnosis/provisioning-reporter.js';
import { VerdictConfirmer } from './diagnosis/verdict-confirmer.js';
import { CreateEventFinder } from './repair/create-event-finder.js';
import { RelinkDrafter } from './repair/relink-drafter.js';
import { RelinkWriter } from './repair/relink-writer.js';
import { RepairTargetReader } from './repair/repair-target-reader.js';
import { ReprovisionWriter } from './repair/reprovision-writer.js';
import { StorageDrafter } from './repair/storage-drafter.js';
import { StorageEditDrafter } from './repair/storage-edit-drafter.js';
import { StorageWriter } from './repair/storage-writer.js';
import { TaskMonitor } from './repair/task-monitor.js';
import { TaskWriter } from './repair/task-writer.js';
import { ClientDiagnoseTool } from './tools/client-diagnose.tool.js';
import { ProvisioningDiagnoseTool } from './tools/provisioning-diagnose.tool.js';
import { ProvisioningRepairTool } from './tools/provisioning-repair.tool.js';
import { StorageEditTool } from './tools/storage-edit.tool.js';

@Module({
  imports: [ShmModule, RemnaModule, IdentityModule, InfrastructureModule],
  providers: [
    ClientDiagnoser,
    ConnectivityChecker,
    LateExpiryChecker,
    ProvisioningDiagnoser,
    VerdictConfirmer,
    ProvisioningReporter,
    CreateEventFinder,
    RelinkDrafter,
    RelinkWriter,
    RepairTargetReader,
    ReprovisionWriter,
    StorageDrafter,
    StorageEditDrafter,
    StorageWriter,
    TaskMonitor,
    TaskWriter,
    ClientDiagnoseTool,
    ProvisioningDiagnoseTool,
    ProvisioningRepairTool,
    StorageEditTool,
  ],
  exports: [RelinkDrafter, RelinkWriter, RepairTargetReader],
})
export class ProvisioningModule {}

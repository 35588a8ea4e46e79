import { Global, Module } from '@nestjs/common';
import { AccountBillingDirectory } from '../../remna/domain/access/account-billing.js';
import { RemnaModule } from '../../remna/remna.module.js';
import { UserEditModule } from '../../remna/user-edit.module.js';
import { ShmModule } from '../../shm/shm.module.js';
import { IdentityModule } from '../identity/identity.module.js';
import { AccessMismatchFinder } from './access/access-mismatch-finder.js';
import { ShmAccountBillingDirectory } from './billing/shm-account-billing-directory.js';
import { ManualDisableTracker } from './manual-disables/manual-disable-tracker.js';
import { ManualDisableRepository } from './manual-disables/manual-disable.repository.js';
import { RepairScopeResolver } from './repair/repair-scope-resolver.js';
import { RepairSelector } from './repair/repair-selector.js';
import { CandidateConfirmer } from './scan/candidate-confirmer.js';
import { FindingExplainer } from './scan/finding-explainer.js';
import { Rechecker } from './scan/rechecker.js';
import { Reconciler } from './scan/reconciler.js';
import { ScanRunner } from './scan/scan-runner.js';
import { ScanRepository } from './scan/scan.repository.js';
import { SourceReader } from './scan/source-reader.js';
import { StoredLinkSampler } from './scan/stored-link-sampler.js';
import { SyncAuditTool } from './tools/sync-audit.tool.js';
import { SyncRepairTool } from './tools/sync-repair.tool.js';

/** Global, because the panel's writers inject `AccountBillingDirectory`. */
@Global()
@Module({
  imports: [ShmModule, RemnaModule, UserEditModule, IdentityModule],
  providers: [
    { provide: AccountBillingDirectory, useClass: ShmAccountBillingDirectory },
    CandidateConfirmer,
    FindingExplainer,
    ManualDisableRepository,
    ManualDisableTracker,
    Rechecker,
    Reconciler,
    ScanRepository,
    ScanRunner,
    SourceReader,
    StoredLinkSampler,
    AccessMismatchFinder,
    RepairScopeResolver,
    RepairSelector,
    SyncAuditTool,
    SyncRepairTool,
  ],
  exports: [AccessMismatchFinder, AccountBillingDirectory, ScanRepository],
})
export class ReconciliationModule {}

import { Global, Module } from '@nestjs/common';
import { AuditModule } from '../audit/audit.module.js';
import { PlanApplier } from './apply/plan-applier.js';
import { ApprovalRequirement } from './approval/approval-requirement.js';
import { ApprovalService } from './approval/approval.service.js';
import { AuthorConfirmer } from './approval/author-confirmer.js';
import { DeferredConfirmer } from './approval/deferred-confirmer.js';
import { AuthorDirectory } from './author-directory.js';
import { AttemptRepository } from './storage/attempt.repository.js';
import { HistoryRepository } from './policy/history.repository.js';
import { CapGate } from './policy/cap-gate.js';
import { OperationCapGuard } from './policy/cap.guards.js';
import { FreshnessChecker } from './approval/freshness-checker.js';
import { Drafter } from './drafter.js';
import { PlanRepository } from './storage/plan.repository.js';
import { Planner } from './planner.js';
import { Policy } from './policy/policy.js';
import { RejectionRepository } from './storage/rejection.repository.js';
import { PlanReviewer } from './approval/review/plan-reviewer.js';
import { OpsAuditTool } from './tools/ops-audit.tool.js';
import { OpsConfirmTool } from './tools/ops-confirm.tool.js';
import { OpsPlansTool } from './tools/ops-plans.tool.js';
import { OpsUndoTool } from './tools/ops-undo.tool.js';
import { UnclosedAttempts } from './apply/unclosed-attempts.js';
import { WriterRegistry } from './writer-registry.js';

/** Global, because every write tool is handed the `Planner`. */
@Global()
@Module({
  imports: [AuditModule],
  providers: [
    PlanApplier,
    ApprovalRequirement,
    ApprovalService,
    AttemptRepository,
    AuthorConfirmer,
    AuthorDirectory,
    DeferredConfirmer,
    CapGate,
    HistoryRepository,
    Drafter,
    FreshnessChecker,
    OperationCapGuard,
    PlanRepository,
    Planner,
    PlanReviewer,
    Policy,
    RejectionRepository,
    UnclosedAttempts,
    WriterRegistry,
    OpsAuditTool,
    OpsConfirmTool,
    OpsPlansTool,
    OpsUndoTool,
  ],
  exports: [
    AuditModule,
    ApprovalRequirement,
    AuthorDirectory,
    CapGate,
    Drafter,
    FreshnessChecker,
    HistoryRepository,
    PlanRepository,
    PlanReviewer,
    Policy,
    RejectionRepository,
    WriterRegistry,
    AttemptRepository,
    ApprovalService,
    OperationCapGuard,
    Planner,
    UnclosedAttempts,
  ],
})
export class PlanModule {}

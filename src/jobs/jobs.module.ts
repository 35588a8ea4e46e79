import { Global, Module } from '@nestjs/common';
import { JobPlanHandler } from '../plan/job-plan-handler.js';
import { JobControl } from './job-control.js';
import { JobEvents } from './job-events.js';
import { JobKindRegistry } from './job-kind.js';
import { JobQueries } from './job-queries.js';
import { BatchApplier } from './members/batch-applier.js';
import { MemberDrafter } from './members/member-drafter.js';
import { MemberSteps } from './members/member-steps.js';
import { PageAssessor } from './members/page-assessor.js';
import { SegmentAssessor } from './members/segment-assessor.js';
import { SegmentBatchRunner } from './members/segment-batch-runner.js';
import { SegmentJobs } from './members/segment-jobs.js';
import { EarlyConfirmer } from './planning/early-confirmer.js';
import { JobPlanGateway } from './planning/job-plan-gateway.js';
import { JobPlanner } from './planning/job-planner.js';
import { JobPolicy } from './planning/job-policy.js';
import { JobStarter } from './planning/job-starter.js';
import { JobDispatcher } from './running/job-dispatcher.js';
import { JobRunner } from './running/job-runner.js';
import { JobWorkers } from './running/job-workers.js';
import { SequenceJobs } from './sequences/sequence-jobs.js';
import { SequenceRunner } from './sequences/sequence-runner.js';
import { SequenceRepository } from './sequences/sequence.repository.js';
import { StepSettler } from './sequences/step-settler.js';
import { StepWriter } from './sequences/step-writer.js';
import { StepExecutor } from './steps/step-executor.js';
import { StepRecorder } from './steps/step-recorder.js';
import { StepRecovery } from './steps/step-recovery.js';
import { JobItemRepository } from './storage/job-item.repository.js';
import { JobRepository } from './storage/job.repository.js';
import { JobControlTool } from './tools/job-control.tool.js';
import { JobCreateTool } from './tools/job-create.tool.js';
import { JobStatusTool } from './tools/job-status.tool.js';

/** Global, because the planner is handed `JobPlanHandler`, and any feature may issue or list jobs. */
@Global()
@Module({
  providers: [
    { provide: JobPlanHandler, useClass: JobPlanGateway },
    JobControl,
    JobDispatcher,
    JobEvents,
    JobItemRepository,
    JobKindRegistry,
    JobPlanner,
    JobPolicy,
    JobQueries,
    JobRepository,
    JobRunner,
    JobStarter,
    EarlyConfirmer,
    JobWorkers,
    MemberDrafter,
    MemberSteps,
    PageAssessor,
    SegmentAssessor,
    SegmentBatchRunner,
    BatchApplier,
    SegmentJobs,
    SequenceJobs,
    SequenceRepository,
    SequenceRunner,
    StepExecutor,
    StepRecorder,
    StepRecovery,
    StepSettler,
    StepWriter,
    JobControlTool,
    JobCreateTool,
    JobStatusTool,
  ],
  exports: [
    JobControl,
    JobEvents,
    JobItemRepository,
    JobKindRegistry,
    JobPlanHandler,
    JobPlanner,
    JobQueries,
    JobRepository,
    SegmentJobs,
    SequenceJobs,
    StepExecutor,
  ],
})
export class JobsModule {}

import { Injectable, type OnModuleInit } from '@nestjs/common';
import { rejectRedactionMarkers } from '../../plan/plan-assessment.js';
import type { JobPlanOutput } from '../../plan/write-output.js';
import type { ToolCall } from '../../toolkit/index.js';
import { ToolAccess } from '../../toolkit/tool-access.js';
import {
  type JobAssessment,
  type JobContext,
  type JobKind,
  JobKindRegistry,
  type JobProgress,
  type JobRequest,
} from '../job-kind.js';
import type { Job } from '../job.js';
import { JobPlanner } from '../planning/job-planner.js';
import { SegmentSource } from '../segment-source.js';
import type { AssessmentTotals } from './assessment-totals.js';
import { BatchApplier } from './batch-applier.js';
import type { BatchHealth } from './batch-health.js';
import { MemberSteps } from './member-steps.js';
import { SegmentAssessor } from './segment-assessor.js';
import { SegmentBatchRunner } from './segment-batch-runner.js';
import { SEGMENT_KIND, type SegmentDefinition, type SegmentStep } from './segment-job.js';

export interface SegmentJobRequest {
  /** The issuing tool's arguments, which the approver sees. */
  input: object;
  segmentId: string;
  steps: [SegmentStep, ...SegmentStep[]];
  preview?: object;
}

/** The kind of job that runs one or more write tools for each member of a segment. */
@Injectable()
export class SegmentJobs implements JobKind<SegmentDefinition>, OnModuleInit {
  readonly name = SEGMENT_KIND;

  constructor(
    private readonly kinds: JobKindRegistry,
    private readonly access: ToolAccess,
    private readonly segments: SegmentSource,
    private readonly steps: MemberSteps,
    private readonly planner: JobPlanner,
    private readonly assessor: SegmentAssessor,
    private readonly batches: SegmentBatchRunner,
    private readonly applier: BatchApplier,
  ) {}

  onModuleInit(): void {
    this.kinds.registerKind(this);
  }

  /** For any tool with `access: 'rw'` and `output: JOB_PLAN_OUTPUT`. `ops_confirm` starts the job. */
  async createPlan(
    call: ToolCall,
    { input, segmentId, steps, preview }: SegmentJobRequest,
  ): Promise<JobPlanOutput> {
    rejectRedactionMarkers(input);
    const definition = {
      segmentId,
      preview,
      steps: steps.map((step) => this.steps.validateStep(call.caller, step)),
    };
    await this.segments.countMembers(segmentId);
    const isPanelTool = this.access.getSpec(steps[0].tool).backends.includes('remna');
    return this.planner.createJobPlan(call, {
      kind: this.name,
      input: { ...input },
      stepTools: steps.map(({ tool }) => tool),
      target: { system: isPanelTool ? 'remna' : 'shm' },
      definition,
    });
  }

  assessJob(job: Job<SegmentDefinition>, context: JobContext): Promise<JobAssessment> {
    return this.assessor.assessJob(job as Job<SegmentDefinition, AssessmentTotals>, context);
  }

  advanceJob(job: Job<SegmentDefinition>, context: JobContext): Promise<JobProgress> {
    return this.batches.runBatch(job as Job<SegmentDefinition, BatchHealth>, context);
  }

  releaseJob(jobId: string): Promise<void> {
    return this.applier.discardNextDraft(jobId);
  }

  createUndoRequest({ kind, stepTools, target, definition }: Job<SegmentDefinition>): JobRequest {
    return { kind, input: {}, stepTools, target, definition: { steps: definition.steps } };
  }
}

import { Injectable, type OnModuleInit } from '@nestjs/common';
import { uniq } from 'es-toolkit';
import type { Target } from '../../plan/draft.js';
import { rejectRedactionMarkers } from '../../plan/plan-assessment.js';
import type { JobPlanOutput } from '../../plan/write-output.js';
import { type ToolCall, ToolError } from '../../toolkit/index.js';
import {
  type JobAssessment,
  type JobContext,
  type JobKind,
  JobKindRegistry,
  type JobProgress,
  type JobRequest,
} from '../job-kind.js';
import type { SequenceView } from '../job-views.js';
import type { Job } from '../job.js';
import { JobPlanner } from '../planning/job-planner.js';
import { assessSteps, createItems } from './sequence-items.js';
import { describeSequence } from './sequence-report.js';
import { SequenceRunner, type SequenceState } from './sequence-runner.js';
import {
  mayHaveEffect,
  type Sequence,
  SEQUENCE_KIND,
  type SequenceDefinition,
  type SequencePlan,
  type SequenceStep,
} from './sequence.js';
import { SequenceRepository } from './sequence.repository.js';

export interface SequenceRequest<Parameters> {
  /** The issuing tool's arguments, normalised so that an equal request is recognised. */
  input: object;
  /** One sequence at a time runs on it. */
  target: Required<Target>;
  parameters: Parameters;
}

type SequenceJob = Job<SequenceDefinition, SequenceState>;

/** The kind of job that runs write tools and checks in order, and compensates for them after a failure. */
@Injectable()
export class SequenceJobs implements JobKind<SequenceDefinition, SequenceState>, OnModuleInit {
  readonly name = SEQUENCE_KIND;
  private readonly sequences = new Map<string, Sequence>();

  constructor(
    private readonly kinds: JobKindRegistry,
    private readonly planner: JobPlanner,
    private readonly repository: SequenceRepository,
    private readonly runner: SequenceRunner,
  ) {}

  onModuleInit(): void {
    this.kinds.registerKind(this);
  }

  /** Call it in `onModuleInit`. */
  registerSequence(sequence: Sequence): void {
    this.sequences.set(sequence.name, sequence);
  }

  /** For any tool with `access: 'rw'` and `output: JOB_PLAN_OUTPUT`. `ops_confirm` starts the job. */
  async createPlan<Parameters>(
    call: ToolCall,
    sequence: Sequence<Parameters>,
    { input, target, parameters }: SequenceRequest<Parameters>,
  ): Promise<JobPlanOutput> {
    rejectRedactionMarkers(input);
    const { steps, compensations } = sequence.buildPlan(parameters);
    return this.planner.createJobPlan(call, {
      kind: this.name,
      input: { ...input },
      stepTools: uniq([...steps, ...compensations].flatMap(({ tool }) => tool ?? [])),
      target,
      definition: { sequence: sequence.name, parameters } satisfies SequenceDefinition,
    });
  }

  async assessJob(job: SequenceJob): Promise<JobAssessment> {
    const conflict = await this.repository.findConflict(job);
    if (conflict) throw new ToolError('precondition_failed', conflict);
    const plan = this.buildPlan(job);
    const steps = job.undoes
      ? await this.listOwedCompensations(job.undoes, plan)
      : [...plan.steps, ...plan.compensations];
    await this.repository.insertSteps(job.id, createItems(job, plan, steps));
    return assessSteps(job, plan, steps);
  }

  advanceJob(job: SequenceJob, context: JobContext): Promise<JobProgress<SequenceState>> {
    return this.runner.runNextStep(job, this.buildPlan(job), context);
  }

  async describeSequence(job: SequenceJob): Promise<SequenceView> {
    return describeSequence(job, await this.repository.listSteps(job.id), this.buildPlan(job));
  }

  createUndoRequest({ id, kind, status, stepTools, target, definition, undoes }: SequenceJob): JobRequest {
    if (status !== 'cancelled' || undoes)
      throw new ToolError(
        'not_reversible',
        `job_id=${id} cannot be undone; only a cancelled sequence leaves steps to compensate`,
      );
    return { kind, input: {}, stepTools, target, definition };
  }

  private async listOwedCompensations(jobId: string, plan: SequencePlan): Promise<SequenceStep[]> {
    const items = await this.repository.listSteps(jobId);
    const names = new Set(items.filter(mayHaveEffect).map(({ data }) => data.name));
    const owed = plan.compensations.filter(({ compensates }) =>
      compensates.some(({ name }) => names.has(name)),
    );
    if (owed.length === 0) throw new ToolError('not_reversible', `job_id=${jobId} changed nothing`);
    return owed;
  }

  private buildPlan({ definition }: SequenceJob): SequencePlan {
    const sequence = this.sequences.get(definition.sequence);
    if (!sequence)
      throw new ToolError('precondition_failed', `This version has no sequence=${definition.sequence}`);
    return sequence.buildPlan(definition.parameters);
  }
}

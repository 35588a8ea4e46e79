import { JOB_PLAN_OUTPUT, type JobPlanOutput } from '../../plan/write-output.js';
import { Arg, argType, Tool, type ToolCall, type ToolHandler } from '../../toolkit/index.js';
import { SegmentJobs } from '../members/segment-jobs.js';

class JobCreateInput {
  @Arg(argType.text())
  tool!: string;

  @Arg(argType.jsonObject, { description: 'Without ids' })
  arguments!: Record<string, unknown>;

  @Arg(argType.uuid)
  segment_id!: string;
}

@Tool({
  name: 'job_create',
  description:
    'Plan one job that runs a per-customer write tool over a segment. A person can approve it beyond the caps.',
  input: JobCreateInput,
  output: JOB_PLAN_OUTPUT,
  backends: [['shm', 'remna']],
  toolset: 'jobs',
  access: 'rw',
})
export class JobCreateTool implements ToolHandler<JobCreateInput> {
  constructor(private readonly jobs: SegmentJobs) {}

  handleCall(input: JobCreateInput, call: ToolCall): Promise<JobPlanOutput> {
    const step = { tool: input.tool.toLowerCase(), arguments: input.arguments };
    return this.jobs.createPlan(call, { input, segmentId: input.segment_id, steps: [step] });
  }
}

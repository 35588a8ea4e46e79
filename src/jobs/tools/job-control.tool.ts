import { Arg, argType, Tool, type ToolCall, type ToolHandler } from '../../toolkit/index.js';
import { JOB_ACTIONS, type JobAction, JobControl } from '../job-control.js';
import { JobQueries } from '../job-queries.js';
import { JOB_VIEW, type JobView } from '../job-views.js';
import { JobWorkers } from '../running/job-workers.js';

class JobControlInput {
  @Arg(argType.uuid)
  job_id!: string;

  @Arg(argType.oneOf(JOB_ACTIONS))
  action!: JobAction;
}

@Tool({
  name: 'job_control',
  description: 'Control a job. retry resends only what provably failed.',
  input: JobControlInput,
  output: JOB_VIEW,
  backends: [],
  toolset: 'jobs',
  access: 'rw',
  riskLabel: 'medium',
})
export class JobControlTool implements ToolHandler<JobControlInput> {
  constructor(
    private readonly control: JobControl,
    private readonly queries: JobQueries,
    private readonly workers: JobWorkers,
  ) {}

  async handleCall({ job_id, action }: JobControlInput, call: ToolCall): Promise<JobView> {
    call.subject = { plan_id: job_id };
    const job = await this.control.controlJob(call.caller, job_id, action);
    if (job.status === 'queued') await this.workers.warnIfUnattended(call, job);
    return this.queries.describeJob(job);
  }
}

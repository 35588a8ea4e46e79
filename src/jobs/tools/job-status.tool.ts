import * as z from 'zod';
import { ApprovalService } from '../../plan/approval/approval.service.js';
import { toPlanResult } from '../../plan/plan-views.js';
import { PlanRepository } from '../../plan/storage/plan.repository.js';
import { PLAN_OUTPUT } from '../../plan/write-output.js';
import {
  Arg,
  argType,
  createListingSchema,
  NEXT_CALLS,
  type NextCall,
  toListing,
  Tool,
  type ToolCall,
  type ToolHandler,
} from '../../toolkit/index.js';
import { JobQueries } from '../job-queries.js';
import { ITEM_VIEW, JOB_VIEW, type JobView } from '../job-views.js';
import { ACTIVE_STATUSES, findExpiryReason, hasStatus, type ItemStatus } from '../job.js';
import { JobWorkers } from '../running/job-workers.js';
import { JobRepository } from '../storage/job.repository.js';

const ERROR_STATUSES = ['failed', 'unknown', 'partial'] as const;
const PAGE_SIZE = 20;

class JobStatusInput {
  @Arg(argType.uuid, { optional: true })
  job_id?: string;

  @Arg(argType.oneOf(['applied', 'skipped', 'left_out', 'failed', 'unknown']), { optional: true })
  items?: ItemStatus;

  @Arg(argType.offset)
  offset = 0;
}

const OUTPUT = z.lazy(() =>
  z.union([
    JOB_VIEW.unwrap().extend({
      plan: PLAN_OUTPUT.optional(),
      items: createListingSchema(ITEM_VIEW),
      next: NEXT_CALLS,
    }),
    z.object({ jobs: createListingSchema(JOB_VIEW) }),
  ]),
);

@Tool({
  name: 'job_status',
  description: "A job's progress and failed items, or list jobs.",
  input: JobStatusInput,
  output: OUTPUT,
  backends: [],
  toolset: 'jobs',
  access: 'rw',
  riskLabel: 'none',
})
export class JobStatusTool implements ToolHandler<JobStatusInput> {
  constructor(
    private readonly jobs: JobRepository,
    private readonly queries: JobQueries,
    private readonly workers: JobWorkers,
    private readonly planRepository: PlanRepository,
    private readonly approvals: ApprovalService,
  ) {}

  async handleCall(
    { job_id, items, offset }: JobStatusInput,
    call: ToolCall,
  ): Promise<z.infer<typeof OUTPUT>> {
    const page = { limit: PAGE_SIZE, offset };
    if (!job_id) return { jobs: toListing(await this.queries.listJobs(page), page) };
    const job = await this.jobs.getJob(job_id);
    const view = await this.queries.describeJob(job);
    if (hasStatus(job, ['assessing', ...ACTIVE_STATUSES])) await this.workers.warnIfUnattended(call, job);
    if (view.counts.unknown)
      call.addWarning(
        'unclosed_applying',
        `${view.counts.unknown} writes have no known outcome. Do not repeat them.`,
        `A person settles them with: hq-mcp settle ${job_id}`,
      );
    const isOwnPlan = view.status === 'planned' && job.author.name === call.caller.name;
    const plan = isOwnPlan ? await this.planRepository.findPlan(job_id) : undefined;
    return {
      ...view,
      plan: plan && toPlanResult(plan, this.approvals.getApprovalInstructions(plan, call.caller)),
      items: toListing(
        await this.queries.listItems(job_id, { statuses: items ? [items] : ERROR_STATUSES }, page),
        page,
      ),
      next: listNextCalls(view),
    };
  }
}

function listNextCalls({ job_id, status, reason, counts, started_at }: JobView): NextCall[] {
  // A pause that somebody requested is not for the reader to lift unasked.
  if (reason?.code === 'requested' || findExpiryReason({ startedAt: started_at })) return [];
  const createCall = (action: string, why: string): NextCall => ({
    tool: 'job_control',
    arguments: { job_id, action },
    why,
  });
  const canRetry =
    (counts.failed ?? counts.unknown) && ['paused', 'completed_with_errors', 'failed'].includes(status);
  return [
    ...(status === 'paused' ? [createCall('resume', 'Continue once the cause is fixed')] : []),
    ...(canRetry
      ? [createCall('retry', 'Read the unknown items again, and send what provably was not applied')]
      : []),
  ];
}

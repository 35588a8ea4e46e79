import * as z from 'zod';
import {
  Arg,
  argType,
  markPageable,
  PAGING,
  toListing,
  paginateRows,
  Tool,
  type ToolCall,
  type ToolHandler,
} from '../../toolkit/index.js';
import { ApprovalService } from '../approval/approval.service.js';
import { PlanRepository } from '../storage/plan.repository.js';
import { toAuthorSummary } from '../plan-views.js';
import { AUTHOR_SUMMARY } from '../write-output.js';

class OpsPlansInput {
  @Arg(argType.uuid, { optional: true, description: 'A plan id' })
  cancel?: string;

  @Arg(argType.limit(100))
  limit = 20;

  @Arg(argType.offset)
  offset = 0;
}

const OUTPUT = z.lazy(() =>
  PAGING.unwrap().extend({ cancelled: z.string().optional(), data: markPageable(z.array(AUTHOR_SUMMARY)) }),
);

@Tool({
  name: 'ops_plans',
  description: 'List your open plans and their approval state, or cancel one.',
  input: OpsPlansInput,
  output: OUTPUT,
  backends: [],
  toolset: 'plans',
  access: 'rw',
  riskLabel: 'low',
})
export class OpsPlansTool implements ToolHandler<OpsPlansInput> {
  constructor(
    private readonly planRepository: PlanRepository,
    private readonly approvals: ApprovalService,
  ) {}

  async handleCall(
    { cancel, ...pageRequest }: OpsPlansInput,
    { caller }: ToolCall,
  ): Promise<z.infer<typeof OUTPUT>> {
    if (cancel) await this.approvals.cancelPlan(cancel, caller);
    const plans = (await this.planRepository.listOpenPlans(caller)).map(toAuthorSummary);
    return { cancelled: cancel, ...toListing(paginateRows(plans, pageRequest), pageRequest) };
  }
}

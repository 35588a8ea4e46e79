import type { MemberArgumentSource } from '../../../jobs/members/segment-job.js';
import type { SegmentMember } from '../../../jobs/segment-source.js';
import { JOB_PLAN_OUTPUT, type JobPlanOutput } from '../../../plan/write-output.js';
import { Arg, argType, Tool, type ToolCall, type ToolHandler } from '../../../toolkit/index.js';
import { type CompensationRequest, CompensationService } from '../compensation.service.js';

class OutageCompensateInput {
  @Arg(argType.text())
  node!: string;

  @Arg(argType.dateTime)
  from!: string;

  @Arg(argType.dateTime)
  to!: string;

  @Arg(argType.integer({ min: 1, max: 99 }))
  days!: number;

  @Arg(argType.text({ max: 3500 }), { optional: true })
  message?: string;
}

@Tool({
  name: 'outage_compensate',
  description: "Plan a job giving a node's customers free days, once per outage.",
  input: OutageCompensateInput,
  output: JOB_PLAN_OUTPUT,
  backends: ['shm', 'remna'],
  toolset: 'care',
  access: 'rw',
})
export class OutageCompensateTool implements ToolHandler<OutageCompensateInput>, MemberArgumentSource {
  constructor(private readonly compensation: CompensationService) {}

  handleCall(input: OutageCompensateInput, call: ToolCall): Promise<JobPlanOutput> {
    return this.compensation.createPlan(input, call);
  }

  async resolveMemberArguments(input: object, _stepIndex: number, member: SegmentMember): Promise<object> {
    return {
      amount: await this.compensation.computeBonus(input as CompensationRequest, member.user_service_id ?? 0),
    };
  }
}

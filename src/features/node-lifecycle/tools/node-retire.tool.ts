import { SequenceJobs } from '../../../jobs/sequences/sequence-jobs.js';
import { JOB_PLAN_OUTPUT, type JobPlanOutput } from '../../../plan/write-output.js';
import { Arg, argType, Tool, type ToolCall, type ToolHandler } from '../../../toolkit/index.js';
import { RetirementPlanner } from '../retire/retirement-planner.js';
import { RetirementSequence } from '../retire/retirement.sequence.js';

class NodeRetireInput {
  @Arg(argType.text())
  node!: string;
}

@Tool({
  name: 'node_retire',
  description: 'Plan a job that deletes a node, its hosts and its Hetzner server.',
  input: NodeRetireInput,
  output: JOB_PLAN_OUTPUT,
  backends: ['remna'],
  toolset: 'fleet',
  access: 'rw',
})
export class NodeRetireTool implements ToolHandler<NodeRetireInput> {
  constructor(
    private readonly jobs: SequenceJobs,
    private readonly planner: RetirementPlanner,
    private readonly sequence: RetirementSequence,
  ) {}

  async handleCall(input: NodeRetireInput, call: ToolCall): Promise<JobPlanOutput> {
    const parameters = await this.planner.planRetirement(input.node);
    const { uuid, name } = parameters.node;
    return this.jobs.createPlan(call, this.sequence, {
      input: { node: name },
      target: { system: 'remna', id: uuid },
      parameters,
    });
  }
}

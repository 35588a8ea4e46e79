import { pick } from 'es-toolkit';
import { SequenceJobs } from '../../../jobs/sequences/sequence-jobs.js';
import { JOB_PLAN_OUTPUT, type JobPlanOutput } from '../../../plan/write-output.js';
import { Arg, argType, Tool, type ToolCall, type ToolHandler } from '../../../toolkit/index.js';
import { ProvisionPlanner } from '../provision/provision-planner.js';
import { ProvisionSequence } from '../provision/provision.sequence.js';

class NodeProvisionInput {
  @Arg(argType.text({ min: 3, max: 30 }))
  name!: string;

  @Arg(argType.text())
  location!: string;

  @Arg(argType.text())
  like!: string;

  @Arg(argType.text(), { optional: true })
  server_type?: string;
}

@Tool({
  name: 'node_provision',
  description: 'Plan a job that creates a Hetzner server, a node and hosts modelled on the node `like`.',
  input: NodeProvisionInput,
  output: JOB_PLAN_OUTPUT,
  backends: ['remna', 'hetzner'],
  toolset: 'fleet',
  access: 'rw',
})
export class NodeProvisionTool implements ToolHandler<NodeProvisionInput> {
  constructor(
    private readonly jobs: SequenceJobs,
    private readonly planner: ProvisionPlanner,
    private readonly sequence: ProvisionSequence,
  ) {}

  async handleCall(input: NodeProvisionInput, call: ToolCall): Promise<JobPlanOutput> {
    const parameters = await this.planner.planProvision(input);
    return this.jobs.createPlan(call, this.sequence, {
      input: {
        ...pick(input, ['name', 'server_type']),
        like: parameters.model.name,
        location: parameters.order.ip.location,
      },
      target: { system: 'remna', id: input.name },
      parameters,
    });
  }
}

import { SequenceJobs } from '../../../jobs/sequences/sequence-jobs.js';
import { JOB_PLAN_OUTPUT, type JobPlanOutput } from '../../../plan/write-output.js';
import { Arg, argType, Tool, type ToolCall, type ToolHandler } from '../../../toolkit/index.js';
import { MaintenanceSequence } from '../maintenance/maintenance.sequence.js';

class NodeMaintenanceInput {
  @Arg(argType.text())
  node!: string;

  @Arg(argType.dateTime)
  until!: string;
}

@Tool({
  name: 'node_maintenance',
  description: 'Plan a job that disables a node, its hosts and alerts until a time, then restores them.',
  input: NodeMaintenanceInput,
  output: JOB_PLAN_OUTPUT,
  backends: ['remna'],
  toolset: 'fleet',
  access: 'rw',
})
export class NodeMaintenanceTool implements ToolHandler<NodeMaintenanceInput> {
  constructor(
    private readonly jobs: SequenceJobs,
    private readonly sequence: MaintenanceSequence,
  ) {}

  async handleCall(input: NodeMaintenanceInput, call: ToolCall): Promise<JobPlanOutput> {
    const parameters = await this.sequence.planMaintenance(input.node, input.until);
    const { uuid, name } = parameters.node;
    return this.jobs.createPlan(call, this.sequence, {
      input: { node: name, until: parameters.until },
      target: { system: 'remna', id: uuid },
      parameters,
    });
  }
}

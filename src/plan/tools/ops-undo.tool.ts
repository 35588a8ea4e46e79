import { Tool, type ToolCall, type ToolHandler } from '../../toolkit/index.js';
import { Planner } from '../planner.js';
import { JOB_PLAN_OUTPUT, type JobPlanOutput } from '../write-output.js';
import { PlanIdInput } from './plan-id.input.js';

@Tool({
  name: 'ops_undo',
  description: 'Plan the reversal of an applied plan or job, naming what is not restored.',
  input: PlanIdInput,
  output: JOB_PLAN_OUTPUT,
  backends: [],
  toolset: 'plans',
  access: 'rw',
})
export class OpsUndoTool implements ToolHandler<PlanIdInput> {
  constructor(private readonly planner: Planner) {}

  handleCall({ plan_id }: PlanIdInput, call: ToolCall): Promise<JobPlanOutput> {
    return this.planner.planUndo(call, plan_id);
  }
}

import { omit } from 'es-toolkit';
import { SequenceJobs } from '../../../jobs/sequences/sequence-jobs.js';
import { JOB_PLAN_OUTPUT, type JobPlanOutput } from '../../../plan/write-output.js';
import { Arg, argType, Tool, type ToolCall, type ToolHandler } from '../../../toolkit/index.js';
import { ReplacementPlanner } from '../replace/replacement-planner.js';
import { ReplacementSequence } from '../replace/replacement.sequence.js';

class NodeReplaceInput {
  @Arg(argType.text())
  node!: string;

  @Arg(argType.oneOf(['ip', 'server']), { optional: true })
  mode?: 'ip' | 'server';

  @Arg(argType.text(), { optional: true })
  address?: string;

  @Arg(argType.text(), { optional: true })
  location?: string;

  @Arg(argType.text(), { optional: true })
  server_type?: string;
}

@Tool({
  name: 'node_replace',
  description:
    'Plan a job that moves a blocked node, its hosts and DNS to a new Hetzner IP or server (mode), or to a given address.',
  input: NodeReplaceInput,
  output: JOB_PLAN_OUTPUT,
  backends: ['remna'],
  toolset: 'fleet',
  access: 'rw',
})
export class NodeReplaceTool implements ToolHandler<NodeReplaceInput> {
  constructor(
    private readonly jobs: SequenceJobs,
    private readonly planner: ReplacementPlanner,
    private readonly sequence: ReplacementSequence,
  ) {}

  async handleCall(input: NodeReplaceInput, call: ToolCall): Promise<JobPlanOutput> {
    const parameters = await this.planner.planReplacement(input);
    const { uuid, name } = parameters.node;
    return this.jobs.createPlan(call, this.sequence, {
      input: { node: name, ...omit(input, ['node']) },
      target: { system: 'remna', id: uuid },
      parameters,
    });
  }
}

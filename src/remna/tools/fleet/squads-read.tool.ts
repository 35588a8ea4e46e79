import { Arg, argType, Tool, type ToolCall, type ToolHandler } from '../../../toolkit/index.js';
import { SQUAD_REPORT, type SquadReport, SquadService } from '../../domain/access/squad.service.js';

class SquadsReadInput {
  @Arg(argType.uuid, { optional: true })
  uuid?: string;

  @Arg(argType.boolean)
  accessible_nodes = true;

  @Arg(argType.limit(100))
  limit = 25;

  @Arg(argType.offset)
  offset = 0;
}

@Tool({
  name: 'squads_read',
  description:
    'Internal squads, which grant access, with their inbounds and nodes; and external squads, which change how a subscription looks.',
  input: SquadsReadInput,
  output: SQUAD_REPORT,
  backends: ['remna'],
  toolset: 'fleet',
})
export class SquadsReadTool implements ToolHandler<SquadsReadInput> {
  constructor(private readonly squads: SquadService) {}

  handleCall(input: SquadsReadInput, call: ToolCall): Promise<SquadReport> {
    return this.squads.readSquads(call, input);
  }
}

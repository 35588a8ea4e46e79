import { Arg, argType, Tool, type ToolCall, type ToolHandler } from '../../../toolkit/index.js';
import { INFRA_MAP, type InfraMap } from '../../domain/topology/topology.schema.js';
import { TopologyService } from '../../domain/topology/topology.service.js';

class InfraMapInput {
  @Arg(argType.oneOf(['json', 'mermaid']))
  format: 'json' | 'mermaid' = 'json';

  @Arg(argType.offset)
  offset = 0;
}

@Tool({
  name: 'infra_map',
  description:
    'How nodes, profiles, inbounds, hosts and squads connect, and the gaps between them, as lists or a diagram.',
  input: InfraMapInput,
  output: INFRA_MAP,
  backends: ['remna'],
  toolset: 'fleet',
})
export class InfraMapTool implements ToolHandler<InfraMapInput> {
  constructor(private readonly topology: TopologyService) {}

  handleCall({ format, offset }: InfraMapInput, call: ToolCall): Promise<InfraMap> {
    return this.topology.readMap(call, format, offset);
  }
}

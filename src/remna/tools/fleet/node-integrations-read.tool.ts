import { Arg, argType, Tool, type ToolCall, type ToolHandler } from '../../../toolkit/index.js';
import {
  INTEGRATION_REPORT,
  type IntegrationReport,
  IntegrationService,
} from '../../domain/nodes/integration.service.js';

class NodeIntegrationsReadInput {
  @Arg(argType.uuid, { optional: true })
  integration_uuid?: string;

  @Arg(argType.uuid, { optional: true })
  node_uuid?: string;

  @Arg(argType.limit(40))
  limit = 20;

  @Arg(argType.offset)
  offset = 0;
}

@Tool({
  name: 'node_integrations_read',
  description:
    "Node integrations, without their values, and each node's bindings in order; later ones override earlier. Panel 3.3+.",
  input: NodeIntegrationsReadInput,
  output: INTEGRATION_REPORT,
  backends: ['remna'],
  toolset: 'fleet',
})
export class NodeIntegrationsReadTool implements ToolHandler<NodeIntegrationsReadInput> {
  constructor(private readonly integrations: IntegrationService) {}

  handleCall(input: NodeIntegrationsReadInput, call: ToolCall): Promise<IntegrationReport> {
    return this.integrations.readIntegrations(call, input);
  }
}

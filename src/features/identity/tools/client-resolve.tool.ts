import { Tool, type ToolCall, type ToolHandler } from '../../../toolkit/index.js';
import { CLIENT_RESOLUTION, type ClientResolution } from '../lookup/client-resolution.schema.js';
import { ClientResolver } from '../lookup/client-resolver.js';
import { IdentifierInput } from './identifier.input.js';

@Tool({
  name: 'client_resolve',
  description:
    'Find every client and panel account that matches an identifier, blocked clients included, with their ids in both systems.',
  input: IdentifierInput,
  output: CLIENT_RESOLUTION,
  backends: ['shm'],
  toolset: 'support',
  bots: { search: ['query'] },
})
export class ClientResolveTool implements ToolHandler<IdentifierInput> {
  constructor(private readonly resolver: ClientResolver) {}

  handleCall({ query }: IdentifierInput, call: ToolCall): Promise<ClientResolution> {
    return this.resolver.resolveClient(call, query);
  }
}

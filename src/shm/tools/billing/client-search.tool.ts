import { Arg, argType, Tool, type ToolCall, ToolError, type ToolHandler } from '../../../toolkit/index.js';
import {
  CLIENT_MATCHES,
  type ClientMatches,
  ClientSearchService,
} from '../../domain/clients/client-search.service.js';

const fragment = argType.text({ max: 64 });

class ClientSearchInput {
  @Arg(fragment, { optional: true })
  text?: string;

  @Arg(fragment, { optional: true, description: 'Same as text' })
  query?: string;

  @Arg(argType.boolean)
  include_blocked = false;

  @Arg(argType.limit(200))
  limit = 25;

  @Arg(argType.offset)
  offset = 0;
}

@Tool({
  name: 'client_search',
  description: 'Lists SHM clients by part of a login, name, email, phone or Telegram name.',
  input: ClientSearchInput,
  output: CLIENT_MATCHES,
  backends: ['shm'],
  toolset: 'support',
  bots: { search: ['text', 'query'] },
})
export class ClientSearchTool implements ToolHandler<ClientSearchInput> {
  constructor(private readonly search: ClientSearchService) {}

  async handleCall(
    { text, query, include_blocked, limit, offset }: ClientSearchInput,
    call: ToolCall,
  ): Promise<ClientMatches> {
    const searchText = text ?? query;
    if (searchText === undefined) throw new ToolError('invalid_input', 'text is required');
    if (query !== undefined && query !== searchText)
      throw new ToolError(
        'invalid_input',
        `text=${JSON.stringify(text)} and query=${JSON.stringify(query)} differ; pass only one`,
      );
    return this.search.searchClients(call, {
      text: searchText,
      includeBlocked: include_blocked,
      limit,
      offset,
    });
  }
}

import { Arg, argType, Tool, type ToolCall, type ToolHandler } from '../../../toolkit/index.js';
import { SHARED_LIST_REPORT, type SharedListReport } from '../../domain/plugins/shared-list.schema.js';
import { SharedListService } from '../../domain/plugins/shared-list.service.js';

class SharedListsReadInput {
  @Arg(argType.text({ pattern: /^[\w/-]{2,255}$/ }), { optional: true })
  name?: string;

  @Arg(argType.boolean)
  include_details = true;

  @Arg(argType.limit(40))
  limit = 20;

  @Arg(argType.offset)
  offset = 0;
}

@Tool({
  name: 'shared_lists_read',
  description:
    'Shared IP and ASN lists, the plugins and nodes using each, and references to missing ones. Panel 3.3+.',
  input: SharedListsReadInput,
  output: SHARED_LIST_REPORT,
  backends: ['remna'],
  toolset: 'fleet',
})
export class SharedListsReadTool implements ToolHandler<SharedListsReadInput> {
  constructor(private readonly lists: SharedListService) {}

  handleCall(input: SharedListsReadInput, call: ToolCall): Promise<SharedListReport> {
    return this.lists.readLists(call, input);
  }
}

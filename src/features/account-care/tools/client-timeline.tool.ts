import { Arg, argType, Tool, type ToolCall, type ToolHandler } from '../../../toolkit/index.js';
import { CLIENT_TIMELINE, type ClientTimeline } from '../timeline/client-timeline.schema.js';
import { ClientTimelineService } from '../timeline/client-timeline.service.js';

class ClientTimelineInput {
  @Arg(argType.text())
  query!: string;

  @Arg(argType.limit(200))
  limit = 15;

  @Arg(argType.offset)
  offset = 0;
}

@Tool({
  name: 'client_timeline',
  description:
    "A client's payments, charges, provisioning, messages, devices, outages and operators' actions, newest first, by any identifier.",
  input: ClientTimelineInput,
  output: CLIENT_TIMELINE,
  backends: ['shm'],
  toolset: 'care',
})
export class ClientTimelineTool implements ToolHandler<ClientTimelineInput> {
  constructor(private readonly timelines: ClientTimelineService) {}

  handleCall({ query, limit, offset }: ClientTimelineInput, call: ToolCall): Promise<ClientTimeline> {
    return this.timelines.readTimeline(call, query, { limit, offset });
  }
}

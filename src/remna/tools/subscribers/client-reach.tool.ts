import { Arg, argType, Tool, type ToolCall, ToolError, type ToolHandler } from '../../../toolkit/index.js';
import {
  REACH_REPORT,
  type ReachReport,
  ReachReportService,
} from '../../domain/access/reach-report.service.js';

class ClientReachInput {
  @Arg(argType.id, { optional: true, description: 'Panel id' })
  user_id?: number;

  @Arg(argType.boolean)
  include_tags = true;
}

@Tool({
  name: 'client_reach',
  description:
    "The nodes that a panel account's squads grant and which of them are up; also the user tags in use.",
  input: ClientReachInput,
  output: REACH_REPORT,
  backends: ['remna'],
  toolset: 'subscribers',
})
export class ClientReachTool implements ToolHandler<ClientReachInput> {
  constructor(private readonly reach: ReachReportService) {}

  async handleCall({ user_id, include_tags }: ClientReachInput, call: ToolCall): Promise<ReachReport> {
    if (user_id === undefined && !include_tags)
      throw new ToolError('invalid_input', 'user_id is required when include_tags=false');
    const [reach, tags] = await Promise.all([
      user_id === undefined ? null : this.reach.readUserReach(call, user_id),
      include_tags ? this.reach.readTags(call) : null,
    ]);
    return { reach, tags };
  }
}

import {
  Arg,
  argType,
  DateRangeInput,
  Tool,
  type ToolCall,
  type ToolHandler,
} from '../../../toolkit/index.js';
import { PANEL_ACTIVITY, type PanelActivity } from '../../domain/activity/panel-activity.schema.js';
import { PanelActivityService } from '../../domain/activity/panel-activity.service.js';

class PanelActivityInput extends DateRangeInput {
  @Arg(argType.limit(365))
  days = 7;

  @Arg(argType.limit(200))
  limit = 20;

  @Arg(argType.offset)
  offset = 0;

  @Arg(argType.limit(100))
  top_routes = 20;

  @Arg(argType.boolean)
  include_requests = true;
}

@Tool({
  name: 'panel_activity',
  description:
    'How the panel is used: totals, new users and traffic in a period (UTC), busiest API routes, latest subscription fetches.',
  input: PanelActivityInput,
  output: PANEL_ACTIVITY,
  backends: ['remna'],
  toolset: 'subscribers',
})
export class PanelActivityTool implements ToolHandler<PanelActivityInput> {
  constructor(private readonly activity: PanelActivityService) {}

  handleCall(input: PanelActivityInput, call: ToolCall): Promise<PanelActivity> {
    return this.activity.readActivity(call, input);
  }
}

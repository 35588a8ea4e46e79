import {
  Arg,
  argType,
  DateRangeInput,
  requireExactlyOne,
  Tool,
  type ToolCall,
  ToolError,
  type ToolHandler,
} from '../../../toolkit/index.js';
import { MAX_TRAFFIC_DAYS } from '../../domain/traffic/traffic-query.js';
import { TRAFFIC_REPORT, type TrafficReport } from '../../domain/traffic/traffic-report.schema.js';
import { TrafficReportService } from '../../domain/traffic/traffic-report.service.js';

class TrafficStatsInput extends DateRangeInput {
  @Arg(argType.id, { optional: true, description: 'Panel id' })
  user_id?: number;

  @Arg(argType.uuid, { optional: true })
  squad_uuid?: string;

  @Arg(argType.uuid, { optional: true })
  node_uuid?: string;

  @Arg(argType.limit(MAX_TRAFFIC_DAYS))
  days = 7;

  @Arg(argType.integer({ min: 0 }), { optional: true, description: 'Squad only' })
  min_bytes?: number;

  @Arg(argType.limit(1000))
  limit = 250;

  @Arg(argType.integer({ min: 0, max: 100_000 }))
  offset = 0;
}

@Tool({
  name: 'traffic_stats',
  description: 'Traffic per UTC day of one panel account, or the top users of one squad or node.',
  input: TrafficStatsInput,
  output: TRAFFIC_REPORT,
  backends: ['remna'],
  toolset: 'subscribers',
  bots: { panelUser: 'user_id', refuses: ['squad_uuid', 'node_uuid'] },
})
export class TrafficStatsTool implements ToolHandler<TrafficStatsInput> {
  constructor(private readonly traffic: TrafficReportService) {}

  handleCall(input: TrafficStatsInput, call: ToolCall): Promise<TrafficReport> {
    requireExactlyOne(input, 'user_id', 'squad_uuid', 'node_uuid');
    if (input.min_bytes !== undefined && !input.squad_uuid)
      throw new ToolError('invalid_input', `min_bytes=${input.min_bytes} requires squad_uuid`);
    return this.traffic.readReport(call, input, call.caller.profile);
  }
}

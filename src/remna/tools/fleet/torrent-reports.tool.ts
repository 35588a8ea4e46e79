import {
  Arg,
  argType,
  DateRangeInput,
  Tool,
  type ToolCall,
  type ToolHandler,
} from '../../../toolkit/index.js';
import {
  TORRENT_SUMMARY,
  TorrentReportService,
  type TorrentSummary,
} from '../../domain/plugins/torrent-report.service.js';

class TorrentReportsInput extends DateRangeInput {
  @Arg(argType.id, { optional: true, description: 'Panel user' })
  user_id?: number;

  @Arg(argType.limit(200))
  limit = 25;

  @Arg(argType.offset)
  offset = 0;

  @Arg(argType.limit(100))
  top_limit = 10;
}

@Tool({
  name: 'torrent_reports',
  description:
    'Torrent blocker reports by user, node and time, with all-time rankings, and whether it is enabled.',
  input: TorrentReportsInput,
  output: TORRENT_SUMMARY,
  backends: ['remna'],
  toolset: 'fleet',
  bots: { panelUser: 'user_id' },
})
export class TorrentReportsTool implements ToolHandler<TorrentReportsInput> {
  constructor(private readonly torrents: TorrentReportService) {}

  handleCall(input: TorrentReportsInput, call: ToolCall): Promise<TorrentSummary> {
    return this.torrents.readSummary(call, input, call.caller.profile);
  }
}

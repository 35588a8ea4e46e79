import { Arg, argType, Tool, type ToolCall, type ToolHandler } from '../../../toolkit/index.js';
import { AbuseReportService } from '../report/abuse-report.service.js';
import { ABUSE_REPORT, type AbuseReport } from '../suspects/abuse-report.schema.js';

class AbuseReportInput {
  @Arg(argType.limit(100))
  limit = 20;

  @Arg(argType.offset)
  offset = 0;
}

@Tool({
  name: 'abuse_report',
  description:
    'Abuse suspects, each with evidence: one device on several accounts, repeated trials, device and traffic outliers, torrent reports.',
  input: AbuseReportInput,
  output: ABUSE_REPORT,
  backends: ['remna'],
  toolset: 'reports',
})
export class AbuseReportTool implements ToolHandler<AbuseReportInput> {
  constructor(private readonly reports: AbuseReportService) {}

  handleCall(pageRequest: AbuseReportInput, call: ToolCall): Promise<AbuseReport> {
    return this.reports.buildReport(pageRequest, call);
  }
}

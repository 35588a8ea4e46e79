import { FreshArg } from '../../../read-model/index.js';
import { Arg, argType, Tool, type ToolCall, type ToolHandler } from '../../../toolkit/index.js';
import {
  BUSINESS_REPORT,
  type BusinessReport,
  type Section,
  SECTIONS,
} from '../business/business-report.schema.js';
import { BusinessReportService } from '../business/business-report.service.js';

class BusinessReportInput {
  @Arg(argType.text({ max: 40 }), { optional: true, description: 'Such as 2026-12, instead of from and to' })
  month?: string;

  @Arg(argType.dateTime, { optional: true, description: 'Default: the last 30 days' })
  from?: string;

  @Arg(argType.dateTime, { optional: true })
  to?: string;

  @Arg(argType.listOf(argType.oneOf(SECTIONS)), { optional: true })
  sections?: Section[];

  @FreshArg()
  fresh = false;
}

@Tool({
  name: 'business_report',
  description:
    'Revenue, MRR, churn, ARPU, lifetime value, new and lapsed clients, trial conversion and active services, beside the previous period.',
  input: BusinessReportInput,
  output: BUSINESS_REPORT,
  backends: ['shm'],
  toolset: 'reports',
})
export class BusinessReportTool implements ToolHandler<BusinessReportInput> {
  constructor(private readonly reports: BusinessReportService) {}

  handleCall(input: BusinessReportInput, call: ToolCall): Promise<BusinessReport> {
    return this.reports.buildReport(input, call);
  }
}

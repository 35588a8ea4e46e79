import { Tool, type ToolCall, type ToolHandler } from '../../../toolkit/index.js';
import { ExportRequest } from '../export-request.js';
import { EXPORT_RESULT, type ExportResult, ExportService } from '../export.service.js';

@Tool({
  name: 'report_export',
  description: 'Write a dataset to a CSV file.',
  input: ExportRequest,
  output: EXPORT_RESULT,
  backends: ['shm'],
  toolset: 'reports',
})
export class ReportExportTool implements ToolHandler<ExportRequest> {
  constructor(private readonly exporter: ExportService) {}

  handleCall(request: ExportRequest, call: ToolCall): Promise<ExportResult> {
    return this.exporter.exportDataset(request, call);
  }
}

import { randomUUID } from 'node:crypto';
import { setImmediate } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import * as z from 'zod';
import { Redactor } from '../../redaction/redactor.js';
import { Settings } from '../../settings/settings.js';
import { ShmClient } from '../../shm/api/shm.client.js';
import { getAudience } from '../../toolkit/audience.js';
import { parseDateRange, type ToolCall, ToolError } from '../../toolkit/index.js';
import { ToolAccess } from '../../toolkit/tool-access.js';
import { CallScope } from '../../upstream/call-scope.js';
import { encodeCsv } from './csv-encoder.js';
import { AuditDataset } from './datasets/audit-dataset.js';
import type { Dataset, Row } from './datasets/dataset.js';
import { JobDataset } from './datasets/job-dataset.js';
import { SegmentDataset } from './datasets/segment-dataset.js';
import { TableDataset } from './datasets/table-dataset.js';
import { assertApplicableArguments, type ExportRequest, requireArgument } from './export-request.js';
import { DownloadRepository } from './files/download.repository.js';
import { ExportDirectory } from './files/export-directory.js';
import { EXPORT_LIFETIME_MS, type ExportFile } from './files/export-file.js';

/** Excel silently drops the rows after 1,048,576. */
const MAX_ROW_COUNT = 1_000_000;

export const EXPORT_RESULT = z.lazy(() =>
  z.object({
    row_count: z.number(),
    path: z.string().optional().describe('On stdio and the CLI'),
    download: z.string().optional().describe("Over HTTP: GET it with the caller's own bearer token"),
    columns: z.array(z.string()),
    time_zone: z.string().describe("Of the file's times"),
    as_of: z.string(),
    expires_at: z.string(),
  }),
);

export type ExportResult = z.infer<typeof EXPORT_RESULT>;

@Injectable()
export class ExportService {
  constructor(
    private readonly settings: Settings,
    private readonly shm: ShmClient,
    private readonly access: ToolAccess,
    private readonly redactor: Redactor,
    private readonly tables: TableDataset,
    private readonly segments: SegmentDataset,
    private readonly audits: AuditDataset,
    private readonly jobs: JobDataset,
    private readonly directory: ExportDirectory,
    private readonly downloads: DownloadRepository,
  ) {}

  /** Holds one batch in memory at a time, and leaves no file if it fails. */
  async exportDataset(request: ExportRequest, call: ToolCall): Promise<ExportResult> {
    assertApplicableArguments(request);
    const zone = await this.shm.resolveZone();
    const { columns, batches, asOf } = await this.openDataset(request, zone, call);
    let rowCount = 0;
    async function* countRows(): AsyncIterable<Row[]> {
      for await (const rows of batches) {
        rowCount += rows.length;
        assertWithinLimits(rowCount);
        call.reportProgress({ progress: rowCount, message: 'Writing rows' });
        yield rows;
        // SQLite is synchronous, so other calls would otherwise wait for the whole file.
        await setImmediate();
      }
    }

    const audience = getAudience(call.caller);
    const redactText = (text: string): string => this.redactor.redactText(text, audience);
    const chunks = encodeCsv(
      { columns, batches: countRows() },
      { delimiter: request.delimiter ?? ',', zone, redactText },
    );
    const [id, expiresAt] = [randomUUID(), Date.now() + EXPORT_LIFETIME_MS];
    const fileName = `${request.dataset}-${id.slice(0, 8)}.csv`;
    const location = await this.saveFile({ id, fileName, expiresAt, chunks }, call);
    return {
      row_count: rowCount,
      ...location,
      columns,
      time_zone: zone,
      as_of: asOf,
      expires_at: new Date(expiresAt).toISOString(),
    };
  }

  private openDataset(request: ExportRequest, zone: string, call: ToolCall): Promise<Dataset> {
    const { dataset, fresh } = request;
    switch (dataset) {
      case 'segment':
        this.access.assertNotDenied(call.caller, 'segment_read');
        return this.segments.openDataset(requireArgument(request, 'segment_id'), fresh, call);
      case 'audit_bucket':
        this.access.assertNotDenied(call.caller, 'sync_audit');
        return this.audits.openDataset(
          requireArgument(request, 'bucket'),
          request.scan_id,
          getAudience(call.caller),
        );
      case 'job':
        this.access.assertAllowed(call.caller, 'job_status');
        return this.jobs.openDataset(requireArgument(request, 'job_id'), call);
      default:
        return this.tables.openDataset(dataset, parseDateRange(request, zone), fresh, call);
    }
  }

  private async saveFile(
    file: ExportFile,
    { caller }: ToolCall,
  ): Promise<Pick<ExportResult, 'path' | 'download'>> {
    if (caller.transport === 'stdio' || caller.transport === 'cli')
      return { path: await this.directory.saveFile(file) };
    await this.downloads.saveFile(file, caller.name);
    return { download: `${this.settings.values.HQ_MCP_PUBLIC_URL ?? ''}/v1/exports/${file.id}` };
  }
}

function assertWithinLimits(rowCount: number): void {
  const { signal, remainingMs } = CallScope.getCurrent();
  if (rowCount > MAX_ROW_COUNT)
    throw new ToolError('invalid_input', `The export has over ${MAX_ROW_COUNT} rows; narrow from and to`);
  if (signal?.aborted || remainingMs === 0)
    throw new ToolError('handler_failed', `The export was cancelled or timed out after ${rowCount} rows`, {
      remedy: 'Narrow from and to, or raise HQ_MCP_CALL_TIMEOUT_MS.',
    });
}

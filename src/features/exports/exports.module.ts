import { Module } from '@nestjs/common';
import { ShmModule } from '../../shm/shm.module.js';
import { SegmentsModule } from '../segments/segments.module.js';
import { AuditDataset } from './datasets/audit-dataset.js';
import { JobDataset } from './datasets/job-dataset.js';
import { SegmentDataset } from './datasets/segment-dataset.js';
import { TableDataset } from './datasets/table-dataset.js';
import { TransactionIdReader } from './datasets/transaction-id-reader.js';
import { ExportService } from './export.service.js';
import { DownloadRepository } from './files/download.repository.js';
import { ExportDirectory } from './files/export-directory.js';
import { ExportPurgeTask } from './files/export-purge.task.js';
import { ReportExportTool } from './tools/report-export.tool.js';

@Module({
  imports: [ShmModule, SegmentsModule],
  providers: [
    AuditDataset,
    JobDataset,
    SegmentDataset,
    TableDataset,
    TransactionIdReader,
    DownloadRepository,
    ExportDirectory,
    ExportPurgeTask,
    ExportService,
    ReportExportTool,
  ],
  exports: [DownloadRepository],
})
export class ExportsModule {}

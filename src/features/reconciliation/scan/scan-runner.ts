import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { MINUTE_MS } from '../../../common/time.js';
import { Settings } from '../../../settings/settings.js';
import { StoreError } from '../../../store/store-errors.js';
import { paginateRows, type ReadContext, toListing, ToolError } from '../../../toolkit/index.js';
import { RateLimit } from '../../../toolkit/rate-limit.js';
import type { PageRequest } from '../../../upstream/page.js';
import type { Bucket } from './finding.js';
import { Reconciler } from './reconciler.js';
import { buildScanReport } from './scan-report.js';
import type { BucketPage, ScanReport } from './scan-report.schema.js';
import {
  createScan,
  findSuppressionReason,
  listBucketRows,
  resolveScanOptions,
  type Scan,
  type ScanOptions,
} from './scan.js';
import { ScanRepository } from './scan.repository.js';
import type { ReadOptions } from './source-reader.js';

const SCAN_LIMIT_WINDOW_MS = 10 * MINUTE_MS;

/** Starts, resumes and paginates scans. A process runs one scan at a time. */
@Injectable()
export class ScanRunner {
  private readonly rateLimit: RateLimit;
  private isScanning = false;

  constructor(
    private readonly settings: Settings,
    private readonly reconciler: Reconciler,
    private readonly scans: ScanRepository,
  ) {
    this.rateLimit = new RateLimit('new scans', settings.values.HQ_MCP_SCAN_LIMIT, SCAN_LIMIT_WINDOW_MS);
  }

  startScan(context: ReadContext, options: ScanOptions, readOptions: ReadOptions): Promise<ScanReport> {
    return this.runExclusively(async () => {
      await this.rateLimit.consumePoints();
      return this.advanceAndSave(
        context,
        createScan(randomUUID(), resolveScanOptions(this.settings, options)),
        readOptions,
      );
    });
  }

  /** A finished scan is reported as stored. */
  async resumeScan(context: ReadContext, scanId: string, readOptions: ReadOptions): Promise<ScanReport> {
    const scan = await this.scans.getScan(scanId);
    return scan.unfinished
      ? this.runExclusively(() => this.advanceAndSave(context, scan, readOptions))
      : buildScanReport(context, scan);
  }

  async paginateBucket(scanId: string, bucket: Bucket, pageRequest: PageRequest): Promise<BucketPage> {
    const scan = await this.scans.getScan(scanId);
    const reason = findSuppressionReason(scan, bucket);
    if (reason)
      throw new ToolError('invalid_input', `bucket=${bucket} was withheld from scan_id=${scanId}: ${reason}`);
    const page = paginateRows(listBucketRows(scan, bucket), pageRequest);
    return {
      scan_id: scanId,
      startedAt: scan.startedAt,
      as_of: scan.asOf ?? null,
      bucket,
      ...toListing(page, pageRequest),
    };
  }

  private async runExclusively(work: () => Promise<ScanReport>): Promise<ScanReport> {
    if (this.isScanning)
      throw new ToolError('budget', 'Another sync_audit scan is running; retry when it ends', {
        retryAfterMs: 10_000,
      });
    this.isScanning = true;
    try {
      return await work();
    } finally {
      this.isScanning = false;
    }
  }

  private async advanceAndSave(
    context: ReadContext,
    scan: Scan,
    readOptions: ReadOptions,
  ): Promise<ScanReport> {
    await this.reconciler.advanceScan(context, scan, readOptions);
    const report = buildScanReport(context, scan);
    try {
      await this.scans.saveScan(scan);
      return report;
    } catch (error) {
      if (!(error instanceof StoreError)) throw error;
      context.addWarning(
        'scan_not_saved',
        'The store is unavailable, so this scan cannot be paginated or resumed.',
        error.remedy,
      );
      return { ...report, scan_id: null, next: [] };
    }
  }
}

import { Injectable } from '@nestjs/common';
import { ToolError } from '../../../toolkit/index.js';
import type { Bucket, Finding } from '../../reconciliation/scan/finding.js';
import { findSuppressionReason, listBucketRows } from '../../reconciliation/scan/scan.js';
import { ScanRepository } from '../../reconciliation/scan/scan.repository.js';

export interface AuditBucket {
  rows: Finding['row'][];
  scannedAt: string;
}

@Injectable()
export class AuditBucketReader {
  constructor(private readonly scans: ScanRepository) {}

  /** From the latest finished scan unless `scanId` is given. Throws if the bucket was withheld. */
  async readBucket(bucket: Bucket, scanId: string | undefined): Promise<AuditBucket> {
    const scan = scanId ? await this.scans.getScan(scanId) : await this.scans.findLatestScan();
    if (!scan)
      throw new ToolError(
        'precondition_failed',
        `Bucket ${bucket} requires a scan from the last day; call sync_audit first`,
      );
    const reason = findSuppressionReason(scan, bucket);
    if (reason)
      throw new ToolError(
        'precondition_failed',
        `Bucket ${bucket} was withheld from scan_id=${scan.id}: ${reason}`,
      );
    return { rows: listBucketRows(scan, bucket), scannedAt: scan.startedAt };
  }
}

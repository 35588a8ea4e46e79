import { Injectable } from '@nestjs/common';
import { union, uniq } from 'es-toolkit';
import { Settings } from '../../../settings/settings.js';
import { ToolError } from '../../../toolkit/index.js';
import { describeClientNaming } from '../../identity/link/naming-scheme.js';
import type { UsernameMapper } from '../../../shm/domain/installation/username-mapper.js';
import { PrefixResolver } from '../../identity/link/prefix-resolver.js';
import type { RepairableBucket } from '../scan/finding.js';
import { Rechecker } from '../scan/rechecker.js';
import { ScanRepository } from '../scan/scan.repository.js';
import {
  findSuppressionReason,
  resolveScanOptions,
  listBucketRows,
  compileScanOptions,
  type Scan,
} from '../scan/scan.js';
import { isRevokingBucket, type RepairOptions } from './repair-rules.js';

export interface RepairRequest {
  bucket: RepairableBucket;
  ids?: number[];
  scan_id?: string;
  shorten: boolean;
}

/** Resolves the service ids and the comparison rules of a repair. */
@Injectable()
export class RepairScopeResolver {
  constructor(
    private readonly scans: ScanRepository,
    private readonly prefixResolver: PrefixResolver,
    private readonly rechecker: Rechecker,
    private readonly settings: Settings,
  ) {}

  async resolveScope({
    bucket,
    ids,
    scan_id,
    shorten,
  }: RepairRequest): Promise<{ serviceIds: number[]; options: RepairOptions }> {
    const configuredMapper = await this.prefixResolver.getUsernameMapper();
    this.rejectDisputedNaming(configuredMapper);
    const scan = scan_id === undefined ? undefined : await this.getFinishedScan(scan_id, bucket);
    const serviceIds =
      ids ?? (scan && listBucketRows(scan, bucket).map((row) => Number(row.user_service_id)));
    if (!serviceIds)
      throw new ToolError(
        'precondition_failed',
        `There is no finished scan for bucket=${bucket}; run sync_audit first, or pass ids`,
      );

    if (!scan) await this.requireVerifiedPrefix();
    const mapper = configuredMapper.withPrefixes(
      union(configuredMapper.panelPrefixes, scan?.panelPrefixes ?? []),
    );
    const scanOptions = scan?.options ?? resolveScanOptions(this.settings);
    const offset = isRevokingBucket(bucket)
      ? null
      : scan
        ? scan.expiryOffset
        : await this.rechecker.sampleExpiryOffset(mapper);
    const rules = {
      ...compileScanOptions(scanOptions),
      mapper,
      offset,
      expectsAccount: (): boolean => false,
    };
    return {
      serviceIds: uniq(serviceIds).sort((a, b) => a - b),
      options: { bucket, shorten, rules, configuredMapper },
    };
  }

  private async getFinishedScan(scanId: string, bucket: RepairableBucket): Promise<Scan> {
    const scan = await this.scans.getScan(scanId);
    if (scan.unfinished)
      throw new ToolError(
        'precondition_failed',
        `scan_id=${scanId} is not finished; resume it with sync_audit`,
      );
    const reason = findSuppressionReason(scan, bucket);
    if (!reason) return scan;
    throw new ToolError(
      'precondition_failed',
      `bucket=${bucket} was withheld from scan_id=${scanId}: ${reason}`,
      {
        remedy: 'Fix the cause, and run sync_audit again.',
      },
    );
  }

  private rejectDisputedNaming({ disputedPrefix: prefix }: UsernameMapper): void {
    if (prefix === undefined) return;
    const { message, remedy } = describeClientNaming(prefix);
    throw new ToolError('precondition_failed', `${message} (named_by_client)`, { remedy });
  }

  private async requireVerifiedPrefix(): Promise<void> {
    const { verified, suggested } = await this.prefixResolver.verifyInPanel();
    if (verified) return;
    throw new ToolError(
      'precondition_failed',
      'The configured panel prefix does not match the data (prefix_unverified)',
      {
        remedy: `Set HQ_MCP_PANEL_PREFIXES to ${suggested ?? 'the prefix that provisioning uses'}.`,
      },
    );
  }
}

import * as z from 'zod';
import { FreshArg } from '../../../read-model/index.js';
import { Arg, argType, Tool, type ToolCall, ToolError, type ToolHandler } from '../../../toolkit/index.js';
import { type Bucket, BUCKETS } from '../scan/finding.js';
import { BUCKET_PAGE, SCAN_REPORT } from '../scan/scan-report.schema.js';
import { ScanRunner } from '../scan/scan-runner.js';
import { DEFAULT_TOLERANCE_MINUTES } from '../scan/scan.js';

const DEFAULT_PAGE_SIZE = 100;

class SyncAuditInput {
  @Arg(argType.uuid, {
    optional: true,
    description: 'Alone: resume that scan. With bucket: paginate it',
  })
  scan_id?: string;

  @Arg(argType.oneOf(BUCKETS), { optional: true })
  bucket?: Bucket;

  @Arg(argType.offset)
  offset = 0;

  @Arg(argType.limit(1_000_000), {
    optional: true,
    description: 'Rows of a bucket page (100), or to read from each source (all)',
  })
  limit?: number;

  @Arg(argType.integer({ min: 0 }))
  expiry_tolerance_minutes = DEFAULT_TOLERANCE_MINUTES;

  @Arg(argType.listOf(argType.text()), { description: 'Panel tags of users to skip' })
  ignore_tags: string[] = [];

  @Arg(argType.listOf(argType.text({ max: 64, pattern: /^[\w*?-]+$/ })), {
    description: 'Their names, such as friend_*',
  })
  ignore_patterns: string[] = [];

  @FreshArg()
  fresh = false;
}

const OUTPUT = z.lazy(() => z.union([SCAN_REPORT, BUCKET_PAGE]));

@Tool({
  name: 'sync_audit',
  description:
    'Reconcile every SHM service with every panel user: missing accounts, unpaid access, status and expiry drift, duplicates, orphans. Heavy; for one client use client_diagnose.',
  input: SyncAuditInput,
  output: OUTPUT,
  backends: ['shm', 'remna'],
  toolset: 'reports',
})
export class SyncAuditTool implements ToolHandler<SyncAuditInput> {
  constructor(private readonly runner: ScanRunner) {}

  async handleCall(input: SyncAuditInput, call: ToolCall): Promise<z.infer<typeof OUTPUT>> {
    const { scan_id, bucket, limit, offset, fresh } = input;
    const {
      expiry_tolerance_minutes: toleranceMinutes,
      ignore_tags: ignoreTags,
      ignore_patterns: ignorePatterns,
    } = input;
    if (!scan_id) {
      if (bucket)
        throw new ToolError('invalid_input', `bucket=${bucket} requires scan_id; omit both to start a scan`);
      return this.runner.startScan(
        call,
        { toleranceMinutes, ignoreTags, ignorePatterns },
        { rowLimit: limit, fresh },
      );
    }
    if (
      fresh ||
      ignoreTags.length + ignorePatterns.length > 0 ||
      toleranceMinutes !== DEFAULT_TOLERANCE_MINUTES
    )
      throw new ToolError(
        'invalid_input',
        `scan_id=${scan_id} keeps its original options; omit fresh, expiry_tolerance_minutes, ignore_tags and ignore_patterns, or start a new scan`,
      );
    return bucket
      ? this.runner.paginateBucket(scan_id, bucket, { limit: limit ?? DEFAULT_PAGE_SIZE, offset })
      : this.runner.resumeScan(call, scan_id, { rowLimit: limit });
  }
}

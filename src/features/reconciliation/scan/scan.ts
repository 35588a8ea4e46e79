import picomatch from 'picomatch';
import type { Settings } from '../../../settings/settings.js';
import type { IdScanPosition } from '../../../shm/api/id-scan.js';
import type { ComparisonRules } from './comparison.js';
import { type Bucket, type Finding, SETTING_BUCKETS } from './finding.js';
import type { ExpiryOffset } from './expiry-offset.js';

export const DEFAULT_TOLERANCE_MINUTES = 60;

export interface ScanOptions {
  toleranceMinutes: number;
  ignoreTags: string[];
  ignorePatterns: string[];
}

export interface ScanSource {
  position?: { total: number | null; read: number; pageSize?: number | null };
  complete: boolean;
}

/** One audit, as it is stored between calls. */
export interface Scan {
  id: string;
  startedAt: string;
  options: ScanOptions;
  /** When the compared tables were read. Absent from a scan that an earlier release stored. */
  asOf?: string | null;
  services: ScanSource;
  /** `rows` is cleared when the scan finishes. */
  blockedClients: ScanSource & { position?: IdScanPosition; rows: number[] };
  panelUsers: ScanSource;
  /** The keys of the rechecked candidates, confirmed or not. */
  rechecked: string[];
  confirmed: Finding[];
  suppressed: { bucket: Bucket; reason: string }[];
  expiryOffset: ExpiryOffset | null;
  /** The prefixes that it found accounts under, configured or not. */
  panelPrefixes?: readonly string[];
  /** Whether a finding rests on a name whose number may be a client's id. */
  hasAmbiguousLinks?: boolean;
  ignored: number | null;
  /** Whether the scan can be resumed. */
  unfinished: boolean;
}

/** Adds the configured ignore rules to the requested ones. */
export function resolveScanOptions(
  { values }: Settings,
  {
    toleranceMinutes = DEFAULT_TOLERANCE_MINUTES,
    ignoreTags = [],
    ignorePatterns = [],
  }: Partial<ScanOptions> = {},
): ScanOptions {
  return {
    toleranceMinutes,
    ignoreTags: [...values.HQ_MCP_IGNORE_PANEL_TAGS, ...ignoreTags],
    ignorePatterns: [...values.HQ_MCP_IGNORE_PANEL_NAMES, ...ignorePatterns],
  };
}

export function findSuppressionReason({ suppressed, asOf }: Scan, bucket: Bucket): string | undefined {
  if (asOf === undefined && SETTING_BUCKETS.some((name) => name === bucket)) return 'not_checked';
  return suppressed.find((entry) => entry.bucket === bucket)?.reason;
}

export function suppressBuckets(scan: Scan, buckets: readonly Bucket[], reason: string): void {
  const added = buckets.filter((bucket) => !findSuppressionReason(scan, bucket));
  scan.suppressed.push(...added.map((bucket) => ({ bucket, reason })));
}

export function createScan(id: string, options: ScanOptions): Scan {
  return {
    id,
    startedAt: new Date().toISOString(),
    options,
    asOf: null,
    services: { complete: false },
    blockedClients: { complete: false, rows: [] },
    panelUsers: { complete: false },
    rechecked: [],
    confirmed: [],
    suppressed: [],
    expiryOffset: null,
    ignored: null,
    unfinished: true,
  };
}

export function compileScanOptions({
  toleranceMinutes,
  ignoreTags,
  ignorePatterns,
}: ScanOptions): Pick<ComparisonRules, 'toleranceSeconds' | 'isIgnored'> {
  const tags = new Set(ignoreTags.map((tag) => tag.toUpperCase()));
  const hasIgnoredName = picomatch(ignorePatterns, { nocase: true });
  return {
    toleranceSeconds: toleranceMinutes * 60,
    isIgnored: ({ tag, username }) => tags.has(tag ?? '') || hasIgnoredName(username),
  };
}

export function listBucketRows(scan: Scan, bucket: Bucket): Finding['row'][] {
  return scan.confirmed
    .filter((finding) => finding.bucket === bucket)
    .map(({ row }) => row)
    .sort((a, b) => Number(a.user_service_id ?? a.id) - Number(b.user_service_id ?? b.id));
}

import { sumBy } from 'es-toolkit';
import type { NextCall, ReadContext } from '../../../toolkit/index.js';
import { BUCKETS, REPAIRABLE_BUCKETS } from './finding.js';
import type { ExpiryOffset } from './expiry-offset.js';
import type { Coverage, ScanReport } from './scan-report.schema.js';
import { findSuppressionReason, listBucketRows, type Scan, type ScanSource } from './scan.js';

const MAX_SAMPLE_SIZE = 20;
/** Keeps a report with many large buckets within the output budget. */
const MAX_SAMPLED_ROWS = 80;

const OFFSET_EXPLANATIONS: Record<ExpiryOffset['likely'], string> = {
  grace_period: "which is probably the template's grace period",
  time_zone: 'which suggests a wrong time zone in the template or in HQ_MCP_SHM_TZ',
  panel_expiry_not_managed: "so the template probably does not set the panel's expiry",
};

const REPAIR_REASONS: Record<(typeof REPAIRABLE_BUCKETS)[number], string> = {
  statusMismatch: 'Restore access to services that are paid for',
  activeButUnpaid: 'Disable accounts whose service is blocked, unpaid or removed',
  blockedButActiveInPanel: 'Disable accounts of blocked clients, who may still be paying',
  expiryDrift: "Move the panel's expiry dates to billing's",
};

export function buildScanReport(context: ReadContext, scan: Scan): ScanReport {
  const reported = BUCKETS.filter((bucket) => !findSuppressionReason(scan, bucket)).map(
    (bucket) => [bucket, listBucketRows(scan, bucket)] as const,
  );
  const complete = {
    shm: scan.services.complete && scan.blockedClients.complete,
    panel: scan.panelUsers.complete,
  };
  let sampleSize = MAX_SAMPLE_SIZE;
  while (sumBy(reported, ([, rows]) => Math.min(rows.length, sampleSize)) > MAX_SAMPLED_ROWS) sampleSize--;
  const sampled = reported.filter(([, rows]) => rows.length > sampleSize).map(([bucket]) => bucket);

  if (!complete.shm)
    context.addWarning('shm_not_fully_read', 'SHM was not read to the end; `coverage` says how far.');
  if (!complete.panel)
    context.addWarning('panel_not_fully_read', 'The panel was not read to the end; `coverage` says how far.');
  if (sampled.length > 0)
    context.addWarning(
      'findings_sampled',
      '`counts` are complete and `findings` are samples. Paginate with scan_id and bucket.',
    );
  if (scan.hasAmbiguousLinks)
    context.addWarning(
      'owner_unconfirmed',
      "Nothing shows whether the number in an account's name is a service's id or a client's. It was read as a service's; if it is a client's, these findings name the wrong customers.",
      'See which id the template writes, and set HQ_MCP_PANEL_NAMING to <prefix>:service or <prefix>:client.',
    );
  if (scan.expiryOffset) {
    const { seconds, rows, of, likely } = scan.expiryOffset;
    const offsetText =
      seconds === null ? 'years after' : `${Math.abs(seconds)} s ${seconds < 0 ? 'before' : 'after'}`;
    context.addWarning(
      'expiry_offset',
      `${rows} of ${of} accounts expire ${offsetText} their service, ${OFFSET_EXPLANATIONS[likely]}. They are not listed as drift.`,
    );
  }

  const missing = reported.find(([bucket]) => bucket === 'missingPanelUser')?.[1].slice(-1) ?? [];
  const next: NextCall[] = [
    ...(scan.unfinished
      ? [{ tool: 'sync_audit', arguments: { scan_id: scan.id }, why: 'Resume the scan' }]
      : []),
    ...sampled.map((bucket) => ({
      tool: 'sync_audit',
      arguments: { scan_id: scan.id, bucket },
      why: 'Every row',
    })),
    ...missing.map(({ user_id }) => ({
      tool: 'client_diagnose',
      arguments: { query: `#${Number(user_id)}` },
      why: 'See why this paying client has no account',
    })),
    ...REPAIRABLE_BUCKETS.filter(
      (bucket) => !scan.unfinished && reported.some(([name, rows]) => name === bucket && rows.length > 0),
    ).map((bucket) => ({
      tool: 'sync_repair',
      arguments: { bucket, scan_id: scan.id },
      why: REPAIR_REASONS[bucket],
    })),
  ];
  return {
    counts: Object.fromEntries(reported.map(([bucket, rows]) => [bucket, rows.length])),
    suppressed: scan.suppressed,
    complete,
    scan_id: scan.id,
    startedAt: scan.startedAt,
    as_of: scan.asOf ?? null,
    coverage: {
      services: toCoverage(scan.services),
      blockedClients: toCoverage(scan.blockedClients),
      panelUsers: {
        ...toCoverage(scan.panelUsers),
        pageSize: scan.panelUsers.position?.pageSize ?? null,
        ignored: scan.ignored,
      },
    },
    expiryOffset: scan.expiryOffset,
    findings: Object.fromEntries(reported.map(([bucket, rows]) => [bucket, rows.slice(0, sampleSize)])),
    next,
  };
}

function toCoverage({ position, complete }: ScanSource): Coverage {
  return { items: position?.total ?? null, read: position?.read ?? 0, complete };
}

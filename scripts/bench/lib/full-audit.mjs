import { callOrThrow } from './clients.mjs';

const MAX_CALLS = 50;

/** Calls `sync_audit` again with its `scan_id` until the scan is complete, as an agent would. */
export async function runFullAudit(client) {
  let report = {};
  for (let calls = 1; calls <= MAX_CALLS; calls++) {
    report = await callOrThrow(client, 'sync_audit', { scan_id: report.scan_id });
    if (report.complete.shm && report.complete.panel && !report.suppressed?.length)
      return { ...report, calls };
  }
  const { coverage, degraded } = report;
  throw new Error(
    `sync_audit is incomplete after ${MAX_CALLS} calls: ${JSON.stringify({ coverage, degraded })}`,
  );
}

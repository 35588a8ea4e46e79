import type { Read, ReadContext } from '../../toolkit/index.js';
import { hasFailureReason, type FailureReason, UpstreamError } from '../../upstream/upstream-error.js';
import type { PlatformReport, Reachability } from './platform-report.schema.js';

export interface SystemProbe<System extends 'shm' | 'remna'> {
  report: PlatformReport[System];
  capabilities: PlatformReport['capabilities'];
}

export const NOT_CONFIGURED: Reachability = {
  configured: false,
  reachable: false,
  error: null,
  credentialsRejected: false,
};

export function toReachability(context: ReadContext, system: string, read: Read<unknown>): Reachability {
  const credentialsRejected =
    !read.ok && hasFailureReason(read.error, 'credentials_rejected', 'scope_denied');
  if (credentialsRejected)
    context.addWarning(
      'credentials_rejected',
      `${system} is reachable, but rejects the configured credentials.`,
      read.error.remedy,
    );
  return {
    configured: true,
    reachable: read.ok,
    error: read.ok ? null : read.error.message,
    credentialsRejected,
  };
}

export function warnOfOldVersion(
  context: ReadContext,
  system: string,
  version: string | undefined,
  minimumVersion: string,
): void {
  const versionNumber = /\d+\.\d+\.\d+/.exec(version ?? '')?.[0];
  if (versionNumber && versionNumber.localeCompare(minimumVersion, 'en', { numeric: true }) < 0) {
    context.addWarning(
      'backend_version_below_minimum',
      `${system} ${versionNumber} is older than ${minimumVersion}, so results may be incorrect.`,
    );
  }
}

/** Returns the failure reason of `request` instead of throwing, for probes in which a rejection is a valid result. */
export async function classifyOutcome(request: Promise<unknown>): Promise<FailureReason | 'worked'> {
  try {
    await request;
    return 'worked';
  } catch (error) {
    if (error instanceof UpstreamError && error.reason !== 'cancelled') return error.reason;
    throw error;
  }
}

import type { Disposition } from './disposition.js';

/** Each reason with what the operator can do about it. */
export const REMEDIES = {
  unreachable: 'Check the base URL and that the system is up.',
  timeout: 'Try again; if it persists, check the load on that system.',
  cancelled: 'Call again.',
  overloaded: 'Too many requests are waiting for that system. Try again shortly.',
  rate_limited: 'Wait, then try again.',
  server_error: "Try again; if it persists, read that system's log.",
  credentials_rejected: 'Check the configured credentials.',
  scope_denied: 'The token lacks the scope for this route, or was deleted. Issue one that has it.',
  route_absent: 'This version of the system has no such route, or the base URL is wrong.',
  not_found: 'Check the id.',
  rejected: 'Check the arguments.',
  unexpected_answer: 'Check the base URL, the extra headers that a guarding proxy needs, and the version.',
  too_large: 'Request fewer rows or a shorter period, and check the base URL.',
  incomplete: 'Try again; if it persists, something is dropping rows.',
  filter_ignored: 'This version may not support the filter.',
  refused_locally: 'No request was sent.',
} as const;

export type FailureReason = keyof typeof REMEDIES;

export interface UpstreamFailure {
  system: string;
  /** A route's endpoint, or an SMTP command. */
  endpoint: string;
  reason: FailureReason;
  /** What happened, in a few words. It may quote the system. */
  detail: string;
  status?: number;
  /** The system's own error code, or the socket's. */
  code?: string;
  retryAfterMs?: number;
  /** Defaults to `lost`, which proves nothing. */
  disposition?: Disposition;
}

export class UpstreamError extends Error {
  constructor(readonly failure: UpstreamFailure) {
    super(`${failure.system} ${failure.endpoint}: ${failure.detail}`);
  }

  get reason(): FailureReason {
    return this.failure.reason;
  }

  get disposition(): Disposition {
    return this.failure.disposition ?? 'lost';
  }

  get remedy(): string {
    return REMEDIES[this.reason];
  }
}

export function hasFailureReason(error: unknown, ...reasons: FailureReason[]): error is UpstreamError {
  return error instanceof UpstreamError && reasons.includes(error.reason);
}

/** Null when the system itself says that there is no such object. Any other failure stays one. */
export async function mapNotFoundToNull<T>(
  read: Promise<T>,
  reason: FailureReason = 'not_found',
): Promise<T | null> {
  try {
    return await read;
  } catch (error) {
    if (hasFailureReason(error, reason)) return null;
    throw error;
  }
}

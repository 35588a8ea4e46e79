import { Logger } from '@nestjs/common';
import { LockTimeoutError, StoreError } from '../store/store-errors.js';
import { UpstreamError } from '../upstream/upstream-error.js';

/** Every failure code, with the HTTP status that REST gives it. */
export const HTTP_STATUS_BY_CODE = {
  invalid_input: 400,
  not_found: 404,
  budget: 429,
  handler_failed: 502,
  store_unavailable: 503,
  // Refusals of a write. Nothing was sent.
  target_not_found: 404,
  precondition_failed: 409,
  no_change: 409,
  cap_exceeded: 403,
  approval_required: 403,
  plan_not_found: 404,
  plan_expired: 410,
  plan_used: 409,
  plan_rejected: 409,
  plan_mismatch: 409,
  state_changed: 409,
  outcome_unsettled: 409,
  not_reversible: 409,
  busy: 409,
} as const;

export type ErrorCode = keyof typeof HTTP_STATUS_BY_CODE;

export interface ErrorExtras {
  /** Remediation for the operator. Omitted for bots. */
  remedy?: string;
  retryAfterMs?: number;
}

/** An expected failure. `message` may reach a bot, so it contains no upstream text and no host. */
export class ToolError extends Error {
  constructor(
    readonly code: ErrorCode,
    message: string,
    readonly extras: ErrorExtras = {},
  ) {
    super(message);
  }

  /** A bot gets the same error for a hidden, a denied and an unknown tool. */
  static createToolNotFound(name: string, reason: string): ToolError {
    return new ToolError('not_found', `Tool ${name.slice(0, 64)} not found`, { remedy: reason });
  }
}

export function getHttpStatus(code: ErrorCode): number {
  return HTTP_STATUS_BY_CODE[code];
}

export function toToolError(error: unknown): ToolError {
  if (error instanceof ToolError) return error;
  if (error instanceof StoreError)
    return new ToolError('store_unavailable', error.message, { remedy: error.remedy });
  if (error instanceof LockTimeoutError) return new ToolError('busy', `${error.message}; try again`);
  const createFailure = (remedy: string): ToolError =>
    new ToolError('handler_failed', 'The request could not be completed', { remedy });
  if (error instanceof UpstreamError)
    return createFailure(`${error.message} (${error.reason}). ${error.remedy}`);
  Logger.error(error, 'ToolExecutor');
  return createFailure('This is a fault in hq-mcp; its log has the details.');
}

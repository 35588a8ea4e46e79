import { type FailureReason, UpstreamError } from '../upstream/upstream-error.js';
import type { Customer } from './customer-scope.js';

/** A source that may have failed. Checking `ok` is the only way to its value, so unread never passes for empty. */
export type Read<T> = { ok: true; value: T } | { ok: false; value?: undefined; error: UpstreamError };

export interface Warning {
  code: string;
  message: string;
  remedy?: string;
}

export interface Degraded {
  system: string;
  reason: FailureReason;
  error: string;
  remedy: string;
  /** The part of the result that is missing because of this failure. */
  withheld: string;
}

export type Progress = { progress: number; total?: number; message: string };

/**
 * Collects the warnings and failed sources of one unit of work. Services take this instead of a `ToolCall`, so that
 * jobs and checks can use them too. The deadline and cancellation signal are in the enclosing `CallScope`.
 */
export class ReadContext {
  readonly warnings: Warning[] = [];
  readonly degraded: Degraded[] = [];
  /** Set for a bot that is scoped to one customer. No other customer's data may then be read. */
  customer: Customer | undefined;

  constructor(private readonly onProgress?: (progress: Progress) => void) {}

  /** Awaits an optional `source`. On an upstream failure, records `withheld` in `degraded` instead of throwing. */
  async readSource<T>(withheld: string, source: Promise<T>): Promise<Read<T>> {
    try {
      return { ok: true, value: await source };
    } catch (error) {
      if (!(error instanceof UpstreamError) || error.reason === 'cancelled') throw error;
      const { system, reason } = error.failure;
      this.addDegraded({ system, reason, error: error.message, remedy: error.remedy, withheld });
      return { ok: false, error };
    }
  }

  /** `message` must not contain text written by customers or by a backend; that goes in the result. */
  addWarning(code: string, message: string, remedy?: string): void {
    if (this.warnings.some((warning) => warning.code === code && warning.message === message)) return;
    this.warnings.push({ code, message, remedy });
  }

  /** Adds the warnings and failed sources of `other`. */
  mergeContext({ warnings, degraded }: ReadContext): void {
    for (const { code, message, remedy } of warnings) this.addWarning(code, message, remedy);
    for (const entry of degraded) this.addDegraded(entry);
  }

  reportProgress(progress: Progress): void {
    this.onProgress?.(progress);
  }

  private addDegraded(entry: Degraded): void {
    if (!this.degraded.some(({ withheld, error }) => withheld === entry.withheld && error === entry.error))
      this.degraded.push(entry);
  }
}

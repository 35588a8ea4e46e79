import { AsyncLocalStorage } from 'node:async_hooks';
import { setMaxListeners } from 'node:events';
import type { WriteLogEntry } from './disposition.js';
import type { Operation } from './route.js';

const storage = new AsyncLocalStorage<CallScope>();

/** The total length of the response bodies that one scope retains for deduplication. */
const MAX_RETAINED_LENGTH = 16 * 1024 * 1024;

export interface ScopeOptions {
  timeoutMs: number;
  signal?: AbortSignal;
  /** The write routes that may be used. Only the application of a plan has any. */
  mayWrite?: readonly Operation[];
  /** Receives one entry for each write request of the scope. */
  writeLog?: WriteLogEntry[];
  /** Its requests leave part of each backend's concurrency to interactive calls. Nested scopes inherit it. */
  isBackground?: boolean;
}

/**
 * What all upstream requests of one call share. It travels with the async context, so no tool can
 * forget to pass on a deadline or a cancellation.
 */
export class CallScope {
  readonly deadline: number;
  readonly signal: AbortSignal | undefined;
  readonly mayWrite: readonly Operation[];
  readonly writeLog: WriteLogEntry[];
  readonly isBackground: boolean;
  private readonly reads = new Map<string, Promise<unknown>>();
  private retainedLength = 0;

  private constructor({ timeoutMs, signal, mayWrite = [], writeLog = [], isBackground }: ScopeOptions) {
    this.deadline = Date.now() + timeoutMs;
    this.signal = signal;
    // Every request of the call listens to it, and a call can have hundreds waiting.
    if (signal) setMaxListeners(0, signal);
    this.mayWrite = mayWrite;
    this.writeLog = writeLog;
    this.isBackground = isBackground ?? storage.getStore()?.isBackground ?? false;
  }

  static runInScope<T>(options: ScopeOptions, work: () => Promise<T>): Promise<T> {
    return storage.run(new CallScope(options), work);
  }

  static getCurrent(): CallScope {
    const scope = storage.getStore();
    if (!scope) throw new Error('An upstream request was made outside CallScope.runInScope');
    return scope;
  }

  /** Runs `work` with `fraction` of the remaining time, and its own read deduplication. */
  static runWithTimeFraction<T>(fraction: number, work: () => Promise<T>): Promise<T> {
    const { remainingMs, signal } = CallScope.getCurrent();
    return CallScope.runInScope({ timeoutMs: remainingMs * fraction, signal }, work);
  }

  /** For work that other calls may be waiting on too: this call's cancellation must not fail them. */
  static runShared<T>(work: () => Promise<T>): Promise<T> {
    return CallScope.runInScope({ timeoutMs: CallScope.getCurrent().remainingMs }, work);
  }

  get remainingMs(): number {
    return Math.max(0, this.deadline - Date.now());
  }

  /** A scope with the same signal and write rights, whose deadline is at most `timeoutMs` away. */
  limitTimeout(timeoutMs: number): CallScope {
    const { remainingMs, signal, mayWrite, writeLog } = this;
    return new CallScope({ timeoutMs: Math.min(timeoutMs, remainingMs), signal, mayWrite, writeLog });
  }

  deduplicateRead<T>(key: string, read: () => Promise<T>, getLength?: (response: T) => number): Promise<T> {
    // Reads around a write are not deduplicated, since the response may have changed.
    if (this.mayWrite.length > 0) return read();
    const pending =
      (this.reads.get(key) as Promise<T> | undefined) ??
      read().then((response) => {
        const length = getLength?.(response) ?? 0;
        if (this.retainedLength + length > MAX_RETAINED_LENGTH) this.reads.delete(key);
        else this.retainedLength += length;
        return response;
      });
    this.reads.set(key, pending);
    return pending;
  }
}

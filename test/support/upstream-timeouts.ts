import { noop } from 'es-toolkit';
import type { Interceptor } from './tap.js';

/** Above the call timeout, whose remainder is also used as a delay, so that no other timer has the same delay. */
const BASE_TIMEOUT_MS = 100_001;

const controllersByDelay = new Map<number | undefined, UpstreamTimeoutController>();
const controllersByTimer = new WeakMap<object, UpstreamTimeoutController>();
const { setTimeout: originalSetTimeout, clearTimeout: originalClearTimeout } = globalThis;

/**
 * Expires the timeouts of one application's unanswered requests without waiting for them. A short real timeout would
 * also expire healthy requests when the machine is loaded. The application's request timers are recognised by their
 * delay, which `env` makes unique, and are fired once every running one belongs to a request that `hangRequest` holds.
 */
export class UpstreamTimeoutController implements Disposable {
  readonly env: Record<string, string>;
  private readonly delayMs: number;
  private readonly callbacksByTimer = new Map<NodeJS.Timeout, () => void>();
  private hungRequestCount = 0;

  constructor() {
    this.delayMs = Math.max(
      BASE_TIMEOUT_MS,
      ...[...controllersByDelay.keys()].map((delayMs) => delayMs! + 1),
    );
    this.env = { HQ_MCP_UPSTREAM_TIMEOUT_MS: String(this.delayMs), HTTP_TIMEOUT_MS: String(this.delayMs) };
    controllersByDelay.set(this.delayMs, this);
    Object.assign(globalThis, { setTimeout: setTrackedTimeout, clearTimeout: clearTrackedTimeout });
  }

  readonly hangRequest: Interceptor = () => {
    this.hungRequestCount++;
    this.fireTimersIfAllHung();
    return new Promise(noop);
  };

  addTimer(timer: NodeJS.Timeout, callback: () => void) {
    controllersByTimer.set(timer, this);
    this.callbacksByTimer.set(timer, callback);
  }

  removeTimer(timer: NodeJS.Timeout) {
    if (this.callbacksByTimer.delete(timer)) this.fireTimersIfAllHung();
  }

  [Symbol.dispose]() {
    controllersByDelay.delete(this.delayMs);
    if (controllersByDelay.size === 0)
      Object.assign(globalThis, { setTimeout: originalSetTimeout, clearTimeout: originalClearTimeout });
  }

  private fireTimersIfAllHung() {
    if (this.hungRequestCount < this.callbacksByTimer.size) return;
    const callbacks = [...this.callbacksByTimer.values()];
    this.callbacksByTimer.clear();
    this.hungRequestCount = 0;
    for (const callback of callbacks) setImmediate(callback);
  }
}

function setTrackedTimeout(callback: (...args: unknown[]) => void, delayMs?: number, ...args: unknown[]) {
  const timer = originalSetTimeout(callback, delayMs, ...args);
  controllersByDelay.get(delayMs)?.addTimer(timer, () => callback(...args));
  return timer;
}

function clearTrackedTimeout(timer: NodeJS.Timeout) {
  originalClearTimeout(timer);
  controllersByTimer.get(timer)?.removeTimer(timer);
}

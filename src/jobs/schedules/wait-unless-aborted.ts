import { setTimeout } from 'node:timers/promises';
import { noop } from 'es-toolkit';

/** Resolves after `delayMs`, or as soon as `signal` aborts. */
export function waitUnlessAborted(delayMs: number, signal: AbortSignal): Promise<void> {
  return setTimeout(delayMs, undefined, { signal }).catch(noop);
}

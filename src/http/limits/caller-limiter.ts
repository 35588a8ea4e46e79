import type { ServerResponse } from 'node:http';
import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import PQueue from 'p-queue';
import type { RemoteCaller } from '../auth/remote-caller.js';
import { Settings } from '../../settings/settings.js';
import { RateLimit } from '../../toolkit/rate-limit.js';
import { ToolError } from '../../toolkit/tool-error.js';

const MAX_CALLERS = 10_000;

/**
 * Gives each caller its own rate limit and call queue. A burst from one caller waits in that queue, so it cannot fill
 * the upstream queues that all callers share.
 */
@Injectable()
export class CallerLimiter {
  private readonly callQueues = new LRUCache<string, PQueue>({
    max: MAX_CALLERS,
    memoMethod: () => new PQueue(),
  });
  /** Keyed by `<calls>/<windowMs>`. Each `RateLimit` counts per caller name. */
  private readonly rateLimits = new Map<string, RateLimit>();

  constructor(private readonly settings: Settings) {}

  /** Acquires `callCount` slots, which are held until `response` closes. Throws a `ToolError` if a limit is exceeded. */
  async admitCalls(caller: RemoteCaller, response: ServerResponse, callCount = 1): Promise<void> {
    const { concurrency, queue } = caller.limits;
    await this.getRateLimit(caller).consumePoints(caller.name, callCount);
    if (callCount > concurrency)
      throw new ToolError(
        'invalid_input',
        `The batch has ${callCount} calls; the limit is concurrency=${concurrency}`,
      );

    const callQueue = this.callQueues.memo(caller.name);
    if (callQueue.concurrency !== concurrency) callQueue.concurrency = concurrency;
    const excess = callQueue.pending + callQueue.size + callCount - concurrency;
    if (excess > queue)
      throw createBusyError(`The caller's call queue is full (concurrency=${concurrency}, queue=${queue})`);
    const timeoutMs = excess > 0 ? this.settings.values.HQ_MCP_CALL_TIMEOUT_MS / 2 : undefined;
    return acquireSlots(callQueue, callCount, response, timeoutMs);
  }

  private getRateLimit({ limits: { calls, windowMs } }: RemoteCaller): RateLimit {
    const rule = `${calls}/${windowMs}`;
    const rateLimit = this.rateLimits.get(rule) ?? new RateLimit('calls', calls, windowMs);
    this.rateLimits.set(rule, rateLimit);
    return rateLimit;
  }
}

function acquireSlots(
  callQueue: PQueue,
  slotCount: number,
  response: ServerResponse,
  timeoutMs?: number,
): Promise<void> {
  return new Promise((resolve, reject) => {
    const rejectAsBusy = (): void =>
      reject(
        createBusyError(`No call slot became free for this caller (concurrency=${callQueue.concurrency})`),
      );
    // A closed response emits no further `close` event, so its slots would never be released.
    if (response.closed) return rejectAsBusy();
    const timer = timeoutMs === undefined ? undefined : setTimeout(rejectAsBusy, timeoutMs);
    const closed = new Promise<void>((release) => response.once('close', release));
    let missingSlots = slotCount;
    const takeSlot = (): Promise<void> => {
      if (--missingSlots > 0) return closed;
      clearTimeout(timer);
      if (response.closed) rejectAsBusy();
      else resolve();
      return closed;
    };
    for (let slot = 0; slot < slotCount; slot++) void callQueue.add(takeSlot);
  });
}

function createBusyError(reason: string): ToolError {
  return new ToolError('budget', `${reason}; try again shortly`, { retryAfterMs: 1000 });
}

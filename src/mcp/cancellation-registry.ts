import type { RequestId } from '@modelcontextprotocol/sdk/types.js';
import type { Caller } from '../toolkit/caller.js';

/** The HTTP requests in progress on this replica, so that `notifications/cancelled` can find them. */
export class CancellationRegistry {
  private readonly callbacks = new Map<string, Set<() => void>>();

  /** Returns the function that unregisters the request. */
  registerRequest(caller: Caller, requestId: RequestId, onCancel: () => void): () => void {
    const key = buildKey(caller, requestId);
    const callbacks = this.callbacks.get(key) ?? new Set();
    this.callbacks.set(key, callbacks.add(onCancel));
    return () => {
      if (callbacks.delete(onCancel) && callbacks.size === 0) this.callbacks.delete(key);
    };
  }

  /** Clients that share a token can use the same id at once. Then the request is ambiguous, and none is cancelled. */
  cancelRequest(caller: Caller, requestId: RequestId): void {
    const [onCancel, ...others] = this.callbacks.get(buildKey(caller, requestId)) ?? [];
    if (others.length === 0) onCancel?.();
  }
}

function buildKey({ name, customer }: Caller, requestId: RequestId): string {
  return JSON.stringify([name, customer, requestId]);
}

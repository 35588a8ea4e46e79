import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import type { JSONRPCMessage, JSONRPCRequest } from '@modelcontextprotocol/sdk/types.js';
import type { Caller } from '../toolkit/caller.js';
import { toAuthInfo } from './auth-info.js';

export interface PendingRequest {
  response: Promise<JSONRPCMessage | undefined>;
  /** Resolves `response` with undefined. It has no effect once the response has arrived. */
  cancelRequest(): void;
}

/**
 * Multiplexes the single-response requests of all callers onto one long-lived server, which avoids creating a server and
 * a transport per request. Request ids are replaced, so that the ids of different callers cannot collide.
 */
export class SharedTransport implements Transport {
  onmessage: Transport['onmessage'];
  private lastId = 0;
  private readonly resolvers = new Map<unknown, (response?: JSONRPCMessage) => void>();

  dispatchRequest(request: JSONRPCRequest, caller: Caller): PendingRequest {
    const id = ++this.lastId;
    const response = new Promise<JSONRPCMessage | undefined>((resolve) => {
      this.resolvers.set(id, (message) => {
        this.resolvers.delete(id);
        resolve(message && { ...message, id: request.id });
      });
    });
    this.onmessage?.({ ...request, id }, { authInfo: toAuthInfo(caller) });

    const cancelRequest = (): void => {
      if (this.resolvers.has(id))
        this.onmessage?.({ jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: id } });
      this.resolvers.get(id)?.();
    };
    return { response, cancelRequest };
  }

  send(message: JSONRPCMessage): Promise<void> {
    if ('id' in message && !('method' in message)) this.resolvers.get(message.id)?.(message);
    return Promise.resolve();
  }

  start(): Promise<void> {
    return Promise.resolve();
  }

  close(): Promise<void> {
    return Promise.resolve();
  }
}

import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import {
  CancelledNotificationSchema,
  isJSONRPCRequest,
  type JSONRPCRequest,
  SUPPORTED_PROTOCOL_VERSIONS,
} from '@modelcontextprotocol/sdk/types.js';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import type { Request, Response } from 'express';
import type { Caller } from '../toolkit/caller.js';
import { CancellationRegistry } from './cancellation-registry.js';
import { LegacyServerFactory } from './legacy-server.factory.js';
import { createMalformedMessageResponse } from './malformed-message.js';
import { ModernProtocolLoader } from './modern-protocol.loader.js';
import { SharedTransport } from './shared-transport.js';

/** Serves MCP messages that arrive over HTTP, without sessions. A disconnection or `notifications/cancelled` cancels a call. */
@Injectable()
export class McpHttpHandler implements OnModuleInit {
  private readonly sharedTransport = new SharedTransport();
  private readonly cancellations = new CancellationRegistry();

  constructor(
    private readonly legacyServers: LegacyServerFactory,
    private readonly modernLoader: ModernProtocolLoader,
  ) {}

  onModuleInit(): Promise<void> {
    return this.legacyServers.createServer().connect(this.sharedTransport);
  }

  /** `message` is the parsed body of `request`. */
  async serveMessage(caller: Caller, request: Request, response: Response, message: unknown): Promise<void> {
    const modern = await this.modernLoader.findHandler(message, request);
    if (modern) return modern.serveHttp(caller, request, response, message);
    if (isPlainToolRequest(request, message)) return this.serveWithSharedServer(caller, message, response);
    const errorResponse = createMalformedMessageResponse(message);
    if (errorResponse) return void response.status(400).json(errorResponse);
    for (const each of [message].flat()) {
      const requestId = CancelledNotificationSchema.safeParse(each).data?.params.requestId;
      if (requestId !== undefined) this.cancellations.cancelRequest(caller, requestId);
    }
    return this.serveWithDedicatedServer(caller, request, response, message);
  }

  private async serveWithSharedServer(
    caller: Caller,
    message: JSONRPCRequest,
    response: Response,
  ): Promise<void> {
    const pending = this.sharedTransport.dispatchRequest(message, caller);
    const cancelRequest = (): void => pending.cancelRequest();
    response.on('close', cancelRequest);
    response.on('close', this.cancellations.registerRequest(caller, message.id, cancelRequest));
    const result = await pending.response;
    // A cancelled request gets no JSON-RPC response, which only an event stream can express.
    response
      .setHeader('content-type', result ? 'application/json' : 'text/event-stream')
      .end(result && JSON.stringify(result));
  }

  /** Handshakes, batches, progress streams and requests with invalid headers need the SDK's own transport. */
  private async serveWithDedicatedServer(
    caller: Caller,
    request: Request,
    response: Response,
    message: unknown,
  ): Promise<void> {
    const server = this.legacyServers.createServer(caller);
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: undefined,
      enableJsonResponse: !hasProgressToken(message),
    });
    const closeServer = (): void => void server.close();
    response.on('close', closeServer);
    if (isJSONRPCRequest(message) && hasProgressToken(message))
      response.on('close', this.cancellations.registerRequest(caller, message.id, closeServer));
    await server.connect(transport);
    await transport.handleRequest(request, response, message);
  }
}

function isPlainToolRequest({ headers }: Request, message: unknown): message is JSONRPCRequest {
  const revision = headers['mcp-protocol-version'];
  return (
    isJSONRPCRequest(message) &&
    message.method.startsWith('tools/') &&
    !hasProgressToken(message) &&
    (revision === undefined || SUPPORTED_PROTOCOL_VERSIONS.includes(String(revision))) &&
    [headers.accept, headers['content-type']].every((header) => header?.includes('application/json'))
  );
}

function hasProgressToken(message: unknown): boolean {
  return (message as JSONRPCRequest | null)?.params?._meta?.progressToken !== undefined;
}

import type { Readable } from 'node:stream';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { classifyInboundRequest, createMcpHandler } from '@modelcontextprotocol/server';
import { serveStdio, StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import type { ModuleRef } from '@nestjs/core';
import type { Request, Response } from 'express';
import type { Caller } from '../toolkit/caller.js';
import { toAuthInfo } from './auth-info.js';
import { ModernServerFactory } from './modern-server.factory.js';

/** Serves revision 2026-07-28 over stdio and HTTP, and rejects older revisions. */
export class ModernProtocolHandler {
  private readonly httpHandler = toNodeHandler(
    createMcpHandler(({ authInfo }) => this.servers.createServer(authInfo?.extra?.caller as Caller), {
      legacy: 'reject',
    }),
  );

  private constructor(private readonly servers: ModernServerFactory) {}

  static async createHandler(modules: ModuleRef): Promise<ModernProtocolHandler> {
    return new ModernProtocolHandler(await modules.create(ModernServerFactory));
  }

  /** Also true for a malformed 2026-07-28 request, so that it gets the error that this revision specifies. */
  canHandle(body: unknown, request?: Request): boolean {
    const [protocolVersionHeader, mcpMethodHeader, mcpNameHeader] = [
      'mcp-protocol-version',
      'mcp-method',
      'mcp-name',
    ].map((name) => request?.get(name));
    return (
      classifyInboundRequest({
        httpMethod: 'POST',
        protocolVersionHeader,
        mcpMethodHeader,
        mcpNameHeader,
        body,
      }).kind !== 'legacy'
    );
  }

  serveStdio(caller: Caller, input: Readable): { close(): Promise<void> } {
    return serveStdio(() => this.servers.createServer(caller), {
      legacy: 'reject',
      transport: new StdioServerTransport(input),
    });
  }

  serveHttp(caller: Caller, request: Request, response: Response, body: unknown): Promise<void> {
    return this.httpHandler(Object.assign(request, { auth: toAuthInfo(caller) }), response, body);
  }
}

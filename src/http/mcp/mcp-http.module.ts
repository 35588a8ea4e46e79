import { Module } from '@nestjs/common';
import { McpHttpHandler } from '../../mcp/mcp-http.handler.js';
import { McpModule } from '../../mcp/mcp.module.js';
import { McpController } from './mcp.controller.js';

/** Provides `McpHttpHandler` here and not in `McpModule`, so that stdio starts without loading the HTTP transport. */
@Module({ imports: [McpModule], controllers: [McpController], providers: [McpHttpHandler] })
export class McpHttpModule {}

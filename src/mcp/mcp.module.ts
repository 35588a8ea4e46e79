import { Module } from '@nestjs/common';
import { McpPrompts } from './mcp-prompts.js';
import { McpResources } from './mcp-resources.js';
import { LegacyServerFactory } from './legacy-server.factory.js';
import { McpTools } from './mcp-tools.js';
import { ModernProtocolLoader } from './modern-protocol.loader.js';
import { StdioServer } from './stdio-server.js';

@Module({
  providers: [McpTools, McpPrompts, McpResources, LegacyServerFactory, StdioServer, ModernProtocolLoader],
  exports: [LegacyServerFactory, ModernProtocolLoader],
})
export class McpModule {}

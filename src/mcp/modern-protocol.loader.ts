import { SUPPORTED_PROTOCOL_VERSIONS } from '@modelcontextprotocol/sdk/types.js';
import { Injectable } from '@nestjs/common';
import { ModuleRef } from '@nestjs/core';
import type { Request } from 'express';
import { Settings } from '../settings/settings.js';
import type { ModernProtocolHandler } from './modern-protocol.handler.js';

const PROTOCOL_VERSION_META_KEY = 'io.modelcontextprotocol/protocolVersion';

/** Imports the SDK for revision 2026-07-28 on first use, so clients of older revisions never wait for it. */
@Injectable()
export class ModernProtocolLoader {
  private handler: Promise<ModernProtocolHandler> | undefined;

  constructor(
    private readonly settings: Settings,
    private readonly modules: ModuleRef,
  ) {}

  /** Returns the handler for `message`, or undefined if it belongs to an older revision. */
  async findHandler(message: unknown, request?: Request): Promise<ModernProtocolHandler | undefined> {
    if (!this.settings.values.MCP_SERVE_MODERN_PROTOCOL) return undefined;
    if (!hasUnknownVersionHeader(request) && ![message].flat().some(hasVersionMetadata)) return undefined;

    this.handler ??= import('./modern-protocol.handler.js').then((module) =>
      module.ModernProtocolHandler.createHandler(this.modules),
    );
    const handler = await this.handler;
    return handler.canHandle(message, request) ? handler : undefined;
  }
}

function hasUnknownVersionHeader(request: Request | undefined): boolean {
  const version = request?.get('mcp-protocol-version');
  return version !== undefined && !SUPPORTED_PROTOCOL_VERSIONS.includes(version);
}

function hasVersionMetadata(message: unknown): boolean {
  const metadata = (message as { params?: { _meta?: Record<string, unknown> } } | null)?.params?._meta;
  return metadata?.[PROTOCOL_VERSION_META_KEY] !== undefined;
}

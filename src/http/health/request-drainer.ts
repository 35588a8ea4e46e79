import type { Server, ServerResponse } from 'node:http';
import { setTimeout } from 'node:timers/promises';
import { Injectable, Logger, type OnModuleInit } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import { Settings } from '../../settings/settings.js';
import { ToolExecutor } from '../../toolkit/tool-executor.js';

/** Takes the process out of service without dropping a request that it has accepted. */
@Injectable()
export class RequestDrainer implements OnModuleInit {
  isDraining = false;
  private readonly pendingResponses = new Set<ServerResponse>();

  constructor(
    private readonly host: HttpAdapterHost,
    private readonly executor: ToolExecutor,
    private readonly settings: Settings,
  ) {}

  onModuleInit(): void {
    this.server.prependListener('request', (_request, response: ServerResponse) => {
      if (this.isDraining) response.setHeader('Connection', 'close');
      this.pendingResponses.add(response);
      response.on('close', () => this.pendingResponses.delete(response));
    });
  }

  /** Resolves when the application can be closed. */
  async drainRequests(): Promise<void> {
    const { HQ_MCP_DRAIN_DELAY_MS: delayMs, HQ_MCP_CALL_TIMEOUT_MS: timeoutMs } = this.settings.values;
    this.isDraining = true;
    for (const response of this.pendingResponses)
      if (!response.headersSent) response.setHeader('Connection', 'close');
    Logger.log({ msg: 'draining', unanswered: this.pendingResponses.size, delayMs }, RequestDrainer.name);
    await setTimeout(delayMs);

    this.server.close();
    // The timeout applies only to clients that stall while sending or reading. Running calls are awaited below.
    await Promise.race([this.waitForPendingResponses(), setTimeout(timeoutMs, undefined, { ref: false })]);
    await this.executor.waitUntilIdle();
  }

  private get server(): Server {
    return this.host.httpAdapter.getHttpServer() as Server;
  }

  private async waitForPendingResponses(): Promise<void> {
    // A Set iterator also visits entries added during iteration, and skips deleted ones.
    for (const response of this.pendingResponses)
      await new Promise((resolve) => response.on('close', resolve));
  }
}

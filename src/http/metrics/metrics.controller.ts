import { Controller, Get, NotFoundException, Res } from '@nestjs/common';
import { once } from 'es-toolkit';
import type { Response } from 'express';
import { collectDefaultMetrics, Registry } from 'prom-client';
import { CallerDirectory } from '../auth/caller-directory.js';
import { getRequestCaller } from '../auth/http-caller.decorator.js';
import { CallMetrics } from './call-metrics.js';

@Controller('metrics')
export class MetricsController {
  private readonly startedAt = new Date();
  /** Registered on the first scrape, because the default metrics sample the event loop continuously. */
  private readonly addProcessMetrics = once(() => collectDefaultMetrics({ register: this.registry }));

  constructor(
    private readonly registry: Registry,
    private readonly calls: CallMetrics,
    private readonly directory: CallerDirectory,
  ) {}

  @Get()
  async sendMetrics(@Res() response: Response): Promise<void> {
    // The labels disclose tool and caller names, which are hidden from bots.
    if (getRequestCaller(response).profile === 'bot') throw new NotFoundException();
    response.vary('Accept');
    if (response.req.accepts('text', 'json') === 'json') {
      const uptimeMs = Date.now() - this.startedAt.getTime();
      response.json({
        startedAt: this.startedAt,
        uptimeMs,
        auth: this.directory.authenticationCounts,
        ...(await this.calls.getSummary()),
      });
      return;
    }
    this.addProcessMetrics();
    const text = await this.registry.metrics();
    response.setHeader('Content-Type', this.registry.contentType).end(text);
  }
}
